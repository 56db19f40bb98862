// Quantises a model's matrices to int8, and reads and writes int8 arrays in model files.
#pragma once

#include "onmt/autograd/parameter.h"
#include "onmt/io/archive.h"

namespace onmt {

// Adapters, and single rows such as biases, stay in fp32.
bool is_quantizable(const Parameter& p);

// Fills `to` from the fp32 rows that start at `first_row`, and releases the file's pages.
void quantize_stored(const Archive& archive, const Parameter& p, Index first_row, Int8Weight to);

// Quantises as the archive is written; `from` and `p` must last until then.
void add_quantized(ArchiveWriter& archive, const Archive& from, const Parameter& p);

// The int8 array of `p`, in the file's mapping. Refuses an array of another shape.
Int8Weight stored_int8(const Archive& archive, const Parameter& p);

// The stored matrix `name` as floats. An int8 matrix is dequantised into `storage`.
std::span<const float> stored_floats(const Archive& archive, const std::string& name, Index rows,
                                     Index cols, std::vector<float>& storage);

// One of the `rows` rows of a stored matrix of either type, as floats.
void read_stored_row(const Archive& archive, const std::string& name, Index rows, Index row,
                     std::span<float> out);

}  // namespace onmt
