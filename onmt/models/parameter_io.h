// Weights, and buffers laid out like them, in archives: one array per parameter, named
// `prefix` + its name. The flat layout is therefore free to change.
#pragma once

#include <string>

#include "onmt/autograd/parameter_store.h"
#include "onmt/io/archive.h"

namespace onmt {

// Reads `flat` only when the archive is written, a piece at a time.
void store_parameters(ArchiveWriter& archive, const std::string& prefix,
                      const ParameterStore& store, const Buffer& flat);

// For jobs that need the weights in fp32.
void refuse_int8(const Archive& archive);

// Refuses an array of another shape. It needs no memory, so it can come first.
void check_parameter(const Archive& archive, const std::string& name, Floats wanted);
void load_parameter(const Archive& archive, const std::string& name, Backend& backend, Floats to);
void load_parameters(const Archive& archive, const std::string& prefix, const ParameterStore& store,
                     const Buffer& flat);

}  // namespace onmt
