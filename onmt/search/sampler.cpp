#include "onmt/search/sampler.h"

#include <limits>

#include "onmt/search/token_sampling.h"

namespace onmt {

Sampler::Sampler(const LanguageModel& model, const SamplingOptions& options)
    : model_(model),
      options_(options),
      steps_{Context(model.backend(), Context::Mode::inference),
             Context(model.backend(), Context::Mode::inference)} {
  if (!model.target_codec().features().empty())
    throw InputError("A model with word features can score, but not sample. Train one without.");
}

TokenId Sampler::draw(std::span<float> logits, Random& random) const {
  logits[kPad] = logits[kBegin] = -std::numeric_limits<float>::infinity();
  const Index word = TokenSampling{.temperature = options_.temperature}(logits, random);
  return word >= 0 ? TokenId(word) : kEnd;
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

  DecoderState state = model_.target().decoder().empty_state();
  for (Index t = 0; !live.empty(); ++t) {
    Context& ctx = steps_[t % 2];
    ctx.reset();
    state.reorder(ctx, parents);
    const TargetNetwork& network = model_.target();
    const HostCopy logits(ctx.backend(),
                          network.logits(ctx, network.step(ctx, words, {}, {}, state).output));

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
