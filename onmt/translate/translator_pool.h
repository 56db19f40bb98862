#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "onmt/base/thread_pool.h"
#include "onmt/device/device.h"
#include "onmt/models/model_file.h"
#include "onmt/translate/text_job.h"
#include "onmt/translate/translator.h"

namespace onmt {

// Which models translate, and in what form.
struct EnsembleOptions {
  enum class ShortlistUse { if_stored, yes, no };

  std::vector<std::string> models;
  std::string lm_model;
  Quantization quantize = Quantization::none;
  ShortlistUse shortlist = ShortlistUse::if_stored;  // The first model's.
};

struct EnsembleFiles {
  explicit EnsembleFiles(const EnsembleOptions& options);

  std::vector<std::string> paths() const;
  // Throws if another program has written into one of them.
  void check_unchanged() const;

  EnsembleOptions options;
  std::vector<ModelFile> models;
  std::optional<ModelFile> language_model;
};

// A Translator for each GPU or CPU thread; they take sentences as they have room. CPU threads share
// the weights and never wait for each other. A lone sentence has them all instead, in each product.
class TranslatorPool {
 public:
  TranslatorPool(const EnsembleFiles& files, DeviceOptions device, const DecodingOptions& decoding);

  const TranslationModel& model() const { return *models_.front(); }
  std::string description() const { return description_; }

  Index size() const { return std::ssize(workers_); }
  Translator& worker(Index number) { return workers_[number]; }

  // Calls `on_ready` for the jobs in their order, each as soon as it can, and one at a time.
  void translate(std::span<TextJob> jobs, Index batch_size, FunctionRef<void(Index job)> on_ready);
  std::vector<std::optional<PairScore>> score(std::span<const EncodedText> sources,
                                              std::span<const EncodedText> targets,
                                              Index batch_size);

 private:
  Ensemble load(const EnsembleFiles& files, Backend& backend);

  std::vector<std::unique_ptr<Backend>> backends_;
  std::vector<std::unique_ptr<TranslationModel>> models_;
  std::vector<std::unique_ptr<LanguageModel>> language_models_;
  std::optional<Shortlist> shortlist_;
  std::deque<Translator> workers_;
  std::optional<Translator> all_threads_;
  std::unique_ptr<ThreadPool> threads_;
  std::string description_;
};

}  // namespace onmt
