// Graphs and persistent kernels rest on behaviour that differs between GPUs and drivers, so each is
// compared with the plain path on the device at hand before it is trusted.
#pragma once

#include <optional>
#include <string>

#include "onmt/models/model_options.h"

namespace onmt::checks {

// Each describes a disagreement or failure, if there is one. The back end's mode must have that
// path on.
std::optional<std::string> check_persistent_rnn(Backend& backend, CellType cell, Index units);
std::optional<std::string> check_graphs(Backend& backend);

// Whether any batch would take the persistent kernel.
bool fits_persistent_rnn(Backend& backend, CellType cell, Index units);

// Turns off, with a warning, each fast path that is on and fails.
void verify_fast_paths(Backend& backend, const Architecture& architecture);

}  // namespace onmt::checks
