// The row of each token in a batch, with every list of rows that the layers may need. All that
// depends on the sentences is in device memory, so a step can be recorded as a CUDA graph and
// replayed. Batches are padded, to one of a few shapes, only for a back end that wants padding.
#pragma once

#include <span>
#include <vector>

#include "onmt/layers/positions.h"

namespace onmt {

struct SentenceInfo {
  Index length;              // At least 1.
  std::uint64_t noise_seed;  // Seeds the sentence's dropout, whichever batch it is in.
};

using RowList = std::vector<std::int32_t>;

// "Per sentence" means in the order given, followed by any empty sentences of the padding.
struct Sequences {
  Layout layout;
  std::vector<Index> slots;  // Each sentence's rank by length: its column in the layout.
  RowList host_spans;        // A copy of `spans` in host memory.
  Ids noise_keys;            // For each row, the seed of its dropout masks; see DropoutSite.
  Ids reversed;              // For each row, the row at the mirrored position in its sentence.
  Ids last_rows;             // Per sentence: its last token's row.
  Ids table;                 // Per sentence: its rows, then kNoRow.
  Ids memory_rows;           // The rows, sentence after sentence.
  Ids spans;                 // Per sentence: its start in memory_rows, and its length.

  PositionInput positions;  // For a Transformer.
  std::vector<Ids> parts;   // In a pyramid's upper levels: the rows below that each row merges.

  Index row(Index sentence, Index t) const { return layout.row(slots[sentence], t); }
  // What `table` and `spans` list for each sentence, in host memory.
  std::vector<RowList> rows_in_table() const;
  std::vector<RowList> rows_in_spans() const;
};

// What a number of sentences or of steps is padded to, for a back end that wants padding.
Index bucket_of(Index size);

// Lays out a batch. For variational dropout, all of a sentence's tokens get the same noise key.
Sequences arrange(Context& ctx, std::span<const SentenceInfo> sentences, bool is_variational);

}  // namespace onmt
