#include "onmt/search/ensemble_scorer.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace onmt {

EnsembleScorer::EnsembleScorer(Backend& backend, const Ensemble& ensemble,
                               const DecodingOptions& options)
    : backend_(backend),
      ensemble_(ensemble),
      options_(options),
      constants_(backend, Context::Mode::inference) {
  for (const bool bans_end : {false, true})
    banned_.at(bans_end) = constants_.upload(banned_words(bans_end));
  for (const TranslationModel* model : ensemble.models)
    scorers_.emplace_back(backend, model->target(), model, ensemble.shortlist,
                          1 / float(ensemble.models.size()), options.beam_size);
  if (ensemble.language_model != nullptr)
    scorers_.emplace_back(backend, ensemble.language_model->target(), nullptr, ensemble.shortlist,
                          float(options.lm_weight), options.beam_size);
}

void EnsembleScorer::admit(std::span<const std::int32_t> kept, std::span<const TokenPair> added,
                           std::vector<std::vector<TokenId>> needed) {
  if (kept.empty()) longest_source_ = 0;
  for (const TokenPair& pair : added)
    longest_source_ = std::max(longest_source_, std::ssize(pair.source));

  std::vector<std::vector<TokenId>> sentence_words;
  if (ensemble_.shortlist != nullptr) {
    for (const Index sentence : kept)
      sentence_words.push_back(std::move(sentence_words_[sentence]));
    for (std::size_t i = 0; i < added.size(); ++i)
      sentence_words.push_back(
          ensemble_.shortlist->more_for(added[i].source, std::move(needed[i])));
  }
  sentence_words_ = std::move(sentence_words);
  for (ModelScorer& scorer : scorers_)
    scorer.admit(kept, added,
                 std::span(sentence_words_).last(sentence_words_.empty() ? 0 : added.size()));
}

Index EnsembleScorer::column_of_word(Index sentence, TokenId word) const {
  if (ensemble_.shortlist == nullptr) return word;
  const std::vector<TokenId>& frequent = ensemble_.shortlist->frequent();
  const auto found = std::ranges::lower_bound(frequent, word);
  if (found != frequent.end() && *found == word) return found - frequent.begin();
  const std::vector<TokenId>& own = sentence_words_[sentence];
  return std::ssize(frequent) + (std::ranges::lower_bound(own, word) - own.begin());
}

TokenId EnsembleScorer::word_in_column(Index sentence, Index column) const {
  if (ensemble_.shortlist == nullptr || column == kNoRow) return TokenId(column);
  const std::vector<TokenId>& frequent = ensemble_.shortlist->frequent();
  if (column < std::ssize(frequent)) return frequent[column];
  column -= std::ssize(frequent);
  return column < std::ssize(sentence_words_[sentence]) ? sentence_words_[sentence][column]
                                                        : kNoRow;
}

// A model that does not start from <s> may have learned to write it, as BART has.
std::array<TokenId, 4> EnsembleScorer::banned_words(bool bans_end) const {
  const bool bans_begin = ensemble_.first().architecture().start_token == StartToken::bos;
  return {kPad, bans_begin ? kBegin : kPad, options_.ban_unk_token ? kUnknown : kPad,
          bans_end ? kEnd : kPad};
}

// The three results lie one after another, so that one download fetches them.
TopK EnsembleScorer::ranking(Context& ctx, Floats logits, Index k, bool bans_end) const {
  const Index rows = logits.rows;
  float* results = ctx.scratch(rows, 2 * k + 1).data;
  return {.logits = logits,
          .banned = banned_.at(bans_end),
          .log_probs = {results + rows, rows, k},
          .ids = {reinterpret_cast<TokenId*>(results + rows * (1 + k)), rows, k},
          .log_sum_exp = {results, rows, 1}};
}

Floats EnsembleScorer::joint_logits(Context& ctx, const SearchRows& rows,
                                    std::vector<float>& log_sum_exp) {
  if (scorers_.size() == 1) return scorers_[0].logits(ctx, rows);
  Floats sum;
  log_sum_exp.assign(rows.size(), 0);
  for (const ModelScorer& scorer : scorers_) {
    const Floats logits = scorer.logits(ctx, rows);
    const bool is_first = !sum;
    if (is_first) sum = ctx.scratch(logits.rows, logits.cols);
    backend_.move_rows(
        {.from = logits, .to = sum, .accumulate = !is_first, .scale = scorer.weight()});
    const TopK own = ranking(ctx, logits, 1);
    backend_.top_k(own);
    const HostCopy totals(backend_, own.log_sum_exp);
    for (Index row = 0; row < totals.rows; ++row) log_sum_exp[row] += scorer.weight() * totals[row];
  }
  return sum;
}

void EnsembleScorer::fetch_wanted(Context& ctx, const SearchRows& rows, const Needs& needs,
                                  Floats logits) {
  const Index max_wanted = std::ssize(std::ranges::max(needs.wanted, {}, std::ranges::size));
  require(logits.rows * logits.stride <= INT32_MAX,
          "the beams have too many logits; lower -batch_size");
  wanted_words_.assign(rows.size() * max_wanted, kNoRow);
  std::vector<std::int32_t> indices = wanted_words_;
  for (Index row = 0; row < rows.size(); ++row)
    for (Index i = row * max_wanted; const TokenId word : needs.wanted[row]) {
      wanted_words_[i] = word;
      indices[i++] = std::int32_t(row * logits.stride + column_of_word(rows.sentences[row], word));
    }
  const Floats picked = ctx.scratch(std::ssize(indices), 1);
  backend_.move_rows({.from = {logits.data, logits.rows * logits.stride, 1},
                      .from_rows = ctx.upload(indices),
                      .to = picked});
  wanted_log_probs_ = download(backend_, picked);
  prediction_.wanted_words = {wanted_words_.data(), rows.size(), max_wanted};
  prediction_.wanted_log_probs = {wanted_log_probs_.data(), rows.size(), max_wanted};
}

