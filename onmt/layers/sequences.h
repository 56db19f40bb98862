// Where a batch's tokens lie, with every list of rows that the layers may need. All that depends on
// the sentences is in device memory, so a step can be recorded and replayed. Batches are padded, to
// one of a few shapes, only for a back end that wants that.
#pragma once

#include <span>
#include <vector>

#include "onmt/layers/positions.h"

namespace onmt {

struct Extent {
  Index length;              // At least 1.
  std::uint64_t noise_seed;  // Decides its dropout, wherever in whichever batch it is.
};

using RowList = std::vector<std::int32_t>;

// "Per sentence" means in the order given, followed by any empty sentences of the padding.
struct Sequences {
  Layout layout;
  std::vector<Index> slots;  // Of each sentence, in host memory.
  RowList host_spans;        // So is this copy of `spans`.
  Ids noise_keys;
  Ids reversed;     // For each row, the row as far from the sentence's other end.
  Ids last_rows;    // Per sentence.
  Ids table;        // Per sentence: its rows, then kNoRow.
  Ids memory_rows;  // The rows, sentence after sentence.
  Ids spans;        // Per sentence: its place among memory_rows, and its length.

  PositionInput positions;  // For a Transformer.
  std::vector<Ids> parts;   // Above a pyramid's base: the rows below that each row is made of.

  Index row(Index sentence, Index t) const { return layout.row(slots[sentence], t); }
  // What `table` and `spans` list for each sentence, in host memory.
  std::vector<RowList> rows_in_table() const;
  std::vector<RowList> rows_in_spans() const;
};

// For variational dropout, all of a sentence's tokens have one noise key.
Sequences arrange(Context& ctx, std::span<const Extent> sentences, bool is_variational);

}  // namespace onmt
