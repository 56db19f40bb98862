#include "onmt/search/sampler.h"

#include <algorithm>
#include <cmath>

namespace onmt {

Sampler::Sampler(const LanguageModel& model, const SamplingOptions& options)
    : model_(model),
      options_(options),
      lasting_(model.backend(), Context::Mode::inference),
      steps_{Context(model.backend(), Context::Mode::inference),
             Context(model.backend(), Context::Mode::inference)} {
  if (!model.target_codec().features().empty())
    throw InputError("A model with word features can score, but not sample. Train one without.");
}

TokenId Sampler::draw(std::span<const float> logits, Random& random) const {
  const auto is_allowed = [](TokenId id) { return id != kPad && id != kBegin; };
  TokenId best = kEnd;
  for (TokenId id = 0; id < std::ssize(logits); ++id)
    if (is_allowed(id) && logits[id] > logits[best]) best = id;
  if (options_.temperature == 0) return best;

  std::vector<double> totals(logits.size());
  double total = 0;
  for (TokenId id = 0; id < std::ssize(logits); ++id)
    totals[id] = total +=
        is_allowed(id) ? std::exp((logits[id] - logits[best]) / options_.temperature) : 0;
  const auto drawn =
      std::ranges::upper_bound(totals, total * double(random.next() >> 11) * 0x1p-53);
  return drawn != totals.end() ? TokenId(drawn - totals.begin()) : best;
}

std::vector<std::vector<TokenId>> Sampler::operator()(std::span<const EncodedText> prefixes) {
  struct Text {
    Index number;
    Random random;
  };
  std::vector<Text> live;
  live.reserve(prefixes.size());
  for (Index i = 0; i < std::ssize(prefixes); ++i)
    live.push_back({i, Random(options_.seed, prefixes_done_++)});
  std::vector<TokenId> words(live.size(), kBegin);
  std::vector<std::int32_t> parents;
  std::vector<std::vector<TokenId>> written(live.size());

  lasting_.reset();
  DecoderState state = model_.start(lasting_);
  for (Index t = 0; !live.empty(); ++t) {
    Context& ctx = steps_[t % 2];
    ctx.reset();
    state.reorder(ctx, parents);
    const TargetNetwork& network = model_.target();
    const HostCopy logits(ctx.backend(),
                          network.logits(ctx, network.step(ctx, words, {}, {}, state)));

    words.clear();
    parents.clear();
    std::int32_t row = 0;
    for (Text& text : std::exchange(live, {})) {
      const std::vector<TokenId>& prefix = prefixes[text.number].ids;
      const bool is_given = t < std::ssize(prefix);
      const TokenId word =
          is_given ? prefix[t] : draw({logits.row(row), std::size_t(logits.cols)}, text.random);
      if (!is_given && word != kEnd) written[text.number].push_back(word);
      if (word != kEnd && std::ssize(written[text.number]) < options_.max_length) {
        live.push_back(text);
        words.push_back(word);
        parents.push_back(row);
      }
      ++row;
    }
  }
  return written;
}

}  // namespace onmt
