#include "onmt/search/translator_pool.h"

#include "onmt/checks/fast_paths.h"

namespace onmt {

TranslatorPool::TranslatorPool(const ModelFile& file,
                               const std::optional<ModelFile>& language_model,
                               const DeviceOptions& device, const DecodingOptions& decoding,
                               Index batch_size)
    : backends_(open_devices(
          device, (file.weight_count() + (language_model ? language_model->weight_count() : 0)) *
                      Index(sizeof(float)))),
      threads_(std::ssize(backends_)) {
  for (const std::unique_ptr<Backend>& backend : backends_) {
    checks::verify_fast_paths(*backend, file.architecture());
    models_.push_back(file.load_as<TranslationModel>(*backend));
    language_models_.push_back(language_model ? language_model->load_as<LanguageModel>(*backend)
                                              : nullptr);
    translators_.emplace_back(*models_.back(), decoding, batch_size, language_models_.back().get());
  }
}

std::string TranslatorPool::description() const {
  std::string text;
  for (const std::unique_ptr<Backend>& backend : backends_)
    text += (text.empty() ? "" : " and ") + backend->description();
  return text;
}

std::vector<EncodedText> TranslatorPool::hand_of(Index device,
                                                 std::span<const EncodedText> texts) const {
  std::vector<EncodedText> hand;
  for (Index i = device; i < std::ssize(texts); i += threads_.size()) hand.push_back(texts[i]);
  return hand;
}

template <class Result, class Answer>
std::vector<Result> TranslatorPool::deal(Index count, const Answer& answer) {
  std::vector<Result> results(count);
  threads_.for_each(threads_.size(), [&](Index device) {
    Index i = device;
    for (Result& result : answer(device))
      results[std::exchange(i, i + threads_.size())] = std::move(result);
  });
  return results;
}

std::vector<std::vector<Translation>> TranslatorPool::translate(
    std::span<const EncodedText> sources) {
  return deal<std::vector<Translation>>(std::ssize(sources), [&](Index device) {
    return translators_[device].translate(hand_of(device, sources));
  });
}

std::vector<std::optional<PairScore>> TranslatorPool::score(std::span<const EncodedText> sources,
                                                            std::span<const EncodedText> targets) {
  return deal<std::optional<PairScore>>(std::ssize(sources), [&](Index device) {
    return translators_[device].score(hand_of(device, sources), hand_of(device, targets));
  });
}

}  // namespace onmt
