#include "onmt/search/analyze.h"

#include <fmt/format.h>

#include "onmt/data/batching.h"
#include "onmt/search/spanning_tree.h"
#include "onmt/search/viterbi.h"

namespace onmt {
namespace {

constexpr Index kMaxWordsAtOnce = 4000;
constexpr Index kMaxPairsAtOnce = 20'000;
constexpr double kOwnTreeWeight = 0.5;

std::string value_of(std::string_view token) {
  return std::string(token.substr(token.find('=') + 1));
}

class BatchAnalysis {
 public:
  // Each sentence's `line` is the index of its analysis.
  BatchAnalysis(Context& ctx, const Lisa& model, std::span<const TokenPair> sentences,
                std::span<Analysis> all)
      : ctx_(ctx),
        model_(model),
        sentences_(sentences),
        all_(all),
        input_(model.source().prepare(ctx, sentences)),
        trees_(sentences.size()) {}

  void run(const Viterbi& best_roles, std::optional<double> tree_weight) {
    for (Index s = 0; s < size(); ++s)
      tree_weights_.push_back(
          float(tree_weight.value_or(analysis(s).heads.empty() ? kOwnTreeWeight : 1)));
    const Var encoded = model_.encode(ctx_, input_, [&](const Lisa::Syntax& syntax) {
      tag(syntax);
      return parse(syntax);
    });
    const std::vector<Var> projected = model_.role_scorer().project(ctx_, encoded);
    std::vector<Lisa::Frame> frames;
    Index pairs = 0;
    for (Index s = 0; s < size(); ++s)
      for (const Index predicate : *analysis(s).predicates) {
        frames.push_back({s, predicate, &trees_[s]});
        pairs += length(s);
        if (pairs >= kMaxPairsAtOnce)
          label(projected, std::exchange(frames, {}), std::exchange(pairs, 0), best_roles);
      }
    if (pairs > 0) label(projected, frames, pairs, best_roles);
  }

 private:
  Index size() const { return std::ssize(sentences_); }
  Index length(Index s) const { return std::ssize(sentences_[s].source); }
  Analysis& analysis(Index s) const { return all_[sentences_[s].line]; }

  std::vector<const float*> rows_of(Index s, Floats scores) const {
    std::vector<const float*> rows(length(s));
    for (Index word = 0; word < length(s); ++word)
      rows[word] = scores.row(input_.sequences().row(s, word));
    return rows;
  }

  // The best label that `is_allowed`, or else the best of all.
  static TokenId best_label(const Vocabulary& labels, const float* scores,
                            FunctionRef<bool(std::string_view)> is_allowed) {
    const auto rank = [&](TokenId id) {
      return std::pair(is_allowed(labels.token(id)), scores[id]);
    };
    TokenId best = kSpecialTokens.size();
    for (TokenId id = best + 1; id < labels.size(); ++id)
      if (rank(id) > rank(best)) best = id;
    return best;
  }

  void tag(const Lisa::Syntax& syntax) const {
    const HostCopy scores(ctx_.backend(), model_.generator().logits(ctx_, syntax.tags).value);
    for (Index s = 0; s < size(); ++s) {
      Analysis& a = analysis(s);
      std::vector<Index> predicates;
      for (const float* row : rows_of(s, scores)) {
        const std::string_view token = model_.tags().token(
            best_label(model_.tags(), row, [](std::string_view) { return true; }));
        if (token.starts_with(Analysis::kPredicateTag)) predicates.push_back(std::ssize(a.tags));
        a.tags.push_back(value_of(token));
      }
      if (!a.predicates) a.predicates = std::move(predicates);
    }
  }

  Lookup parse(const Lisa::Syntax& syntax) {
    const HostCopy arc_scores(ctx_.backend(), syntax.arcs.value);
    for (Index s = 0; s < size(); ++s) {
      if (analysis(s).heads.empty()) analysis(s).heads = best_tree(rows_of(s, arc_scores));
      trees_[s].heads = analysis(s).heads;
    }
    const WordPairScorer& scorer = model_.relation_scorer();
    const WordPairs arcs = model_.prepare_arcs(ctx_, input_.sequences(), trees_);
    const HostCopy scores(
        ctx_.backend(),
        scorer.generator().logits(ctx_, scorer.combine(ctx_, syntax.relations, arcs)).value);
    for (Index s = 0; s < size(); ++s) choose_relations(rows_of(s, scores), analysis(s), trees_[s]);
    return arcs.words[1];
  }

