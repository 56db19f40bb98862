#include "onmt/models/lisa.h"

#include "onmt/ops/arcs.h"
#include "onmt/ops/rows.h"
#include "onmt/text/analysis.h"
#include "onmt/text/fields.h"

namespace onmt {
namespace {

// The parts of a target, each a token for every word. One part for each predicate follows them.
enum Part : Index { kTagPart, kHeadPart, kRelationPart, kFirstRolePart };

std::span<const TokenId> part_of(const TokenPair& pair, Index part) {
  return pair.target.subspan(part * pair.source.size(), pair.source.size());
}

bool is_tag(std::string_view token) {
  return token.starts_with(Analysis::kTag) || token.starts_with(Analysis::kPredicateTag);
}
bool is_relation(std::string_view token) { return token.starts_with(Analysis::kRelation); }
bool is_role(std::string_view token) {
  return !is_tag(token) && !is_relation(token) && !token.starts_with(Analysis::kHead);
}

Vocabulary tokens_that(const Vocabulary& all, bool (*belongs)(std::string_view)) {
  std::vector<std::string> tokens;
  for (TokenId id = kSpecialTokens.size(); id < all.size(); ++id)
    if (belongs(all.token(id))) tokens.emplace_back(all.token(id));
  if (tokens.empty())
    throw InputError(
        "LISA needs parts of speech, trees and roles. Prepare the data with -format lisa.");
  return Vocabulary(tokens);
}

std::vector<Index> role_feature_sizes(Index relations) {
  std::vector<Index> sizes = {kDistanceBuckets};
  std::ranges::copy(PathFeatures::sizes(relations), std::back_inserter(sizes));
  return sizes;
}

Index attention_size(const Architecture& a) {
  return a.transformer.head_size > 0 ? a.transformer.heads * a.transformer.head_size : a.rnn_size;
}

}  // namespace

LabelSet::LabelSet(const Vocabulary& all, bool (*belongs)(std::string_view))
    : names_(tokens_that(all, belongs)) {
  for (TokenId id = 0; id < all.size(); ++id) labels_.push_back(names_.id(all.token(id)));
}

Lisa::Lisa(Backend& backend, const Architecture& a, const Codec& source, const Codec& target,
           const TrainingTraits& traits)
    : Model(backend, a, source, target, traits),
      tree_noise_(float(traits.tree_noise)),
      tags_(target.vocabulary(), is_tag),
      relations_(target.vocabulary(), is_relation),
      roles_(target.vocabulary(), is_role),
      source_(parameters(), a, traits, source, nullptr),
      tag_norm_(parameters(), "tags.norm", a.rnn_size, a.transformer.norm),
      tagger_(parameters(), "tags", parameters().weight("tags.weight", tags().size(), a.rnn_size),
              {.label_smoothing = float(traits.label_smoothing)}),
      parse_norm_(parameters(), "parser.norm", a.rnn_size, a.transformer.norm),
      parse_dropout_("parser", traits.dropout),
      arc_hidden_(parameters(), "parser.hidden", 2 * a.rnn_size, a.rnn_size, {}),
      dependent_(parameters(), "parser.dependent", attention_size(a), a.rnn_size, {}),
      head_(parameters(), "parser.head", attention_size(a), a.rnn_size, {}),
      relation_scorer_(parameters(), "relations",
                       {a.rnn_size,
                        a.scorer_size,
                        /*words=*/2,
                        {kDistanceBuckets},
                        relations().size(),
                        a.transformer.ffn.activation,
                        traits.dropout,
                        traits.label_smoothing}),
      role_scorer_(
          parameters(), "roles",
          {a.rnn_size, a.scorer_size, /*words=*/3, role_feature_sizes(relations().size()),
           roles().size(), a.transformer.ffn.activation, traits.dropout, traits.label_smoothing}) {}

// The biaffine scorer of Dozat and Manning (2017), with its matrix as the product of two. With
// rotary positions it also sees how far apart the words are.
Var Lisa::score_arcs(Context& ctx, Var x, const Sequences& sequences) const {
  const Var hidden = arc_hidden_(ctx, x,
                                 {.activation = architecture().transformer.ffn.activation,
                                  .dropout = parse_dropout_,
                                  .noise_keys = sequences.noise_keys});
  const Var dependents = dependent_(ctx, hidden.columns(0, x.cols()));
  const Var heads = head_(ctx, hidden.columns(x.cols(), x.cols()));
  scale_in_place(ctx, dependents, 1 / std::sqrt(float(heads.cols())));
  for (const Var& vectors : {dependents, heads})
    encoder().positions().apply_rotary(ctx, vectors, sequences.positions);
  return arc_scores(ctx, dependents, heads, sequences.table);
}

Var Lisa::encode(Context& ctx, const SourceInput& source,
                 FunctionRef<Lookup(const Syntax&)> follow) const {
  const Sequences& sequences = source.sequences();
  Syntax syntax;
  return encoder().run(ctx, source_.embed(ctx, source), sequences,
                       [&](Index layer, Var x, TransformerStack::View& view) {
                         view.parents = {};
                         if (layer == architecture().tag_layer) syntax.tags = tag_norm_(ctx, x);
                         if (layer != architecture().parse_layer) return;
                         const Var normed = parse_norm_(ctx, x);
                         syntax.arcs = score_arcs(ctx, normed, sequences);
                         syntax.relations = relation_scorer_.project(ctx, normed);
                         view.parents = follow(syntax);
                       });
}

WordPairs Lisa::prepare_arcs(Context& ctx, const Sequences& sequences,
                             std::span<const Tree> trees) const {
  const RowList padding(sequences.layout.rows(), kNoRow);
  WordPairList pairs{{padding, padding}, {padding}, padding};
  for (Index s = 0; s < std::ssize(trees); ++s)
    for (Index word = 0; word < std::ssize(trees[s].heads); ++word) {
      const Index row = sequences.row(s, word), head = trees[s].heads[word];
      pairs.words[0][row] = std::int32_t(row);
      pairs.words[1][row] = std::int32_t(sequences.row(s, head));
      pairs.features[0][row] = distance_bucket(head - word);
    }
  WordPairs prepared = relation_scorer_.prepare(ctx, pairs);
  prepared.noise_keys = sequences.noise_keys;
  return prepared;
}

WordPairs Lisa::prepare_frames(Context& ctx, const Sequences& sequences,
                               std::span<const Frame> frames, Index rows) const {
  const RowList padding(rows, kNoRow);
  WordPairList pairs{std::vector(3, padding), std::vector(1 + PathFeatures::kCount, padding),
                     padding};
  Index at = 0;
  for (const auto& [sentence, predicate, tree, noise_seed] : frames) {
    const auto paths = tree != nullptr ? paths_to(predicate, *tree) : std::vector<PathFeatures>();
    Random noise(noise_seed);
    for (Index word = 0; word < sequences.host_spans[2 * sentence + 1]; ++word, ++at) {
      pairs.noise_keys[at] = std::int32_t(noise.next());
      pairs.words[0][at] = std::int32_t(sequences.row(sentence, predicate));
      pairs.words[1][at] = std::int32_t(sequences.row(sentence, word));
      pairs.features[0][at] = distance_bucket(word - predicate);
      if (paths.empty()) continue;
      pairs.words[2][at] = std::int32_t(sequences.row(sentence, paths[word].top));
      for (Index f = 0; f < PathFeatures::kCount; ++f)
        pairs.features[1 + f][at] = paths[word].values.at(f);
    }
  }
  return role_scorer_.prepare(ctx, pairs);
}

// In fine-tuning, a distance may be one that the model never saw. That word then counts as a root.
Tree Lisa::gold_tree(const TokenPair& pair) const {
  Tree tree;
  for (Index word = 0; word < std::ssize(pair.source); ++word) {
    const std::string_view token =
        target_codec().vocabulary().token(part_of(pair, kHeadPart)[word]);
    const Index head = word + number_from<Index>(token.substr(token.find('=') + 1)).value_or(0);
    require(head >= 0 && head < std::ssize(pair.source), "a head lies outside its sentence");
    tree.heads.push_back(head);
    tree.relations.push_back(relations_[part_of(pair, kRelationPart)[word]]);
  }
  return tree;
}

void Lisa::prepare_sorted(Context& ctx, std::span<const TokenPair> pairs, PairBatch& batch) const {
  batch.source = source_.prepare(ctx, pairs);
  const Sequences& sequences = batch.source.sequences();
  RowList tags(sequences.layout.rows(), kNoRow);
  for (Index s = 0; s < std::ssize(pairs); ++s) {
    require(pairs[s].target.size() >= kFirstRolePart * pairs[s].source.size(),
            "a sentence lacks its tree");
    for (Index word = 0; word < std::ssize(pairs[s].source); ++word)
      tags[sequences.row(s, word)] = tags_[part_of(pairs[s], kTagPart)[word]];
  }
  batch.expected = {tagger_.prepare(ctx, std::move(tags))};
  if (ctx.is_training()) prepare_training(ctx, pairs, batch);
}

// The upper layers see trees with mistakes, and half of the predicates see none, so that the model
// does not lean on a parser that will often be wrong.
void Lisa::prepare_training(Context& ctx, std::span<const TokenPair> pairs,
                            PairBatch& batch) const {
  const Sequences& sequences = batch.source.sequences();
  RowList heads(sequences.layout.rows(), kNoRow), relations = heads, roles;
  std::vector<Tree> gold(pairs.size()), noisy(pairs.size());
  std::vector<Frame> frames;
  for (Index s = 0; s < std::ssize(pairs); ++s) {
    Random random = noise_of(pairs[s], Noise::tree);
    gold[s] = gold_tree(pairs[s]);
    noisy[s] = with_mistakes(gold[s], random.uniform(0, 2 * tree_noise_), random);
    for (Index word = 0, part = kFirstRolePart; word < std::ssize(pairs[s].source); ++word) {
      heads[sequences.row(s, word)] = std::int32_t(gold[s].heads[word]);
      relations[sequences.row(s, word)] = gold[s].relations[word];
      // An unknown tag may hide a predicate, and then the roles cannot be matched up.
      if (pairs[s].target[word] == kUnknown) part = 0;
      if (part == 0 || !target_codec()
                            .vocabulary()
                            .token(pairs[s].target[word])
                            .starts_with(Analysis::kPredicateTag))
        continue;
      require(std::ssize(pairs[s].target) > part * std::ssize(pairs[s].source),
              "a predicate lacks its roles");
      frames.push_back({s, word, random.below(2) == 0 ? &noisy[s] : nullptr, random.next()});
      for (const TokenId role : part_of(pairs[s], part++)) roles.push_back(roles_[role]);
    }
  }
  const Index rows = std::max<Index>(std::ssize(roles), 1);
  roles.resize(ctx.backend().mode().wants_padding() ? bucket_of(rows) : rows, kNoRow);
  batch.word_pairs = {prepare_arcs(ctx, sequences, gold), prepare_arcs(ctx, sequences, noisy),
                      prepare_frames(ctx, sequences, frames, std::ssize(roles))};
  for (const RowList* labels : {&heads, &relations, &roles})
    batch.expected.push_back({ctx.upload(*labels)});
}

Losses Lisa::losses(Context& ctx, const PairBatch& batch) const {
  Losses losses;
  const Var encoded = encode(ctx, batch.source, [&](const Syntax& syntax) {
    losses.push_back(tagger_.loss(ctx, syntax.tags, batch.expected[0], {}));
    if (!ctx.is_training()) return Lookup{};
    losses.push_back(arc_loss(ctx, syntax.arcs, batch.expected[1].words));
    const Var arcs = relation_scorer_.combine(ctx, syntax.relations, batch.word_pairs[0]);
    losses.push_back(relation_scorer_.generator().loss(ctx, arcs, batch.expected[2], {}));
    return batch.word_pairs[1].words[1];
  });
  if (!ctx.is_training()) return losses;
  const Var frames =
      role_scorer_.combine(ctx, role_scorer_.project(ctx, encoded), batch.word_pairs[2]);
  losses.push_back(role_scorer_.generator().loss(ctx, frames, batch.expected[3], {}));
  return losses;
}

}  // namespace onmt
