#pragma once

#include <memory>

#include "onmt/train/checkpoint/resume.h"

namespace onmt {

// A stored model whose tokenizers are not the run's, with the first data set split as it splits.
// New pieces can make a model worse until it has learned them, so its parent competes as it is.
struct ParentModel {
  // Null if the file has the run's tokenizers, or cannot read the data.
  static std::unique_ptr<ParentModel> load(const ModelFile& file, const Dataset& run_data,
                                           Backend& backend);

  explicit ParentModel(const std::string& data_path) : data(data_path) {}

  // Its score, with the loss spread over the run's tokens and not its own, so that the two compare.
  double validate(const Dataset& run_data, const TrainOptions& options, Context& ctx,
                  Index part_tokens, Communicator& communicator) const;

  Dataset data;
  std::unique_ptr<Model> model;
};

}  // namespace onmt
