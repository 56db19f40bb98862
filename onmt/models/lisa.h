// Linguistically-informed self-attention (Strubell et al., 2018). One Transformer encoder predicts
// parts of speech with predicates, then a tree, which one attention head follows, and then the
// roles of every predicate. The target of a pair is an Analysis.
#pragma once

#include "onmt/layers/transformer.h"
#include "onmt/models/model.h"
#include "onmt/models/tree_features.h"

namespace onmt {

// Those tokens of the target vocabulary that are one kind of label, numbered on their own.
class LabelSet {
 public:
  LabelSet(const Vocabulary& all, bool (*belongs)(std::string_view));

  const Vocabulary& names() const { return names_; }
  // kUnknown for a token of another kind.
  TokenId operator[](TokenId token) const { return labels_[token]; }

 private:
  Vocabulary names_;
  std::vector<TokenId> labels_;
};

class Lisa : public Model {
 public:
  static constexpr ModelType kType = ModelType::lisa;

  // What the lower layers give. `relations` is for relation_scorer().
  struct Syntax {
    Var tags;  // The input of generator().
    Var arcs;  // [tokens, longest sentence]
    std::vector<Var> relations;
  };

  // One predicate's pairs with every word of its sentence. Without a tree, the paths are hidden.
  struct Frame {
    Index sentence;
    Index predicate;
    const Tree* tree;
    std::uint64_t noise_seed = 0;
  };

  Lisa(Backend& backend, const Architecture& a, const Codec& source, const Codec& target,
       const TrainingTraits& traits = {});

  const SourceNetwork& source() const { return source_; }
  const Vocabulary& tags() const { return tags_.names(); }
  const Vocabulary& relations() const { return relations_.names(); }
  const Vocabulary& roles() const { return roles_.names(); }
  const WordPairScorer& relation_scorer() const { return relation_scorer_; }
  const WordPairScorer& role_scorer() const { return role_scorer_; }

  const Parameter* source_embedding() const override { return source_.words(); }
  const Generator& generator() const override { return tagger_; }
  void select_embedding_rows(std::span<const TokenPair> pairs) const override {
    source_.select_embedding_rows(backend(), pairs);
  }
  std::vector<std::string> loss_names() const override {
    return {"tags", "heads", "relations", "roles"};
  }
  Losses losses(Context& ctx, const PairBatch& batch) const override;

  // Runs the encoder, and returns its output. Midway, `follow` gives the row of each word's head.
  Var encode(Context& ctx, const SourceInput& source,
             FunctionRef<Lookup(const Syntax&)> follow) const;
  // Each word with its head, in the batch's rows. The second words are what `follow` returns.
  WordPairs prepare_arcs(Context& ctx, const Sequences& sequences,
                         std::span<const Tree> trees) const;
  // The frames' pairs, one frame after another, and padded to `rows`.
  WordPairs prepare_frames(Context& ctx, const Sequences& sequences, std::span<const Frame> frames,
                           Index rows) const;

 private:
  void prepare_sorted(Context& ctx, std::span<const TokenPair> pairs,
                      PairBatch& batch) const override;
  void prepare_training(Context& ctx, std::span<const TokenPair> pairs, PairBatch& batch) const;
  Tree gold_tree(const TokenPair& pair) const;
  Var score_arcs(Context& ctx, Var x, const Sequences& sequences) const;
  const TransformerEncoder& encoder() const {
    return dynamic_cast<const TransformerEncoder&>(source_.encoder());
  }

  float tree_noise_;
  LabelSet tags_;
  LabelSet relations_;
  LabelSet roles_;
  SourceNetwork source_;
  Norm tag_norm_;
  Generator tagger_;
  Norm parse_norm_;
  DropoutSite parse_dropout_;
  Linear arc_hidden_;
  Linear dependent_;
  Linear head_;
  WordPairScorer relation_scorer_;
  WordPairScorer role_scorer_;
};

}  // namespace onmt
