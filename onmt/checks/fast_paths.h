// Fast paths rest on behaviour that differs between GPUs and drivers, so each is compared with the
// plain path on the device at hand before it is trusted. A check describes a disagreement, if there
// is one, and throws if the device fails.
#pragma once

#include <optional>
#include <string>

#include "onmt/models/model_options.h"

namespace onmt::checks {

// The two back ends are on one device, and their modes differ only in that path.
std::optional<std::string> check_fast_path(const FastPath& path, Backend& fast, Backend& plain);

// The back end's mode must have that path on.
std::optional<std::string> check_persistent_rnn(Backend& backend, CellType cell, Index units);
std::optional<std::string> check_graphs(Backend& backend);

// Compares a step of training, scoring and some steps of search, in a model of those options.
// `tolerance` bounds each result's error, relative to its norm.
std::optional<std::string> compare_models(const std::string& options, Backend& tested,
                                          Backend& reference, double tolerance);

// Whether any batch would take the persistent kernel.
bool fits_persistent_rnn(Backend& backend, CellType cell, Index units);
// Turns it off, with a warning, if this model would never take it.
void drop_unfit_persistent_rnn(Backend& backend, const Architecture& architecture);

}  // namespace onmt::checks
