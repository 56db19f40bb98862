#include "onmt/train/checkpoint/run_files.h"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "onmt/base/log.h"
#include "onmt/data/recoder.h"
#include "onmt/text/fields.h"

namespace onmt {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxPendingSaves = 2;

// Hard-links `existing` as `name`, replacing any such file, or copies it if links are unsupported.
void duplicate(const std::string& existing, const std::string& name) {
  const fs::path temporary =
      fs::path(name).replace_filename("." + fs::path(name).filename().string() + ".tmp");
  std::error_code error;
  fs::remove(temporary, error);
  fs::create_hard_link(existing, temporary, error);
  if (!error) {
    fs::rename(temporary, name);
    fs::remove(temporary, error);  // Renaming leaves it if both names were one file already.
    return;
  }
  OutputFile copy(name, OutputFile::Use::run_file);
  copy.write(Mapping(existing).bytes());
  copy.commit();
}

void remove_all(const std::vector<std::string>& files) {
  std::error_code ignored;
  for (const std::string& file : files) fs::remove(file, ignored);
}

// Whether `file` is this run's model, or the parent model whose tokenizers the run has extended.
bool is_same_model(const ModelFile& file, const Start& start) {
  const Architecture a = file.architecture();
  if (a.canonical() != start.options.architecture.canonical() || file.is_int8()) return false;
  bool has_same_codecs = true;
  for (const Side side : std::span(kSides).subspan(a.has_encoder() ? 0 : 1)) {
    const Codec stored = Codec::load(file.archive(), kSideNames[side]);
    if (start.model_file && keeps_text(start.codecs[side]) &&
        !(stored.tokenizer() == start.codecs[side].tokenizer()))
      return true;
    has_same_codecs = has_same_codecs && stored == start.codecs[side];
  }
  return has_same_codecs;
}

std::string metadata_or_nothing(const Archive& archive, const std::string& key) {
  return archive.has_metadata(key) ? archive.metadata(key) : "";
}

// What an epoch file's score was measured by: its metric, and the data that validated it.
std::optional<std::pair<ValidationOptions::Metric, std::string>> score_basis_of(
    const std::string& path) try {
  const Archive file(path);
  const std::string& data = file.metadata("data");
  return std::pair(with_settings(ValidationOptions{}, parse_yaml(file.metadata("recipe"), path))
                       .validation_metric,
                   data.substr(0, data.find('+')));
} catch (const InputError&) {
  return std::nullopt;
}

// `format` is a string that every such file of onmt's contains.
void refuse_unless_ours(const std::string& path, std::string_view format) {
  if (!fs::is_regular_file(path) || fs::is_empty(path)) return;
  const Mapping file(path);
  const std::string_view text(reinterpret_cast<const char*>(file.bytes().data()),
                              file.bytes().size());
  if (text.find(format) == std::string_view::npos)
    throw InputError(
        "The run would replace '{}', which onmt did not write. Choose another -save_model.", path);
}

InputError prefix_is_taken(const std::string& file, bool can_resume) {
  return InputError(
      "'{}' is from an earlier run. Choose another -save_model, {}or replace it with -overwrite.",
      file, can_resume ? "carry that run on with -auto_resume, " : "");
}

}  // namespace

RunFiles::RunFiles(const RunNames& names, const Start& start, std::string data_fingerprint,
                   bool is_writer, LiveReport& report)
    : names_(names),
      data_fingerprint_(std::move(data_fingerprint)),
      validation_(start.options.recipe.validation),
      keep_(start.options.recipe.keep_checkpoint),
      owns_prefix_(!start.options.overwrite) {
  const TrainOptions& options = start.options;
  const bool resumes_own_run = options.continues && names.is_checkpoint(options.train_from);
  if (resumes_own_run) owns_prefix_ = true;
  if (resumes_own_run || options.auto_resume) adopt_best(start, resumes_own_run);
  if (!is_writer) return;

  lock_.emplace(names.prefix());
  const OutputFile probe(names.checkpoint(), OutputFile::Use::run_file);
  remove_all(names.leftovers());
  std::error_code ignored;
  if (start.fine_tunes() && options.overwrite &&
      (names.is_checkpoint(options.train_from) ||
       fs::equivalent(options.train_from, names.best(), ignored)))
    throw InputError(
        "-overwrite would delete '{}', which this run starts from. Choose another -save_model.",
        options.train_from);
  if (!resumes_own_run && !options.overwrite) {
    refuse_unless_ours(names.summary(), "onmt-summary");
    if (options.report.html_report) refuse_unless_ours(names.report(), "onmt-report");
    if (const auto found = names.checkpoints(); !found.empty())
      throw prefix_is_taken(found[0], /*can_resume=*/true);
    if (fs::exists(names.best()) && !options.auto_resume)
      throw prefix_is_taken(names.best(), /*can_resume=*/false);
  }

  if (!options.report.html_report) return;
  report_ = &report;
  if (resumes_own_run) report.read_earlier();
}

