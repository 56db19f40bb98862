// Sentences as the layers take them: on the device, with every list of rows that they will need.
// All that depends on the sentences is in device memory, so a step can be recorded and replayed.
// Batches are padded, to one of a few shapes, only for a back end that wants that.
#pragma once

#include <span>
#include <vector>

#include "onmt/layers/embedding.h"
#include "onmt/tensor/layout.h"

namespace onmt {

struct Sentence {
  std::span<const std::int32_t> ids;
  std::uint64_t noise_seed = 0;  // Decides its dropout, wherever in whichever batch it is.
  std::span<const std::int32_t> features;  // [words, features]
};

// "Per sentence" means in the order given, followed by any empty sentences of the padding.
struct SourceInput {
  Layout layout;
  std::vector<Lookup> words;
  Ids noise_keys;
  Ids reversed;              // For each row, the row as far from the sentence's other end.
  Ids last_rows;             // Per sentence.
  Ids memory_rows;           // The rows, sentence after sentence.
  Ids reversed_memory_rows;  // The same tokens' rows in the reversed batch.
  Ids spans;                 // Per sentence: its place among memory_rows, and its length.
};

struct TargetInput {
  Layout layout;
  std::vector<Lookup> words;
  Ids noise_keys;
  Ids sentences;                       // For each slot, the source sentence that it translates.
  std::vector<std::int32_t> expected;  // For each row, the word to predict. Empty in search.
  std::vector<std::int32_t> expected_features;  // [rows, features]
};

// No sentence may be empty.
SourceInput prepare_source(Context& ctx, const Embedding& embedding,
                           std::span<const Sentence> sentences);

// Reads `begin` and the words; expects the words and `end`. The longest sentence comes first.
// If features lag, a word's are expected at the step that reads it. Each step reads the features
// that the last one expected, or `begin`.
TargetInput prepare_target(Context& ctx, const Embedding& embedding,
                           std::span<const Sentence> sentences, std::int32_t begin,
                           std::int32_t end, bool features_lag);

// One step of search: row r reads words[r] and translates sentences[r].
TargetInput prepare_step(Context& ctx, const Embedding& embedding,
                         std::span<const std::int32_t> words,
                         std::span<const std::int32_t> sentences,
                         std::span<const std::int32_t> features);

}  // namespace onmt
