// Finds the first NaN or infinity in an update, for the log and for -replay_update.
#pragma once

#include <optional>
#include <string>

#include "onmt/train/train_step.h"

namespace onmt {

inline constexpr const char* kNoFault = "everything is finite";

// Runs forward and backward again, and names the first tensor that is not finite and its corpus
// lines, in words for the log. It leaves the gradients cleared.
std::optional<std::string> find_fault(const Model& model, Context& ctx, const GlobalBatch& batches,
                                      Index part_tokens);

// Logs whether the update fails on the model's device and on the CPU, and the likely cause.
void replay_on_cpu(const Model& model, const TrainingTraits& traits, TrainStep& train_step,
                   const GlobalBatch& batches);

}  // namespace onmt
