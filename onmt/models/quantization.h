// A model's matrices as int8, and in its file.
#pragma once

#include "onmt/autograd/parameter.h"
#include "onmt/io/archive.h"

namespace onmt {

// Biases, gains and single rows stay as they are.
bool is_quantizable(const Parameter& p);

// Fills `to` from the fp32 rows that start at `first_row`, and lets go of the file's pages.
void quantize_stored(const Archive& archive, const Parameter& p, Index first_row, Int8Weight to);

// Quantises as the archive is written; `from` and `p` must last until then.
void add_quantized(ArchiveWriter& archive, const Archive& from, const Parameter& p);

// Refuses an array of another shape.
Int8Weight stored_int8(const Archive& archive, const Parameter& p);

// The stored int8 matrix of that name and shape, as floats.
std::vector<float> dequantized(const Archive& archive, const std::string& name, Index rows,
                               Index cols);

}  // namespace onmt
