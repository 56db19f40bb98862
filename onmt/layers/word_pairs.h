#pragma once

#include "onmt/layers/generator.h"
#include "onmt/layers/linear.h"
#include "onmt/ops/embed.h"

namespace onmt {

// Pairs of words to be labelled, as rows of the batch. kNoRow is padding, or a feature that is
// hidden.
struct WordPairList {
  std::vector<std::vector<std::int32_t>>
      words;  // The first word of each pair, the second, and any more.
  std::vector<std::vector<std::int32_t>> features;  // A list of values for each kind of feature.
  std::vector<std::int32_t> noise_keys;
};

// The same on the device.
struct WordPairs {
  std::vector<Lookup> words;
  std::vector<Lookup> features;
  Ids noise_keys;
};

// Scores the labels of word pairs. A label's score is a low-rank bilinear form of the two words'
// vectors, plus a hidden layer over those vectors and the pair's features. A third word's vector is
// added to the second's.
class WordPairScorer {
 public:
  struct Shape {
    Index input_size;
    Index rank;
    Index words;
    std::vector<Index> feature_values;
    Index labels;
    Activation::Function activation;
    double dropout;
    double label_smoothing;
  };

  WordPairScorer(ParameterStore& store, const std::string& name, const Shape& shape);

  WordPairs prepare(Context& ctx, const WordPairList& pairs) const;
  // What each token contributes in each place of a pair.
  std::vector<Var> project(Context& ctx, Var tokens) const;
  // The input of generator(), with a row for each pair.
  Var combine(Context& ctx, std::span<const Var> projected, const WordPairs& pairs) const;
  const Generator& generator() const { return generator_; }

 private:
  std::vector<Linear> projections_;
  std::vector<const Parameter*> features_;
  Activation::Function activation_;
  DropoutSite dropout_;
  Generator generator_;
};

}  // namespace onmt
