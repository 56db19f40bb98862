#include "onmt/layers/embedding.h"

#include <numeric>

#include "onmt/ops/rows.h"

namespace onmt {

Embedding::Embedding(ParameterStore& store, const std::string& side, const Parameter& words,
                     const std::vector<Feature>& features, Merge merge)
    : words_(words), merge_(merge) {
  for (const auto& [values, size] : features)
    features_.push_back(&store.table(
        fmt::format("{}_feature{}_embedding", side, features_.size() + 1), values, size));
}

Index Embedding::size() const {
  Index size = words_.cols();
  for (Index f = 0; f < features(); ++f)
    if (merge_ == Merge::concat || f == 0) size += features_[f]->cols();
  return size;
}

void Embedding::select_features(Backend& backend) const {
  for (const Parameter* table : features_) {
    std::vector<std::int32_t> all(table->rows());
    std::iota(all.begin(), all.end(), 0);
    table->select_rows(backend, all);
  }
}

std::vector<Lookup> Embedding::prepare(Context& ctx, std::span<const std::int32_t> words,
                                       std::span<const std::int32_t> features) const {
  require(features.size() == words.size() * features_.size(), "the words lack their features");
  std::vector lookups = {prepare_lookup(ctx, words_, words)};
  for (Index f = 0; f < this->features(); ++f)
    lookups.push_back(prepare_lookup(ctx, *features_[f], column_of(features, f, this->features())));
  return lookups;
}

Var Embedding::operator()(Context& ctx, const std::vector<Lookup>& lookups) const {
  std::vector<Var> parts;
  for (const Lookup& lookup : lookups) {
    const Var rows = embed(ctx, lookup);
    if (merge_ == Merge::sum && parts.size() == 2)
      parts[1] = add(ctx, parts[1], rows);
    else
      parts.push_back(rows);
  }
  return parts.size() == 1 ? parts[0] : concatenate(ctx, parts);
}

std::vector<std::int32_t> column_of(std::span<const std::int32_t> table, Index column,
                                    Index count) {
  std::vector<std::int32_t> ids;
  for (Index i = column; i < std::ssize(table); i += count) ids.push_back(table[i]);
  return ids;
}

}  // namespace onmt
