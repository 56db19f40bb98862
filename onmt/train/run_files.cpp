#include "onmt/train/run_files.h"

#include <charconv>
#include <filesystem>

#include "onmt/base/log.h"

namespace onmt {
namespace {

namespace fs = std::filesystem;

void save(const ArchiveWriter& archive, const std::string& path, std::string_view what) {
  log::info("Saving {} to '{}'...", what, path);
  OutputFile file(path);
  archive.write(file);
  file.commit();
}

// Gives `existing` a second name, replacing any file of that name. False where there are no links.
bool link_as(const std::string& existing, const std::string& name) {
  const std::string temporary = name + ".link";
  std::error_code error;
  fs::remove(temporary, error);
  fs::create_hard_link(existing, temporary, error);
  if (!error) fs::rename(temporary, name, error);
  return !error;
}

}  // namespace

RunFiles::RunFiles(const TrainOptions& options, std::string data_fingerprint)
    : prefix_(options.save_model),
      data_fingerprint_(std::move(data_fingerprint)),
      validation_(options.recipe.validation) {
  if (prefix_.ends_with('/'))
    throw InputError("-save_model needs the start of a file name, such as {}model.", prefix_);
  const bool carries_on = options.continues && owns(options.train_from);
  // Old scripts look for *.t7. Content tells a file's type, so the name is free.
  extension_ =
      (carries_on ? options.train_from : options.data).ends_with(".t7") ? "t7" : "safetensors";
  const OutputFile probe(checkpoint_path());
  if (carries_on)
    best_score_ = read_best_score();
  else
    refuse_to_replace(options);
}

bool RunFiles::owns(const std::string& file) const {
  const std::string name = fs::weakly_canonical(fs::absolute(file));
  const std::string start = fs::weakly_canonical(fs::absolute(prefix_ + "_"));
  return name.starts_with(start + "checkpoint.") || name.starts_with(start + "epoch");
}

void RunFiles::refuse_to_replace(const TrainOptions& options) const {
  for (const std::string& file : {checkpoint_path(), best_path()})
    if (fs::exists(file) && !options.overwrite)
      throw InputError(
          "'{0}' is from an earlier run. Choose another -save_model, carry that run on with "
          "'-train_from {1} -continue', or replace it with -overwrite.",
          file, prefix_);
}

std::string RunFiles::path(std::string_view role) const {
  return fmt::format("{}_{}.{}", prefix_, role, extension_);
}

std::optional<double> RunFiles::read_best_score() const {
  if (!fs::exists(best_path())) return std::nullopt;
  try {
    const Archive best(best_path(), kModelFormat);
    if (best.metadata("validation_metric") != validation_.metric_name() ||
        best.metadata("data") != data_fingerprint_) {
      log::warning(
          "'{}' was chosen on other data or by another metric. The next validation will replace "
          "it.",
          best_path());
      return std::nullopt;
    }
    const std::string& text = best.metadata("validation_score");
    double score = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), score).ec == std::errc())
      return score;
  } catch (const InputError& error) {
    log::warning("{} The next validation will replace it.", error.what());
  }
  return std::nullopt;
}

void RunFiles::save_if_best(ArchiveWriter model, double score) {
  if (best_score_ && validation_.gain(score, *best_score_) <= 0) return;
  model.set_metadata("validation_metric", std::string(validation_.metric_name()));
  model.set_metadata("validation_score", fmt::format("{}", score));
  model.set_metadata("data", data_fingerprint_);
  save(model, best_path(), "the best model");
  best_score_ = score;
}

void RunFiles::save_checkpoint(const ArchiveWriter& checkpoint) const {
  save(checkpoint, checkpoint_path(), "checkpoint");
}

void RunFiles::save_epoch(const ArchiveWriter& checkpoint, Index epoch, double score) const {
  const std::string name = path(fmt::format("epoch{}_{:.2f}", epoch, score));
  save(checkpoint, name, "checkpoint");
  if (!link_as(name, checkpoint_path())) save_checkpoint(checkpoint);
}

}  // namespace onmt
