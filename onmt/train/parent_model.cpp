#include "onmt/train/parent_model.h"

#include <algorithm>
#include <cmath>

namespace onmt {

std::unique_ptr<ParentModel> ParentModel::load(const ModelFile& file, const Dataset& run_data,
                                               Backend& backend) {
  const Architecture a = file.architecture();
  const BySide<Codec> codecs = {
      a.has_encoder() ? Codec::load(file.archive(), "source") : run_data.source_codec(),
      Codec::load(file.archive(), "target")};
  const auto splits_alike = [&](Side side) {
    return codecs[side].tokenizer() == run_data.codecs()[side].tokenizer();
  };
  if (!a.has_decoder() || std::ranges::all_of(kSides, splits_alike) || !run_data.can_recode(codecs))
    return nullptr;

  auto parent = std::make_unique<ParentModel>(run_data.path());
  parent->data.recode(codecs);
  parent->model =
      declare_model(backend, a, codecs[kSource].with_language(run_data.source_codec().language()),
                    codecs[kTarget].with_language(run_data.target_codec().language()));
  adopt_weights(*parent->model, file.archive(), /*seed=*/0);
  return parent;
}

double ParentModel::validate(const Dataset& run_data, const TrainOptions& options, Context& ctx,
                             Index part_tokens, Communicator& communicator) const {
  const Recipe& recipe = options.recipe;
  Validation found = Validator(*model, data, recipe.validation, recipe.loader.batching,
                               options.decoding, communicator)(ctx, part_tokens);
  found.perplexity =
      std::pow(found.perplexity, valid_target_tokens(data) / valid_target_tokens(run_data));
  using Metric = ValidationOptions::Metric;
  if (recipe.validation.validation_metric == Metric::perplexity) found.value = found.perplexity;
  if (recipe.validation.validation_metric == Metric::loss) found.value = std::log(found.perplexity);
  return found.score();
}

}  // namespace onmt
