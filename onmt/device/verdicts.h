// Whether a fast path works on a GPU. onmt-doctor compares it with the plain path there, in a child
// process, so that a hang or an illegal address ends only that process.
#pragma once

#include <optional>
#include <string>

#include "onmt/tensor/backend.h"

namespace onmt {

// The child prints a line of the mark and the verdict.
inline constexpr std::string_view kVerdictMark = "Verdict: ", kPathsAgree = "the paths agree.";

// Returns the fault, if there is one. A verdict is cached by card, driver, build and precision.
// `gpuid` counts from 1.
std::optional<std::string> verdict_on(const FastPath& path, Index gpuid, Precision precision);
// Asks only the cache.
bool has_passed(const FastPath& path, Index gpuid, Precision precision);
void forget_verdicts(Index gpuid);

}  // namespace onmt
