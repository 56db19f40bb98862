#pragma once

#include <memory>

#include "onmt/train/checkpoint/resume.h"

namespace onmt {

// The model that fine-tuning began from, if the run has added subwords to its tokenizers, with the
// first data set tokenized its way. New subwords make a model worse until they are learned, so the
// unchanged parent is a candidate for the best model.
struct ParentModel {
  // Null if the file has the run's tokenizers, or cannot read the data.
  static std::unique_ptr<ParentModel> load(const ModelFile& file, const Dataset& run_data,
                                           Backend& backend);

  explicit ParentModel(const std::string& data_path) : data(data_path) {}

  // The validation score. The loss is divided by the run's token count, so that the two models'
  // perplexities are comparable.
  double validate(const Dataset& run_data, const TrainOptions& options, Context& ctx,
                  Index part_tokens, Communicator& communicator) const;

  Dataset data;
  std::unique_ptr<Model> model;
};

}  // namespace onmt