  // Only the root's relation is "root". In place of a given relation that the model does not know,
  // the roles see the model's own.
  void choose_relations(std::span<const float* const> scores, Analysis& a, Tree& tree) const {
    const Vocabulary& labels = model_.relations();
    const bool are_given = !a.relations.empty();
    for (Index word = 0; word < std::ssize(scores); ++word) {
      TokenId id = are_given
                       ? labels.id(fmt::format("{}{}", Analysis::kRelation, a.relations[word]))
                       : kUnknown;
      if (id == kUnknown)
        id = best_label(labels, scores[word], [&](std::string_view token) {
          return (token.ends_with("=root") || token.ends_with("=ROOT") ||
                  token.ends_with("=Root")) == (a.heads[word] == word);
        });
      tree.relations.push_back(id);
      if (!are_given) a.relations.push_back(value_of(labels.token(id)));
    }
  }

  std::vector<float> role_scores(std::span<const Var> projected,
                                 std::span<const Lisa::Frame> frames, Index pairs) const {
    Context& scratch = ctx_.inner();
    const WordPairScorer& scorer = model_.role_scorer();
    const WordPairs prepared = model_.prepare_frames(scratch, input_.sequences(), frames, pairs);
    return download(scratch.backend(),
                    scorer.generator()
                        .logits(scratch, scorer.combine(scratch, projected, prepared))
                        .value.floats());
  }

  void label(std::span<const Var> projected, std::vector<Lisa::Frame> frames, Index pairs,
             const Viterbi& best_roles) const {
    const Vocabulary& roles = model_.roles();
    std::vector<float> scores = role_scores(projected, frames, pairs);
    for (Lisa::Frame& frame : frames) frame.tree = nullptr;
    const std::vector<float> without_tree = role_scores(projected, frames, pairs);

    Index at = 0;
    for (const Lisa::Frame& frame : frames) {
      std::vector<const float*> rows(length(frame.sentence));
      for (const float*& row : rows) {
        row = &scores[at];
        for (const Index end = at + roles.size(); at < end; ++at)
          scores[at] = std::lerp(without_tree[at], scores[at], tree_weights_[frame.sentence]);
      }
      std::string& line = analysis(frame.sentence).roles.emplace_back();
      for (const TokenId id : best_roles(rows))
        line.append(line.empty() ? "" : " ").append(roles.token(id));
    }
  }

  Context& ctx_;
  const Lisa& model_;
  std::span<const TokenPair> sentences_;
  std::span<Analysis> all_;
  SourceInput input_;
  std::vector<Tree> trees_;
  std::vector<float> tree_weights_;
};

}  // namespace

void analyze(Context& ctx, const Lisa& model, std::span<const TokenPair> sentences,
             std::span<Analysis> analyses, const AnalyzeOptions& options) {
  std::vector<TokenPair> numbered;
  for (Index i = 0; i < std::ssize(sentences); ++i) {
    analyses[i].tags.clear();
    analyses[i].roles.clear();
    if (analyses[i].heads.empty()) analyses[i].relations.clear();
    if (sentences[i].source.empty()) continue;
    numbered.emplace_back(sentences[i]).line = i;
    numbered.back().target = {};
  }
  const Viterbi best_roles(model.roles(), {}, /*valid_spans=*/true);
  const auto batches =
      BatchPlan::in_order(std::move(numbered), {options.batch_size, kMaxWordsAtOnce});
  for (Index b = batches.size() - 1; b >= 0; --b) {
    ctx.reset(Context::Mode::inference);
    BatchAnalysis(ctx, model, batches[b], analyses).run(best_roles, options.tree_weight);
  }
}

}  // namespace onmt
