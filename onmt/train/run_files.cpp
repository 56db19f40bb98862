#include "onmt/train/run_files.h"

#include <sys/resource.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "onmt/base/log.h"

namespace onmt {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostPendingSaves = 2;

// Gives `existing` a second name, replacing any file of that name. A copy where there are no links.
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
  OutputFile copy(name);
  copy.write(MappedFile(existing).bytes());
  copy.commit();
}

void remove_all(const std::vector<std::string>& files) {
  std::error_code ignored;
  for (const std::string& file : files) fs::remove(file, ignored);
}

}  // namespace

RunFiles::RunFiles(const RunNames& names, const TrainOptions& options, std::string data_fingerprint,
                   bool is_writer, LiveReport& report)
    : names_(names),
      data_fingerprint_(std::move(data_fingerprint)),
      validation_(options.recipe.validation),
      keep_(options.recipe.keep_checkpoint),
      are_own_(!options.overwrite) {
  const bool carries_on = options.continues && names.is_checkpoint(options.train_from);
  if (carries_on) {
    are_own_ = true;
    best_score_ = read_best_score();
  }
  if (!is_writer) return;

  lock_.emplace(names.prefix());
  const OutputFile probe(names.checkpoint());
  remove_all(names.leftovers());
  // With -auto_resume, a best model alone is from a start that was killed before its checkpoint.
  const std::vector<std::string> found = names.checkpoints();
  const bool is_taken = !found.empty() || (fs::exists(names.best()) && !options.auto_resume);
  if (is_taken && !carries_on && !options.overwrite)
    throw InputError(
        "'{}' is from an earlier run. Choose another -save_model, carry that run on with "
        "-auto_resume, or replace it with -overwrite.",
        found.empty() ? names.best() : found[0]);

  if (!options.report.html_report) return;
  report_ = &report;
  if (carries_on) report.read_earlier();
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

std::optional<double> RunFiles::read_best_score() const {
  if (!fs::exists(names_.best())) return std::nullopt;
  try {
    const Archive best(names_.best(), kModelFormat);
    const std::string& text = best.metadata("validation_score");
    double score = 0;
    if (best.metadata("validation_metric") == validation_.metric_name() &&
        best.metadata("data") == data_fingerprint_ &&
        std::from_chars(text.data(), text.data() + text.size(), score).ec == std::errc())
      return score;
    log::warning(
        "'{}' was chosen on other data or by another metric. The next validation will replace it.",
        names_.best());
  } catch (const InputError& error) {
    log::warning("{} The next validation will replace it.", error.what());
  }
  return std::nullopt;
}

bool RunFiles::would_be_best(double score) const {
  return !best_score_ || validation_.gain(score, *best_score_) > 0;
}

void RunFiles::save_if_best(ArchiveWriter model, double score) {
  if (!would_be_best(score)) return;
  model.set_metadata("validation_metric", std::string(validation_.metric_name()));
  model.set_metadata("validation_score", fmt::format("{}", score));
  model.set_metadata("data", data_fingerprint_);
  save(model, names_.best(), "the best model", &OutputFile::commit);
  best_score_ = score;
}

void RunFiles::save_checkpoint(const ArchiveWriter& checkpoint) {
  save(checkpoint, names_.checkpoint(), "checkpoint", [this](OutputFile& file) {
    keep_previous_checkpoint();
    file.commit();
  });
}

void RunFiles::save_epoch(const ArchiveWriter& checkpoint, Index epoch, double score) {
  save(checkpoint, names_.epoch(epoch, score), "checkpoint", [this](OutputFile& file) {
    file.commit();
    keep_previous_checkpoint();
    duplicate(file.path(), names_.checkpoint());
    prune();
  });
}

void RunFiles::save(const ArchiveWriter& archive, const std::string& path, std::string_view what,
                    std::function<void(OutputFile&)> commit) {
  const bool replaces_a_run = !std::exchange(are_own_, true);
  if (!is_writer()) return;
  for (; pending_.size() >= kMostPendingSaves; pending_.pop_front()) pending_.front().get();

  log::info("Saving {} to '{}'...", what, path);
  auto file = std::make_unique<OutputFile>(path);
  archive.write(*file);
  auto finish = [this, replaces_a_run, file = std::move(file), commit = std::move(commit),
                 earlier =
                     pending_.empty() ? std::shared_future<void>() : pending_.back()]() mutable {
    if (earlier.valid()) std::exchange(earlier, {}).get();
    file->sync();
    if (replaces_a_run) {
      remove_all(names_.checkpoints());
      remove_all({names_.best(), names_.summary(), names_.report()});
    }
    // First, so that a run that resumes from this file finds no gap in its curves.
    if (report_ != nullptr) report_->write();
    commit(*file);
  };
  pending_.push_back(std::async(std::launch::async, std::move(finish)).share());
}

void RunFiles::keep_previous_checkpoint() const {
  if (fs::exists(names_.checkpoint())) duplicate(names_.checkpoint(), names_.previous_checkpoint());
}

void RunFiles::prune() const {
  const std::vector<RunNames::EpochFile> files = names_.epoch_files();
  if (keep_ < 0 || files.empty()) return;
  const double best = std::ranges::max(files, [&](const auto& a, const auto& b) {
                        return validation_.gain(b.score, a.score) > 0;
                      }).score;
  // Names hold two decimals, so any that ties with the best may be it.
  for (Index i = keep_; i < std::ssize(files); ++i)
    if (files[i].score != best) remove_all({files[i].path});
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
