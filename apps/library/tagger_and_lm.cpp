// The library's Tagger and LanguageModel, which load and batch in the same way.
#include <algorithm>

#include "apps/library/call.h"
#include "onmt/base/unicode.h"
#include "onmt/commands/language_file.h"
#include "onmt/data/as_pair.h"
#include "onmt/models/model.h"
#include "onmt/search/tagging.h"
#include "onmt/translate/loaded_model.h"

namespace onmt::library {

struct HostOptions {
  std::string model;
  Index batch_size = 30;
  DeviceOptions device;

  void describe(OptionSet& v) {
    v("model", model, "A model file, or a training run's prefix.").required();
    v("batch_size", batch_size, "Texts taken together.", between(1, 1e6));
    device.describe(v);
  }

  static HostOptions read(Call& call, const std::filesystem::path& model,
                          const v1::Options& options) {
    HostOptions chosen;
    const Settings given =
        call.read(with_model(model, options), {}, [&](OptionSet& v) { chosen.describe(v); });
    refuse_ineffective_options(chosen, given);
    return chosen;
  }
};

// A tagger or a language model that several threads may call.
template <class Kind>
struct HostedModel {
  explicit HostedModel(const HostOptions& options)
      : batch_size(options.batch_size),
        file(options.model),
        model(file, options.device),
        ctx(model->backend(), Context::Mode::inference) {}

  // Visits the texts in order, in batches small enough that a stop is seen soon. The caller holds
  // the mutex.
  void for_each_batch(const v1::Texts& texts, const Codec& codec,
                      FunctionRef<void(std::span<const EncodedText>)> visit) {
    constexpr std::size_t kMaxTokens = 1 << 13;  // Long texts get smaller batches.
    check_texts(texts, "texts");
    for (std::size_t next = 0; next < texts.size(); throw_if_stopped()) {
      std::vector<EncodedText> batch;
      for (std::size_t longest = 0; next < texts.size() && std::ssize(batch) < batch_size &&
                                    longest * batch.size() < kMaxTokens;) {
        batch.push_back(encode_text(texts, next++, codec));
        longest = std::max(longest, batch.back().ids.size());
      }
      file.archive().check_unchanged();
      visit(batch);
      file.archive().check_unchanged();
    }
  }

  const Index batch_size;
  const ModelFile file;
  const LoadedModel<Kind> model;
  Context ctx;
  std::timed_mutex mutex;
};

}  // namespace onmt::library

namespace onmt::v1 {

struct Tagger::State : library::HostedModel<onmt::Tagger> {
  using HostedModel::HostedModel;
};

Tagger::Tagger(const std::filesystem::path& model, const Options& options) {
  library::guarded({}, [&](library::Call& call) {
    state_ = std::make_shared<State>(library::HostOptions::read(call, model, options));
    library::refuse_vector_input(state_->model->source_codec());
  });
}

std::vector<Texts> Tagger::tag(const Texts& texts, const std::stop_token& stop) const {
  return library::guarded(stop, [&](library::Call&) {
    const onmt::Tagger& model = *state_->model;
    const auto lock = library::lock_unless_stopped(state_->mutex);
    std::vector<Texts> tags;
    state_->for_each_batch(texts, model.source_codec(), [&](std::span<const EncodedText> batch) {
      for (const std::string& line : tag_texts(state_->ctx, model, batch, state_->batch_size)) {
        Texts& own = tags.emplace_back();
        for_each_part(line, ' ', [&](std::string_view one) { own.emplace_back(one); });
      }
    });
    return tags;
  });
}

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
      v("seed", sampling.seed, "The random seed for sampling.");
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
