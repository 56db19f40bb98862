#pragma once

#include <algorithm>

#include "apps/library/call.h"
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
    refuse_idle_options(chosen, given);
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
