#include "onmt/models/model.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "onmt/models/language_model.h"
#include "onmt/models/lisa.h"
#include "onmt/models/tagger.h"
#include "onmt/models/translation_model.h"

namespace onmt {
namespace {

void freeze_parameters(Model& model, const TrainingTraits& traits) {
  ParameterStore& store = model.parameters();
  std::set<std::string> groups;
  for (const Parameter& p : store.parameters())
    groups.insert(p.name().substr(0, p.name().find('.')));
  for (const std::string& name : traits.freeze)
    if (store.freeze(name) == 0)
      throw InputError("-freeze: the model has no parameter or group '{}'. Its groups are {}.",
                       name, fmt::join(groups, ", "));
  for (const Parameter& p : store.parameters())
    if (model.architecture().has_adapters() && p.kind() != Parameter::Kind::adapter)
      store.freeze(p.name());
  if (!model.architecture().output_bias) store.freeze(model.generator().bias().name());
  for (const auto& [name, rows] : traits.new_rows)
    store.train_last_rows(*std::ranges::find(store.parameters(), name, &Parameter::name),
                          rows.first_row, rows.scale);
  if (std::ranges::all_of(store.parameters(), &Parameter::is_frozen))
    throw InputError("-freeze leaves nothing to train. Name fewer parameters.");
  if (model.generator().weight().is_frozen() && traits.sample_vocab > 0)
    throw InputError("-sample_vocab cannot train with a frozen output layer. Add -sample_vocab 0.");
}

}  // namespace

std::vector<Index> PairBatch::shape() const {
  std::vector<Index> sizes = {layout().slots(), layout().steps(),
                              expected[0].candidates.shares.cols, expected.back().words.rows};
  for (const PyramidLevels* levels : {&source.levels, &source.characters.words})
    for (const Sequences& level : *levels)
      sizes.insert(sizes.end(), {level.layout.slots(), level.layout.steps()});
  return sizes;
}

Model::Model(Backend& backend, const Architecture& a, Codec source, Codec target,
             const TrainingTraits& traits)
    : architecture_(a),
      source_codec_(std::move(source)),
      target_codec_(std::move(target)),
      store_(backend),
      trains_twins_(traits.consistency > 0) {
  a.check();
  traits.check(a);
}

PairBatch Model::prepare(Context& ctx, std::span<const TokenPair> pairs) const {
  PairBatch batch{.pair_in_slot = std::vector<Index>(pairs.size())};
  std::iota(batch.pair_in_slot.begin(), batch.pair_in_slot.end(), 0);
  std::ranges::stable_sort(batch.pair_in_slot, std::greater(),
                           [&](Index i) { return pairs[i].target.size(); });
  std::vector<TokenPair> sorted;
  for (const Index i : batch.pair_in_slot) {
    sorted.push_back(pairs[i]);
    if (trains_twins_ && ctx.is_training())
      sorted.emplace_back(pairs[i]).noise_seed = noise_of(pairs[i], Noise::twin).next();
  }
  prepare_sorted(ctx, sorted, batch);
  return batch;
}

Floats Model::loss(Context& ctx, const PairBatch& batch) const {
  const auto all = std::make_shared<Losses>();
  // Recorded first, so that backward runs it last.
  ctx.on_backward([all](Backend& backend) {
    const Floats total = all->front().slice(0, 1).columns(SoftmaxLoss::kLoss, 1);
    for (const Floats& other : std::span(*all).subspan(1))
      backend.sum_rows({other.columns(SoftmaxLoss::kLoss, 1), total});
  });
  *all = losses(ctx, batch);
  return all->front();
}

std::unique_ptr<Model> declare_model(Backend& backend, const Architecture& a, const Codec& source,
                                     const Codec& target, const TrainingTraits& traits) {
  std::unique_ptr<Model> model;
  if (a.model_type == ModelType::lisa)
    model = std::make_unique<Lisa>(backend, a, source, target, traits);
  else if (!a.has_decoder())
    model = std::make_unique<Tagger>(backend, a, source, target, traits);
  else if (!a.has_encoder())
    model = std::make_unique<LanguageModel>(backend, a, source, target, traits);
  else
    model = std::make_unique<TranslationModel>(backend, a, source, target, traits);
  freeze_parameters(*model, traits);
  return model;
}

std::vector<PairScore> score_pairs(Context& ctx, const Model& model,
                                   std::span<const TokenPair> pairs) {
  ctx.reset(Context::Mode::inference);
  const PairBatch batch = model.prepare(ctx, pairs);
  const HostCopy results(ctx.backend(), model.loss(ctx, batch));

  std::vector<PairScore> scores(pairs.size());
  for (Index slot = 0; slot < std::ssize(pairs); ++slot) {
    const Index pair = batch.pair_in_slot[slot];
    PairScore& score = scores[pair];
    score.tokens = model.predictions(pairs[pair]);
    for (Index t = 0; t < score.tokens; ++t) {
      const float* result = results.row(batch.sequences().row(slot, t));
      score.log_prob -= result[SoftmaxLoss::kNegativeLogLikelihood];
      score.correct += Index(result[SoftmaxLoss::kIsCorrect]);
    }
  }
  return scores;
}

}  // namespace onmt
