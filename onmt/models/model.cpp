#include "onmt/models/model.h"

#include <algorithm>
#include <numeric>

#include "onmt/models/language_model.h"
#include "onmt/models/tagger.h"
#include "onmt/models/translation_model.h"

namespace onmt {

std::vector<Index> PairBatch::shape() const {
  std::vector<Index> sizes = {layout().slots(), layout().steps(),
                              expected[0].candidates.shares.cols};
  for (const Levels* levels : {&source.levels, &source.characters.words})
    for (const Sequences& level : *levels)
      sizes.insert(sizes.end(), {level.layout.slots(), level.layout.steps()});
  return sizes;
}

Model::Model(Backend& backend, const Architecture& a, Codec source, Codec target,
             const TrainingTraits& traits)
    : architecture_(a),
      source_codec_(std::move(source)),
      target_codec_(std::move(target)),
      store_(backend) {
  a.check();
  traits.check(a);
}

PairBatch Model::prepare(Context& ctx, std::span<const TokenPair> pairs) const {
  PairBatch batch{.pair_in_slot = std::vector<Index>(pairs.size())};
  std::iota(batch.pair_in_slot.begin(), batch.pair_in_slot.end(), 0);
  std::ranges::stable_sort(batch.pair_in_slot, std::greater(),
                           [&](Index i) { return pairs[i].target.size(); });
  std::vector<TokenPair> sorted(pairs.size());
  std::ranges::transform(batch.pair_in_slot, sorted.begin(), [&](Index i) { return pairs[i]; });
  prepare_sorted(ctx, sorted, batch);
  return batch;
}

std::unique_ptr<Model> declare_model(Backend& backend, const Architecture& a, const Codec& source,
                                     const Codec& target, const TrainingTraits& traits) {
  if (!a.has_decoder()) return std::make_unique<Tagger>(backend, a, source, target, traits);
  if (!a.has_encoder()) return std::make_unique<LanguageModel>(backend, a, source, target, traits);
  return std::make_unique<TranslationModel>(backend, a, source, target, traits);
}

}  // namespace onmt
