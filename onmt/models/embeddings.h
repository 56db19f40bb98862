// Embedding tables from files of word vectors.
#pragma once

#include <string>

#include "onmt/autograd/parameter.h"
#include "onmt/text/codec.h"
#include "onmt/text/word_vectors.h"

namespace onmt {

// Overwrites the rows of the words that the file has, and logs their number. A token that the file
// lacks is looked up again without its subword marker, and then in lower case. Narrower vectors
// fill the first columns.
void load_pretrained(Backend& backend, const std::string& path, const ReadOptions& reading,
                     const Codec& codec, const Parameter& table);

// The dimension of the file's first vector, or 0 if the file has none.
Index pretrained_size(const std::string& path, const ReadOptions& reading);

}  // namespace onmt
