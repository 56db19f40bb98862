#pragma once

#include "onmt/models/lisa.h"
#include "onmt/text/analysis.h"

namespace onmt {

struct AnalyzeOptions {
  Index batch_size = 64;
  // The weight of the role scores that see the tree, against those that do not. By default it is 1
  // for a given tree, and less for the model's own.
  std::optional<double> tree_weight;
};

// Completes each sentence's analysis. Heads, relations and predicates that it has are kept, and the
// roles follow from them. Resets `ctx`.
void analyze(Context& ctx, const Lisa& model, std::span<const TokenPair> sentences,
             std::span<Analysis> analyses, const AnalyzeOptions& options);

}  // namespace onmt
