// Saves and loads weights, and buffers laid out like the weights. An archive has one array per
// parameter, named `prefix` + the parameter's name, so the flat layout is free to change.
#pragma once

#include <string>

#include "onmt/autograd/parameter_store.h"
#include "onmt/io/archive.h"

namespace onmt {

// Reads `flat` only when the archive is written, a piece at a time.
void store_parameters(ArchiveWriter& archive, const std::string& prefix,
                      const ParameterStore& store, const Buffer& flat);

// Throws if the model is quantised, for commands that need fp32 weights.
void refuse_int8(const Archive& archive);

// Refuses an array whose shape differs from that of `wanted`, which needs no memory yet.
void check_parameter(const Archive& archive, const std::string& name, Floats wanted);
void load_parameter(const Archive& archive, const std::string& name, Backend& backend, Floats to);
void load_parameters(const Archive& archive, const std::string& prefix, const ParameterStore& store,
                     const Buffer& flat);

}  // namespace onmt