void EnsembleScorer::fetch_all_words(Floats logits) {
  log_probs_ = download(backend_, Floats{logits.data, logits.rows, logits.stride});
  for (Index row = 1; row < logits.rows && logits.cols < logits.stride; ++row)
    std::copy_n(&log_probs_[row * logits.stride], logits.cols, &log_probs_[row * logits.cols]);
  log_probs_.resize(logits.size());
  words_.resize(log_probs_.size());
  for (auto row = words_.begin(); row != words_.end(); row += logits.cols) {
    std::iota(row, row + logits.cols, 0);
    for (const TokenId word : banned_words(/*bans_end=*/false)) row[word] = kNoRow;
  }
}

void EnsembleScorer::predict_words(Context& ctx, const SearchRows& rows, const Needs& needs) {
  const Generator& generator = scorers_[0].network().generators()[0];
  const Index words = generator.weight().rows();
  const bool wants_all = needs.best_words == 0;
  const bool wants_some = !std::ranges::all_of(needs.wanted, &std::vector<TokenId>::empty);
  TopK best =
      ranking(ctx, {nullptr, rows.size(), words}, std::clamp<Index>(needs.best_words, 1, words));

  std::vector<float> joint_totals;
  if (scorers_.size() > 1 || ensemble_.shortlist != nullptr || wants_all || wants_some ||
      !backend_.top_k_of_product(
          {scorers_[0].decoded().output.value, generator.weight().packed(backend_),
           generator.bias().value(), best.logits},
          best)) {
    best.logits = joint_logits(ctx, rows, joint_totals);
    if (wants_some) fetch_wanted(ctx, rows, needs, best.logits);
    if (wants_all) fetch_all_words(best.logits);
    backend_.top_k(best);
  }
  const std::vector<float> totals =
      download(backend_, Floats{best.log_sum_exp.data, 1, rows.size() + 2 * best.ids.size()});
  if (!wants_all) {
    const float* log_probs = &totals[rows.size()];
    log_probs_.assign(log_probs, log_probs + best.ids.size());
    words_.resize(best.ids.size());
    std::memcpy(words_.data(), log_probs + best.ids.size(), words_.size() * sizeof(TokenId));
  }
  const Index cols = std::ssize(words_) / rows.size();
  prediction_.log_probs = {log_probs_.data(), rows.size(), cols};
  prediction_.words = {words_.data(), rows.size(), cols};

  for (Index row = 0; row < rows.size(); ++row) {
    const float total = joint_totals.empty() ? totals[row] : joint_totals[row];
    const float shift = (wants_all ? 0 : totals[row]) - total;
    for (Index k = 0; k < cols; ++k) {
      prediction_.log_probs(row, k) += shift;
      prediction_.words(row, k) = word_in_column(rows.sentences[row], prediction_.words(row, k));
    }
    for (Index i = 0; i < prediction_.wanted_words.cols; ++i)
      prediction_.wanted_log_probs(row, i) -= total;
  }
}

// Predicts the likeliest value of each word feature.
void EnsembleScorer::predict_features(Context& ctx) {
  const Var decoded = scorers_[0].decoded().output;
  const auto generators = std::span(scorers_[0].network().generators()).subspan(1);
  features_.resize(decoded.rows() * generators.size());
  prediction_.features = {features_.data(), decoded.rows(), std::ssize(generators)};
  for (Index f = 0; f < std::ssize(generators); ++f) {
    const TopK best = ranking(ctx, generators[f].logits(ctx, decoded).value, 1, /*bans_end=*/true);
    backend_.top_k(best);
    const HostCopy ids(backend_, best.ids);
    for (Index row = 0; row < ids.rows; ++row)
      prediction_.features(row, f) = std::max(ids[row], kUnknown);
  }
}

// Downloads attention weights. The tokens of a pyramidal encoder's position share its weight.
Floats EnsembleScorer::fetch_by_token(Floats weights, std::vector<float>& memory) const {
  if (!weights) return {};
  const HostCopy by_position(backend_, weights);
  const Index reduction = ensemble_.first().architecture().source_reduction();
  const Index cols = std::min(weights.cols * reduction, longest_source_);
  memory.clear();
  for (Index row = 0; row < weights.rows; ++row)
    for (Index s = 0; s < cols; ++s)
      memory.push_back(by_position(row, s / reduction) / float(reduction));
  return {memory.data(), weights.rows, cols};
}

const Prediction& EnsembleScorer::operator()(const SearchRows& rows, const Needs& needs) {
  const StepOptions step{.wants_attention = options_.uses_attention(),
                         .wants_alignment = needs.wants_alignment};
  Context& ctx = scorers_[0].step(rows, step);
  for (std::size_t i = 1; i < scorers_.size(); ++i) scorers_[i].step(rows);

  prediction_ = {};
  predict_words(ctx, rows, needs);
  predict_features(ctx);
  const Decoded& decoded = scorers_[0].decoded();
  if (step.wants_attention) prediction_.attention = fetch_by_token(decoded.attention, attention_);
  if (step.wants_alignment) prediction_.alignment = fetch_by_token(decoded.alignment, alignment_);
  return prediction_;
}

}  // namespace onmt
