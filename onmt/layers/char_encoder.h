#pragma once

#include <span>
#include <string_view>

#include "onmt/layers/rnn_encoder.h"

namespace onmt {

struct CharEncoderInput {
  PyramidLevels words;  // The layout of the distinct words, each as a sequence of bytes.
  Lookup bytes{};
  Ids word_of_token;
};

// A word's vector from its characters: the final states of an LSTM that reads it in both
// directions (Ling et al., 2015). It reads UTF-8 bytes, so no character is unknown.
class CharEncoder {
 public:
  // `size` must be even, since each direction gives half of the vector.
  CharEncoder(ParameterStore& store, Index size);

  // `rows` has a word for each token position of a batch, and an empty string for padding.
  CharEncoderInput prepare(Context& ctx, std::span<const std::string_view> rows) const;
  Var operator()(Context& ctx, const CharEncoderInput& input) const;

 private:
  const Parameter& bytes_;
  RnnEncoder reader_;
};

}  // namespace onmt
