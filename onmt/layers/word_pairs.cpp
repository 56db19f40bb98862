#include "onmt/layers/word_pairs.h"

#include <array>

#include "onmt/ops/activation.h"
#include "onmt/ops/rows.h"

namespace onmt {

WordPairScorer::WordPairScorer(ParameterStore& store, const std::string& name, const Shape& shape)
    : activation_(shape.activation),
      dropout_(name, shape.dropout),
      generator_(store, name, store.weight(name + ".weight", shape.labels, 2 * shape.rank),
                 {.label_smoothing = float(shape.label_smoothing)}) {
  for (Index i = 0; i < shape.words; ++i)
    projections_.emplace_back(store, fmt::format("{}.word{}", name, i), 2 * shape.rank,
                              shape.input_size, LinearSpec{});
  for (const Index values : shape.feature_values) {
    features_.push_back(
        &store.weight(fmt::format("{}.feature{}", name, features_.size()), values, shape.rank));
    features_.back()->suggest_range(1);
  }
}

WordPairs WordPairScorer::prepare(Context& ctx, const WordPairList& pairs) const {
  WordPairs prepared{.noise_keys = ctx.upload(pairs.noise_keys)};
  for (const auto& rows : pairs.words) prepared.words.push_back(prepare_rows(ctx, rows));
  for (std::size_t f = 0; f < features_.size(); ++f)
    prepared.features.push_back(prepare_lookup(ctx, *features_[f], pairs.features[f]));
  return prepared;
}

std::vector<Var> WordPairScorer::project(Context& ctx, Var tokens) const {
  std::vector<Var> projected;
  projected.reserve(projections_.size());
  for (const Linear& projection : projections_) projected.push_back(projection(ctx, tokens));
  return projected;
}

Var WordPairScorer::combine(Context& ctx, std::span<const Var> projected,
                            const WordPairs& pairs) const {
  const Index rank = projected[0].cols() / 2;
  const Var first = take_rows(ctx, projected[0], pairs.words[0]);
  const Var second = take_rows(ctx, projected[1], pairs.words[1]);
  for (std::size_t i = 2; i < projected.size(); ++i)
    add_into(ctx, second, take_rows(ctx, projected[i], pairs.words[i]));

  const Var sum = second.columns(rank, rank);
  add_into(ctx, sum, first.columns(rank, rank));
  for (const Lookup& feature : pairs.features) add_into(ctx, sum, embed(ctx, feature));
  const std::array parts = {multiply(ctx, first.columns(0, rank), second.columns(0, rank)),
                            activate(ctx, sum, activation_)};
  return dropout_.in_place(ctx, concatenate(ctx, parts), pairs.noise_keys);
}

}  // namespace onmt
