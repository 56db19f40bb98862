#pragma once

#include <span>
#include <vector>

#include "onmt/layers/decoder.h"
#include "onmt/layers/generator.h"
#include "onmt/layers/word_pairs.h"
#include "onmt/models/source_network.h"

namespace onmt {

// A batch of sentence pairs on the device. A tagger's batch has no `target`, and a language model's
// has no `source`.
struct PairBatch {
  std::vector<Index> pair_in_slot;  // The batch is sorted by target length; this undoes the sort.
  SourceInput source;
  TargetInput target;
  std::vector<Generator::Targets> expected;  // The labels: words or tags, then each feature.
  std::vector<WordPairs> word_pairs;  // For LISA: the gold arcs, the arcs to follow, and the roles.

  // Where the predicted tokens lie.
  const Sequences& sequences() const {
    return target.words.empty() ? source.sequences() : target.sequences;
  }
  const Layout& layout() const { return sequences().layout; }
  // Batches of equal shape run the same kernels, so they can share a CUDA graph.
  std::vector<Index> shape() const;
};

// What training needs of any model, with the codecs that turn text into its ids. Its parameters are
// declared on construction; initialise or load them before use.
class Model {
 public:
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;
  virtual ~Model() = default;

  Backend& backend() const { return store_.backend(); }
  ParameterStore& parameters() { return store_; }
  const ParameterStore& parameters() const { return store_; }
  const Architecture& architecture() const { return architecture_; }
  const Codec& source_codec() const { return source_codec_; }
  const Codec& target_codec() const { return target_codec_; }

  // Null if the model has no such table.
  virtual const Parameter* source_embedding() const { return nullptr; }
  virtual const Parameter* target_embedding() const { return nullptr; }
  virtual const Generator& generator() const = 0;

  // The number of tokens predicted: the target's and </s>, or without a decoder one for each word.
  Index predictions(const TokenPair& pair) const {
    return architecture_.has_decoder() ? std::ssize(pair.target) + 1 : std::ssize(pair.source);
  }

  // Selects the embedding rows that get gradients. `pairs` are all pairs of the next update.
  virtual void select_embedding_rows(std::span<const TokenPair> pairs) const = 0;
  // In training with -consistency, each pair is followed by a twin that has other dropout.
  PairBatch prepare(Context& ctx, std::span<const TokenPair> pairs) const;
  // Training minimises the sum of these losses. Perplexity comes from the first, and the log and
  // the report show each of the others under its name.
  virtual std::vector<std::string> loss_names() const = 0;
  // One loss for each name; outside training, only the first. In training the values are ready only
  // after Context::backward().
  virtual Losses losses(Context& ctx, const PairBatch& batch) const = 0;
  // The first of losses(). In training, the others' totals are added to its first row's kLoss.
  Floats loss(Context& ctx, const PairBatch& batch) const;
  // The parameters that losses() passes to Context::start_gradient_bucket, in backward's order.
  virtual std::vector<const Parameter*> gradient_bucket_starts() const { return {}; }

 protected:
  Model(Backend& backend, const Architecture& a, Codec source, Codec target,
        const TrainingTraits& traits);

  // The longest target comes first.
  virtual void prepare_sorted(Context& ctx, std::span<const TokenPair> pairs,
                              PairBatch& batch) const = 0;

 private:
  Architecture architecture_;
  Codec source_codec_;
  Codec target_codec_;
  ParameterStore store_;
  bool trains_twins_;
};

// Makes a translation model, a tagger, a language model or LISA, as `a` says.
std::unique_ptr<Model> declare_model(Backend& backend, const Architecture& a, const Codec& source,
                                     const Codec& target, const TrainingTraits& traits = {});

struct PairScore {
  double log_prob = 0;
  Index tokens = 0;  // Including </s>, if the model predicts one.
  Index correct = 0;
};

// How likely the model finds each target, in the order given. Resets `ctx`.
std::vector<PairScore> score_pairs(Context& ctx, const Model& model,
                                   std::span<const TokenPair> pairs);

}  // namespace onmt
