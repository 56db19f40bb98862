#include "apps/library/hosted_model.h"
#include "onmt/commands/language_file.h"
#include "onmt/data/as_pair.h"
#include "onmt/models/score_pairs.h"

namespace onmt::v1 {

struct LanguageModel::State : library::HostedModel<onmt::LanguageModel> {
  using HostedModel::HostedModel;
};

LanguageModel::LanguageModel(const std::filesystem::path& model, const Options& options) {
  library::guarded({}, [&](library::Call& call) {
    state_ = std::make_shared<State>(library::HostOptions::read(call, model, options));
  });
}

std::vector<Likelihood> LanguageModel::score(const Texts& texts,
                                             const std::stop_token& stop) const {
  return library::guarded(stop, [&](library::Call&) {
    const onmt::LanguageModel& model = *state_->model;
    const auto lock = library::lock_unless_stopped(state_->mutex);
    std::vector<Likelihood> scores;
    state_->for_each_batch(texts, model.target_codec(), [&](std::span<const EncodedText> batch) {
      std::vector<TokenPair> pairs;
      for (const EncodedText& text : batch) pairs.push_back(as_pair({}, text));
      for (const PairScore& found : score_pairs(state_->ctx, model, pairs))
        scores.push_back({found.log_prob, found.tokens});
    });
    return scores;
  });
}

Texts LanguageModel::sample(const Texts& texts, const Options& options,
                            const std::stop_token& stop) const {
  return library::guarded(stop, [&](library::Call& call) {
    SamplingOptions sampling;
    call.read(options, {}, [&](OptionSet& v) {
      v("max_length", sampling.max_length, "Most tokens added to a text.", between(1, 1e9));
      v("temperature", sampling.temperature, "Divides the logits.", at_least(0));
      v("seed", sampling.seed, "Decides what is drawn.");
    });
    const Codec& codec = state_->model->target_codec();
    const auto lock = library::lock_unless_stopped(state_->mutex);
    Sampler sampler(*state_->model, sampling);
    Texts continued;
    state_->for_each_batch(texts, codec, [&](std::span<const EncodedText> batch) {
      for (std::string& text : sample_continuations(sampler, batch, codec, state_->batch_size))
        continued.push_back(std::move(text));
    });
    return continued;
  });
}

}  // namespace onmt::v1
