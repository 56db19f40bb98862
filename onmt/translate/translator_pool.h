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

// Which models translate, and whether they use int8 weights and a shortlist.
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
  // Throws if another program has written into one of the files.
  void check_unchanged() const;

  EnsembleOptions options;
  std::vector<ModelFile> models;
  std::optional<ModelFile> language_model;
};

// One Translator for each GPU or CPU thread; each takes segments as its batch has room. CPU threads
// share the weights and never wait for each other. With fewer segments than threads, or a batch
// size of 1, one Translator uses all threads for each matrix product instead.
class TranslatorPool {
 public:
  TranslatorPool(const EnsembleFiles& files, const DeviceOptions& device,
                 const DecodingOptions& decoding);

  const TranslationModel& model() const { return *models_.front(); }
  std::string description() const { return description_; }

  Index size() const { return std::ssize(workers_); }
  Translator& worker(Index number) { return workers_[number]; }

  // Calls `on_ready` for each job, in order, as soon as the job is answered. Calls never overlap.
  void translate(std::span<TextJob> jobs, Index batch_size, FunctionRef<void(Index job)> on_ready);
  std::vector<std::optional<PairScore>> score(std::span<const EncodedText> sources,
                                              std::span<const EncodedText> targets,
                                              const Prompt& prompt, Index batch_size);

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
