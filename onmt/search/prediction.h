#pragma once

#include "onmt/tensor/tensor.h"

namespace onmt {

// The models' prediction of the next word, one row for each hypothesis, in host memory.
struct Prediction {
  Floats log_probs;  // [rows, k], best first; or for sampling, of all words in any order.
  Ids words;         // kNoRow where there is none.
  Floats attention;  // [rows, at least the source length], if the options use it.
  Ids wanted_words;  // Words that search asked about by id, padded with kNoRow.
  Floats wanted_log_probs;
  Ids features;      // [rows, features], if the target has any.
  Floats alignment;  // Like the attention, if it was asked for.

  Prediction slice(Index first, Index count) const {
    return {log_probs.slice(first, count),        words.slice(first, count),
            attention.slice(first, count),        wanted_words.slice(first, count),
            wanted_log_probs.slice(first, count), features.slice(first, count),
            alignment.slice(first, count)};
  }

  // The word must be among the row's wanted_words.
  float log_prob_of(Index row, std::int32_t word) const {
    Index column = 0;
    while (wanted_words(row, column) != word) ++column;
    return wanted_log_probs(row, column);
  }
};

}  // namespace onmt
