#include "onmt/train/checkpoint/run_names.h"

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "onmt/base/log.h"
#include "onmt/train/checkpoint/training_state.h"

namespace onmt {

namespace fs = std::filesystem;

RunNames::RunNames(std::string prefix, const std::string& data) : prefix_(std::move(prefix)) {
  if (prefix_.ends_with('/'))
    throw InputError("-save_model needs the start of a file name, such as {}model.", prefix_);
  std::error_code ignored;
  for (const char* extension : {"safetensors", "t7"}) {
    extension_ = extension;
    if (fs::exists(checkpoint(), ignored) || fs::exists(best(), ignored)) return;
  }
  extension_ = data.ends_with(".t7") ? "t7" : "safetensors";
}

std::vector<std::pair<std::string, std::string>> RunNames::siblings(
    const std::string& start) const {
  const fs::path folder = fs::path(prefix_).parent_path();
  std::vector<std::pair<std::string, std::string>> found;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, ignored))
    if (const std::string name = entry.path().filename(); name.starts_with(start))
      found.emplace_back(name.substr(start.size()), folder / name);
  return found;
}

std::vector<RunNames::EpochFile> RunNames::epoch_files() const {
  std::vector<EpochFile> files;
  for (const auto& [rest, file] : siblings(fs::path(prefix_ + "_epoch").filename())) {
    EpochFile found{.path = file};
    const char* end = rest.data() + rest.size();
    const char* after_epoch = std::from_chars(rest.data(), end, found.epoch).ptr;
    if (after_epoch != end) std::from_chars(after_epoch + 1, end, found.score);
    // The name must match exactly, since another run's prefix may begin the same way.
    if (fs::path(epoch(found.epoch, found.score)).filename() == fs::path(file).filename())
      files.push_back(found);
  }
  std::ranges::sort(files, std::greater(), &EpochFile::epoch);
  return files;
}

std::vector<std::string> RunNames::checkpoints() const {
  std::vector<std::string> files = {checkpoint(), previous_checkpoint()};
  std::error_code ignored;
  std::erase_if(files, [&](const std::string& file) { return !fs::exists(file, ignored); });
  for (const EpochFile& file : epoch_files()) files.push_back(file.path);
  return files;
}

std::vector<std::string> RunNames::leftovers() const {
  std::vector<std::string> files;
  for (const char* role : {"_best.", "_checkpoint.", "_epoch", "_summary.", "_report."})
    for (const auto& [rest, file] : siblings("." + fs::path(prefix_ + role).filename().string()))
      if (rest.ends_with(".tmp")) files.push_back(file);
  return files;
}

void RunNames::reserve() const {
  std::vector<std::string> all = checkpoints();
  all.insert(all.end(),
             {best(), checkpoint(), previous_checkpoint(), summary(), report(), prefix_ + ".lock"});
  for (const std::string& file : all) FileGuard::add_output(file, FileGuard::Use::run_file);
}

bool RunNames::is_checkpoint(const std::string& file) const {
  std::error_code ignored;
  return std::ranges::any_of(
      checkpoints(), [&](const std::string& own) { return fs::equivalent(own, file, ignored); });
}

std::optional<ModelFile> RunNames::open_checkpoint(std::optional<Index> updates) const {
  bool has_met_damage = false;
  for (const std::string& path : checkpoints()) {
    try {
      ModelFile file(path);
      if (updates && with_settings(TrainingState{}, file.settings("state")).updates > *updates)
        continue;
      if (has_met_damage) log::warning("Falling back to '{}'.", path);
      return file;
    } catch (const DamagedFile& damage) {
      log::warning("{}", damage.what());
      has_met_damage = true;
    }
  }
  if (has_met_damage)
    throw InputError(
        "No checkpoint of '{}' is intact. Restore one, or start again with -overwrite.", prefix_);
  return std::nullopt;
}

}  // namespace onmt
