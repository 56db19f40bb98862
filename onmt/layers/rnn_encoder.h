#pragma once

#include <optional>

#include "onmt/layers/rnn_stack.h"

namespace onmt {

// Recurrent layers over the source, in stages. A stage is a stack that reads forward and perhaps
// one that reads backward, whose top outputs and final states are merged.
class RnnEncoder final : public Encoder {
 public:
  enum class Kind {
    forward,
    both,     // Bidirectional: two independent stacks in one stage.
    deep,     // Bidirectional, with a stage for each layer.
    pyramid,  // Deep, with neighbouring positions merged between stages (Chan et al., 2016).
  };
  enum class Merge { sum, concat };

  struct Options {
    Kind kind = Kind::forward;
    Merge merge = Merge::sum;  // With concat, each direction has half of the hidden size.
    Index reduction = 2;
    Merge reduction_merge = Merge::concat;
    // For a tagger: no final states, and each level of a pyramid is added to the level below.
    bool is_per_token = false;
  };

  RnnEncoder(ParameterStore& store, const std::string& name, const RnnShape& shape,
             const Options& options);

  PyramidLevels prepare(Context& ctx, std::span<const SentenceInfo> sentences) const override;
  Encoded operator()(Context& ctx, Var x, const PyramidLevels& levels) const override;
  const RnnStack* forward_only() const override {
    return options_.kind == Kind::forward ? &stages_[0].forward : nullptr;
  }

 private:
  struct Stage {
    RnnStack forward;
    std::optional<RnnStack> backward;
    DropoutSite dropout;  // Applied to the input.
    bool is_residual;
  };

  bool is_pyramid() const { return options_.kind == Kind::pyramid; }
  Var read(Context& ctx, const Stage& stage, Var x, const Sequences& sequences,
           std::vector<RnnState>& final_states) const;

  Options options_;
  std::vector<Stage> stages_;
};

}  // namespace onmt
