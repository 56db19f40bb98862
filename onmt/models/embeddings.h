// Embedding tables from files of word vectors.
#pragma once

#include <string>

#include "onmt/autograd/parameter.h"
#include "onmt/text/codec.h"
#include "onmt/text/word_vectors.h"

namespace onmt {

// Overwrites the rows of the words that the file has, and logs how many those are. A token that it
// lacks takes the vector of its word without the subword mark, or else of that in lower case.
// Narrower vectors fill the first columns.
void load_pretrained(Backend& backend, const std::string& path, const ReadOptions& reading,
                     const Codec& codec, const Parameter& table);

// Of the file's first vector.
Index pretrained_size(const std::string& path, const ReadOptions& reading);

}  // namespace onmt