// The best model on disk stays until a better model is found. If there is no checkpoint, it may be
// from a run that was killed early, or whose checkpoints were deleted.
void RunFiles::adopt_best(const Start& start, bool has_checkpoint) {
  if (!fs::exists(names_.best())) return;
  std::optional<ModelFile> best;
  try {
    best.emplace(names_.best());
  } catch (const DamagedFile& damage) {
    if (!has_checkpoint) throw prefix_is_taken(names_.best(), /*can_resume=*/false);
    log::warning("{} The next validation will replace it.", damage.what());
    return;
  }
  const Archive& archive = best->archive();
  const bool is_same = is_same_model(*best, start);
  const bool has_same_data = metadata_or_nothing(archive, "data") == data_fingerprint_;
  if (!has_checkpoint && !(is_same && has_same_data))
    throw prefix_is_taken(names_.best(), /*can_resume=*/false);
  if (!has_checkpoint)
    log::warning(
        "'{}' has no checkpoint, so training starts again. That model stays until there "
        "is a better one.",
        names_.best());
  if (!is_same || !has_same_data)
    name_for_displaced_best_ = names_.displaced_best(archive.metadata("checksum"));
  if (!is_same) return;

  if (has_same_data &&
      metadata_or_nothing(archive, "validation_metric") == validation_.metric_name())
    best_score_ = number_from<double>(metadata_or_nothing(archive, "validation_score"));
  if (!best_score_) unscored_best_ = std::move(best);
}

void RunFiles::set_best_score(double score) {
  best_score_ = score;
  unscored_best_.reset();
}

void RunFiles::check_space(Index model_bytes, Index checkpoint_bytes, Index epoch_files) const {
  if (!is_writer()) return;
  std::error_code error;
  const auto free = Index(fs::space(fs::absolute(names_.best()).parent_path(), error).available);
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < rlim_t(checkpoint_bytes))
    throw Error("A checkpoint takes {} KiB, and files are limited to {} KiB. Raise 'ulimit -f'.",
                checkpoint_bytes >> 10, limit.rlim_cur >> 10);
  if (error) return;

  const Index next_save = model_bytes + checkpoint_bytes;
  const Index kept = keep_ >= 0 ? std::min(epoch_files, keep_ + 1) : epoch_files;
  const Index whole_run = model_bytes + next_save + std::max<Index>(kept, 2) * checkpoint_bytes;
  if (free < next_save)
    throw Error(
        "Saving '{}' takes {} KiB, and the disk has {} KiB free. Free some, or save elsewhere.",
        names_.prefix(), next_save >> 10, free >> 10);
  if (free < whole_run)
    log::warning(
        "The run's files will take about {} MiB, and the disk has {} MiB free. -keep_checkpoint 1 "
        "keeps fewer.",
        whole_run >> 20, free >> 20);
}

bool RunFiles::would_be_best(double score) const {
  return !best_score_ || validation_.gain(score, *best_score_) > 0;
}

void RunFiles::save_if_best(ArchiveWriter model, double score) {
  if (!would_be_best(score)) return;
  model.set_metadata("validation_metric", std::string(validation_.metric_name()));
  model.set_metadata("validation_score", fmt::format("{}", score));
  model.set_metadata("data", data_fingerprint_);
  best_score_ = score;
  if (!is_writer()) return;

  std::unique_ptr<OutputFile> file = write(model, names_.best(), "the best model");
  if (!owns_prefix_) {
    held_best_ = std::move(file);
    return;
  }
  const std::string displaced = std::exchange(name_for_displaced_best_, {});
  if (!displaced.empty())
    log::info("The model that was best on other data stays as '{}'", displaced);
  commit_later(std::move(file), [this, displaced](OutputFile& best) {
    if (!displaced.empty()) duplicate(names_.best(), displaced);
    best.commit();
  });
}

