// Where an update first stops being finite.
#pragma once

#include <optional>
#include <string>

#include "onmt/train/train_step.h"

namespace onmt {

inline constexpr const char* kNoFault = "everything is finite";

// Runs forward and backward again, and names the first tensor that is not finite and its corpus
// lines, in words for the log. It leaves the gradients cleared.
std::optional<std::string> find_fault(const Model& model, Context& ctx, const Round& round,
                                      Index part_tokens);

// Logs whether the round fails on the model's device and on the CPU, and what follows from that.
void replay_on_cpu(const Model& model, const TrainingTraits& traits, TrainStep& train_step,
                   const Round& round);

}  // namespace onmt
