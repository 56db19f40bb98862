#include "onmt/translate/translator_pool.h"

#include <algorithm>
#include <atomic>
#include <iterator>
#include <mutex>

#include "onmt/base/caller_stop.h"
#include "onmt/base/log.h"
#include "onmt/checks/fast_paths.h"

namespace onmt {
namespace {

// Hands out the jobs' unanswered segments in order, and reports finished jobs in order.
class JobFeed final : public SegmentFeed {
 public:
  JobFeed(std::span<TextJob> jobs, FunctionRef<void(Index)> on_ready) : on_ready_(on_ready) {
    for (TextJob& job : jobs) {
      std::ranges::copy(job.unanswered(), std::back_inserter(segments_));
      job_ends_.push_back(size());
    }
    report();
  }

  Index size() const { return std::ssize(segments_); }
  void give_up() { taken_ = size(); }

  Segment* next() override {
    const Index i = taken_++;
    return i < size() ? segments_[i] : nullptr;
  }

  void answer(Segment& segment, std::vector<Translation> n_best) override {
    const std::lock_guard lock(mutex_);
    segment.translations = std::move(n_best);
    report();
  }

  bool is_cancelled(const Segment& /*segment*/) const override {
    throw_if_stopped(stop_);
    return false;
  }

 private:
  void report() {
    while (answered_ < size() && !segments_[answered_]->translations.empty()) ++answered_;
    while (reported_ < std::ssize(job_ends_) && job_ends_[reported_] <= answered_)
      on_ready_(reported_++);
  }

  const CallerStop* stop_ = CallerStop::current();
  FunctionRef<void(Index)> on_ready_;
  std::vector<Segment*> segments_;
  std::vector<Index> job_ends_;  // Where each job's segments end in segments_.
  std::atomic<Index> taken_ = 0;
  std::mutex mutex_;
  Index answered_ = 0;  // All segments before this one are answered.
  Index reported_ = 0;
};

bool uses_int8(const EnsembleFiles& files) {
  return files.options.quantize == Quantization::int8 ||
         std::ranges::any_of(files.models, &ModelFile::is_int8);
}

void check_int8_options(const EnsembleFiles& files, const DeviceOptions& device) {
  if (uses_int8(files) && !device.wants_gpu() &&
      (is_integer(device.precision) || device.precision == Precision::bf16))
    throw InputError("-precision {} does nothing for int8 weights. Leave it out.",
                     name_of(device.precision));
}

}  // namespace

EnsembleFiles::EnsembleFiles(const EnsembleOptions& options)
    : options(options), models(options.models.begin(), options.models.end()) {
  for (const ModelFile& file : models) file.expect_type(ModelType::seq2seq);
  if (!options.lm_model.empty()) language_model.emplace(options.lm_model);
  if (options.shortlist == EnsembleOptions::ShortlistUse::yes &&
      !Shortlist::is_in(models[0].archive()))
    throw InputError("'{}' has no shortlist. 'onmt-model shortlist' adds one.",
                     models[0].archive().path());
}

void EnsembleFiles::check_unchanged() const {
  for (const ModelFile& file : models) file.archive().check_unchanged();
  if (language_model) language_model->archive().check_unchanged();
}

std::vector<std::string> EnsembleFiles::paths() const {
  std::vector<std::string> list;
  list.reserve(models.size() + 1);
  for (const ModelFile& file : models) list.push_back(file.archive().path());
  if (language_model) list.push_back(language_model->archive().path());
  return list;
}

Ensemble TranslatorPool::load(const EnsembleFiles& files, Backend& backend) {
  Ensemble ensemble;
  for (const ModelFile& file : files.models) {
    checks::drop_unfit_persistent_rnn(backend, file.architecture());
    models_.push_back(file.load_as<TranslationModel>(backend, files.options.quantize));
    ensemble.models.push_back(models_.back().get());
  }
  if (files.language_model) {
    language_models_.push_back(
        files.language_model->load_as<LanguageModel>(backend, files.options.quantize));
    ensemble.language_model = language_models_.back().get();
  }
  const Archive& first = files.models[0].archive();
  // A shortlist takes a product for each sentence, which costs a GPU more than it saves.
  using enum EnsembleOptions::ShortlistUse;
  const bool wants_shortlist =
      files.options.shortlist == yes ||
      (files.options.shortlist == if_stored && backend.traits().has_cheap_launches);
  if (!shortlist_ && Shortlist::is_in(first) && wants_shortlist)
    shortlist_ = Shortlist::load(first, model().source_codec(), model().target_codec());
  if (shortlist_) ensemble.shortlist = &*shortlist_;
  return ensemble;
}

TranslatorPool::TranslatorPool(const EnsembleFiles& files, const DeviceOptions& device,
                               const DecodingOptions& decoding) {
  Index weights = files.language_model ? files.language_model->weight_count() : 0;
  for (const ModelFile& file : files.models) weights += file.weight_count();
  check_int8_options(files, device);
  backends_ = open_devices(device, weights * Index(sizeof(float)));
  for (const std::unique_ptr<Backend>& backend : backends_)
    description_ += (description_.empty() ? "" : " and ") + backend->description();

  Backend& first = *backends_[0];
  const Index threads = device.threads > 0 ? device.threads : usable_cores();
  if (!first.traits().shares_host_memory || threads == 1) {
    for (const std::unique_ptr<Backend>& backend : backends_)
      workers_.emplace_back(*backend, load(files, *backend), decoding);
  } else {
    const Ensemble shared = load(files, first);
    all_threads_.emplace(first, shared, decoding);
    while (size() < threads)
      workers_.emplace_back(*backends_.emplace_back(open_cpu(1, first.mode().precision)), shared,
                            decoding);
  }
  threads_ = std::make_unique<ThreadPool>(size());
  if (uses_int8(files) && first.traits().has_int8)
    description_ += ", in int8";
  else if (files.options.quantize == Quantization::int8)
    log::info("-quantize is not used on a GPU");
  if (shortlist_) description_ += ", with its shortlist";
}

void TranslatorPool::translate(std::span<TextJob> jobs, Index batch_size,
                               FunctionRef<void(Index job)> on_ready) {
  JobFeed feed(jobs, on_ready);
  if (all_threads_ && (batch_size == 1 || feed.size() < size()))
    return all_threads_->run(feed, batch_size);
  // In a large model, each sentence's keys and values take megabytes, so the threads share a batch.
  constexpr Index kLargeModelWeights = 300'000'000, kSmallestEfficientBatch = 11;
  if (all_threads_ && model().parameters().weight_count() > kLargeModelWeights)
    batch_size = std::min(batch_size, std::max(batch_size / (size() + 1), kSmallestEfficientBatch));
  const Index share = std::clamp<Index>(ceil_div(feed.size(), size()), 1, batch_size);
  threads_->for_each(size(), [&](Index worker) {
    try {
      workers_[worker].run(feed, share);
    } catch (...) {
      feed.give_up();
      throw;
    }
  });
}

std::vector<std::optional<PairScore>> TranslatorPool::score(std::span<const EncodedText> sources,
                                                            std::span<const EncodedText> targets,
                                                            const Prompt& prompt,
                                                            Index batch_size) {
  std::vector<std::optional<PairScore>> scores(sources.size());
  threads_->for_each(size(), [&](Index worker) {
    const Index first = std::ssize(sources) * worker / size();
    const Index count = std::ssize(sources) * (worker + 1) / size() - first;
    std::ranges::copy(workers_[worker].score(sources.subspan(first, count),
                                             targets.subspan(first, count), prompt, batch_size),
                      scores.begin() + first);
  });
  return scores;
}

}  // namespace onmt
