// Files of word vectors. GloVe has "word 0.1 0.2" on each line. word2vec and fastText put a line of
// "count dimension" first, and binary word2vec follows each word and a space with raw floats.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "onmt/base/function_ref.h"
#include "onmt/io/read_options.h"

namespace onmt {

// Calls `visit` with each word, in NFC, and its vector. The vectors are finite and of equal size.
// The format and the compression are detected from the content.
void read_word_vectors(const std::string& path, const ReadOptions& options,
                       FunctionRef<void(std::string_view word, std::span<const float>)> visit);

enum class VectorFormat { word2vec, word2vec_binary, glove };

std::string vectors_header(VectorFormat format, Index words, Index dimension);
std::string vector_entry(VectorFormat format, std::string_view word, std::span<const float> vector);

}  // namespace onmt
