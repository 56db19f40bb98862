#pragma once

#include <span>
#include <string>
#include <vector>

#include "onmt/autograd/parameter_store.h"
#include "onmt/ops/embed.h"

namespace onmt {

// A word's embedding, followed by its features' embeddings, which are concatenated or summed.
class Embedding {
 public:
  enum class Merge { concat, sum };

  struct Feature {
    Index values;
    Index size;
  };

  Embedding(ParameterStore& store, const std::string& side, const Parameter& words,
            const std::vector<Feature>& features, Merge merge);

  const Parameter& words() const { return words_; }
  Index features() const { return std::ssize(features_); }
  Index size() const;

  // Features have few values, so an update gives all of their rows a gradient.
  void select_features(Backend& backend) const;

  // `features` is [words, features]. kNoRow is padding.
  std::vector<Lookup> prepare(Context& ctx, std::span<const std::int32_t> words,
                              std::span<const std::int32_t> features) const;
  Var operator()(Context& ctx, const std::vector<Lookup>& lookups) const;

 private:
  const Parameter& words_;
  std::vector<const Parameter*> features_;
  Merge merge_;
};

// One of the `count` columns of a table of ids.
std::vector<std::int32_t> column_of(std::span<const std::int32_t> table, Index column, Index count);

}  // namespace onmt
