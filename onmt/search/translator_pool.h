#pragma once

#include <deque>

#include "onmt/base/thread_pool.h"
#include "onmt/device/device.h"
#include "onmt/models/model_file.h"
#include "onmt/search/translator.h"

namespace onmt {

// A Translator on each device. Sentences are dealt out in turn, and answered in the order asked.
class TranslatorPool {
 public:
  TranslatorPool(const ModelFile& file, const std::optional<ModelFile>& language_model,
                 const DeviceOptions& device, const DecodingOptions& decoding, Index batch_size);

  const TranslationModel& model() const { return *models_.front(); }
  std::string description() const;

  std::vector<std::vector<Translation>> translate(std::span<const EncodedText> sources);
  std::vector<std::optional<PairScore>> score(std::span<const EncodedText> sources,
                                              std::span<const EncodedText> targets);

 private:
  std::vector<EncodedText> hand_of(Index device, std::span<const EncodedText> texts) const;
  template <class Result, class Answer>
  std::vector<Result> deal(Index count, const Answer& answer);

  std::vector<std::unique_ptr<Backend>> backends_;
  std::vector<std::unique_ptr<TranslationModel>> models_;
  std::vector<std::unique_ptr<LanguageModel>> language_models_;
  std::deque<Translator> translators_;
  ThreadPool threads_;
};

}  // namespace onmt
