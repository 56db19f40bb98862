#include "onmt/text/subword_sampler.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "onmt/base/unicode.h"
#include "onmt/text/language_tag.h"

namespace onmt {
namespace {

constexpr float kImpossible = -std::numeric_limits<float>::infinity();
constexpr float kUnseenCharacter = -30;

// An imported model's vocabulary may lack some pieces, and may hold tags that are not pieces.
bool is_imported(const Codec& codec) {
  return codec.tokenizer().parts().imported_rules.keeps_unknown_pieces;
}

}  // namespace

SubwordSampler::SubwordSampler(Codec codec, double strength)
    : codec_(std::move(codec)), strength_(float(strength)) {
  if (!codec_.tokenizer().has_subwords() || !codec_.features().empty()) return;
  const SubwordModel& model = codec_.tokenizer().subwords();
  is_unigram_ = model.is_unigram();
  for (const auto& [text, score, type] : model.pieces()) {
    if (is_imported(codec_) && codec_.vocabulary().id(text) == kUnknown) continue;
    pieces_.insert(text);
    scores_.push_back(score);
    longest_piece_ =
        std::max<Index>(longest_piece_, std::ranges::count_if(text, starts_a_character));
  }
}

float SubwordSampler::score_of(std::string_view word, std::size_t from, std::size_t to) const {
  const std::optional<Index> piece = pieces_.find(word.substr(from, to - from));
  return piece ? scores_[*piece] : kImpossible;
}

SubwordSampler::Cuts SubwordSampler::merge_with_dropout(std::string_view word, Cuts cuts,
                                                        Random& random) const {
  std::vector<float> merges(cuts.size());  // What removing each cut would score.
  const auto consider = [&](std::size_t i) {
    const bool is_open = i > 0 && i + 1 < cuts.size() && random.uniform(0, 1) >= strength_;
    merges[i] = is_open ? score_of(word, cuts[i - 1], cuts[i + 1]) : kImpossible;
  };
  for (std::size_t i = 0; i < cuts.size(); ++i) consider(i);
  while (true) {
    const Index best = std::ranges::max_element(merges) - merges.begin();
    if (merges[best] == kImpossible) return cuts;
    cuts.erase(cuts.begin() + best);
    merges.erase(merges.begin() + best);
    consider(best - 1);
    consider(best);
  }
}

// Forward filtering, backward sampling.
SubwordSampler::Cuts SubwordSampler::draw_from_lattice(std::string_view word,
                                                       const Cuts& characters,
                                                       Random& random) const {
  std::vector<double> log_sum_exp(characters.size());
  // The log weight of all segmentations up to `end` whose last piece begins at `start`.
  const auto log_weight = [&](Index start, Index end) {
    const float score = score_of(word, characters[start], characters[end]);
    if (score == kImpossible && end - start > 1) return double(kImpossible);
    return log_sum_exp[start] + strength_ * (score == kImpossible ? kUnseenCharacter : score);
  };
  const auto earliest = [&](Index end) { return std::max<Index>(end - longest_piece_, 0); };

  for (Index end = 1; end < std::ssize(characters); ++end) {
    const double single = log_weight(end - 1, end);
    double sum = 1;
    for (Index start = earliest(end); start < end - 1; ++start)
      sum += std::exp(log_weight(start, end) - single);
    log_sum_exp[end] = single + std::log(sum);
  }

  Cuts cuts = {word.size()};
  for (Index end = std::ssize(characters) - 1; end > 0;) {
    double draw = random.uniform(0, 1);
    Index start = earliest(end);
    for (; start < end - 1; ++start) {
      draw -= std::exp(log_weight(start, end) - log_sum_exp[end]);
      if (!(draw >= 0)) break;
    }
    cuts.push_back(characters[start]);
    end = start;
  }
  std::ranges::reverse(cuts);
  return cuts;
}

void SubwordSampler::append_pieces(std::string_view word, Random& random,
                                   std::string& pieces) const {
  Cuts cuts = {0};
  for_each_character(word, [&](std::string_view one) { cuts.push_back(cuts.back() + one.size()); });
  cuts =
      is_unigram_ ? draw_from_lattice(word, cuts, random) : merge_with_dropout(word, cuts, random);
  for (std::size_t i = 1; i < cuts.size(); ++i)
    pieces.append(word.substr(cuts[i - 1], cuts[i] - cuts[i - 1])) += ' ';
}

void SubwordSampler::sample(std::span<const TokenId> ids, Random& random,
                            std::vector<TokenId>& out) const {
  if (!has_choices()) {
    out.insert(out.end(), ids.begin(), ids.end());
    return;
  }
  std::string word;
  const auto end_word = [&] {
    std::string pieces;
    append_pieces(std::exchange(word, {}), random, pieces);
    for (const TokenId id : codec_.look_up(pieces)) out.push_back(id);
  };
  for (const TokenId id : ids) {
    const std::string_view token = codec_.vocabulary().token(id);
    const bool is_tag = is_imported(codec_) ? !pieces_.find(token)
                                            : !language_tag_in(token, codec_.tokenizer()).empty();
    const bool is_text = id != kUnknown && !SubwordModel::is_byte(token) && !is_tag;
    if (!is_text || token.starts_with(kWordMark)) end_word();
    if (!is_text)
      out.push_back(id);
    else
      word += token;
  }
  end_word();
}

}  // namespace onmt
