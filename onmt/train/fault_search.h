// Where an update first stops being finite.
#pragma once

#include <optional>
#include <string>

#include "onmt/train/train_step.h"

namespace onmt {

struct Fault {
  std::string place;  // "the output of decoder.0.input_weight"
  std::string lines;
};

// Runs the round again, looking at each result on the way. It leaves the gradients cleared.
std::optional<Fault> find_fault(const Model& model, Context& ctx, const Round& round,
                                Index part_tokens);

// For the log.
std::string verdict_on(const std::optional<Fault>& fault);

// Logs whether the round fails on the model's device and on the CPU, and what follows from that.
void replay_on_cpu(const Model& model, const TrainingTraits& traits, TrainStep& train_step,
                   const Round& round);

}  // namespace onmt