void RunFiles::save_checkpoint(const ArchiveWriter& checkpoint) {
  save_state(checkpoint, names_.checkpoint(), [this](OutputFile& file) {
    keep_previous_checkpoint();
    file.commit();
  });
}

void RunFiles::save_epoch(const ArchiveWriter& checkpoint, Index epoch, double score) {
  save_state(checkpoint, names_.epoch(epoch, score), [this](OutputFile& file) {
    file.commit();
    keep_previous_checkpoint();
    duplicate(file.path(), names_.checkpoint());
    prune();
  });
}

void RunFiles::save_state(const ArchiveWriter& checkpoint, const std::string& path, Commit commit) {
  std::unique_ptr<OutputFile> file = is_writer() ? write(checkpoint, path, "checkpoint") : nullptr;
  const bool replaces_a_run = !std::exchange(owns_prefix_, true);
  if (!is_writer()) return;
  commit_later(std::move(file), [this, replaces_a_run, best = std::move(held_best_),
                                 commit = std::move(commit)](OutputFile& state) {
    if (replaces_a_run) remove_earlier_run(best.get());
    commit(state);
  });
}

std::unique_ptr<OutputFile> RunFiles::write(const ArchiveWriter& archive, const std::string& path,
                                            std::string_view what) {
  for (; pending_.size() >= kMaxPendingSaves; pending_.pop_front()) pending_.front().get();
  log::info("Saving {} to '{}'...", what, path);
  auto file = std::make_unique<OutputFile>(path, OutputFile::Use::run_file);
  archive.write(*file);
  return file;
}

void RunFiles::commit_later(std::unique_ptr<OutputFile> file, Commit commit) {
  auto finish = [this, file = std::move(file), commit = std::move(commit),
                 earlier =
                     pending_.empty() ? std::shared_future<void>() : pending_.back()]() mutable {
    if (earlier.valid()) std::exchange(earlier, {}).get();
    file->sync();
    // The report goes first, so that a run that resumes from this file has no gap in its curves.
    if (report_ != nullptr) report_->write();
    commit(*file);
  };
  pending_.push_back(std::async(std::launch::async, std::move(finish)).share());
}

// For -overwrite, once the new run's first checkpoint is on the disk.
void RunFiles::remove_earlier_run(OutputFile* new_best) const {
  if (new_best != nullptr) new_best->sync();
  remove_all(names_.checkpoints());
  remove_all({names_.summary()});
  if (report_ == nullptr) remove_all({names_.report()});
  if (new_best != nullptr)
    new_best->commit();
  else
    remove_all({names_.best()});
}

void RunFiles::keep_previous_checkpoint() const {
  if (fs::exists(names_.checkpoint())) duplicate(names_.checkpoint(), names_.previous_checkpoint());
}

// Applies -keep_checkpoint. Scores by different metrics or on different data cannot be compared, so
// the best file for each metric and data set stays.
void RunFiles::prune() const {
  const std::vector<RunNames::EpochFile> files = names_.epoch_files();
  if (keep_ < 0 || std::ssize(files) <= keep_) return;
  using ScoreBasis = decltype(score_basis_of(""));
  std::vector<ScoreBasis> bases;
  std::map<ScoreBasis, double> best;
  for (const RunNames::EpochFile& file : files) {
    const ScoreBasis& basis = bases.emplace_back(score_basis_of(file.path));
    const ValidationOptions by = basis ? ValidationOptions{basis->first} : validation_;
    double& best_score = best.try_emplace(basis, file.score).first->second;
    if (by.gain(file.score, best_score) > 0) best_score = file.score;
  }
  // File names hold only two decimals, so every file that ties for the best score stays.
  for (Index i = keep_; i < std::ssize(files); ++i)
    if (files[i].score != best[bases[i]]) remove_all({files[i].path});
}

void RunFiles::poll() {
  while (!pending_.empty() &&
         pending_.front().wait_for(std::chrono::seconds(0)) == std::future_status::ready) {
    pending_.front().get();
    pending_.pop_front();
  }
}

void RunFiles::wait() {
  for (; !pending_.empty(); pending_.pop_front()) pending_.front().get();
}

}  // namespace onmt
