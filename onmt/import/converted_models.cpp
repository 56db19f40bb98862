#include "onmt/import/converted_models.h"

#include <filesystem>
#include <set>

#include "onmt/base/checksum.h"
#include "onmt/base/log.h"
#include "onmt/import/peft_adapter.h"
#include "onmt/import/transformers_model.h"

namespace onmt {
namespace {

namespace fs = std::filesystem;

// Raise this when a change to the importer must reach the models that are already converted.
constexpr int kConversionVersion = 1;

// One model's conversions, each in a folder that is named after the version of its files.
class Conversions {
 public:
  Conversions(const fs::path& parent, const std::string& name)
      : folder_(parent / (name + kConversionsExtension)), file_(name + ".safetensors") {}

  fs::path path(const std::string& version) const {
    return folder_ / fmt::format("{}-{}", version, kConversionVersion) / file_;
  }

  // A file that is cut short counts as absent.
  bool has(const std::string& version) const try {
    const FileGuard separate;  // So that the file may still be replaced.
    return fs::exists(path(version)) && Archive(path(version)).has_metadata("checksum");
  } catch (const InputError&) {
    return false;
  }

  void add(const std::string& version, const ImportedModel& model, const std::string& name) const {
    const FileDescriptor lock = hub::lock_in_cache(folder_ / "lock");
    if (has(version)) return;
    log::info("Converting {}. Later runs use the result.", name);
    hub::make_cache_folder(path(version).parent_path());
    try {
      OutputFile file(path(version), OutputFile::Use::archive);
      model.save(name, file);
    } catch (...) {
      std::error_code ignored;
      fs::remove(path(version).parent_path(), ignored);
      throw;
    }
  }

  void remove_all_but(const std::string& version) const {
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder_, ignored))
      if (entry.is_directory() && entry.path() != path(version).parent_path()) {
        fs::remove(entry.path() / file_, ignored);
        fs::remove(entry.path(), ignored);
      }
  }

 private:
  fs::path folder_;
  std::string file_;
};

std::string converted_from_hub(const std::string& name) {
  const FileGuard separate;  // The command neither reads nor writes the cache's files itself.
  TransformersFolder folder(name);
  const hub::Repository& repository = *folder.repository();
  const Conversions conversions(repository.folder(), fs::path(repository.id()).filename());
  // A commit may be converted already under another revision's name.
  if (repository.commit().empty()) folder.find("config.json");
  if (repository.commit().empty() || !conversions.has(repository.commit())) {
    const ImportedModel model = read_transformers(folder);
    conversions.add(repository.commit(), model, name);
  }
  return conversions.path(repository.commit());
}

// Adds the names, sizes and times of the model's files, and marks them as the command's inputs.
void add_model_files(const fs::path& folder, Checksum& stamp) {
  const std::set<std::string> extensions = {".json", ".safetensors", ".bin", ".model", ".spm"};
  std::error_code ignored;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder, ignored), {})) {
    const std::string name = file.filename();
    const bool is_ours = name.ends_with(".safetensors") && !name.starts_with("model") &&
                         !name.starts_with("adapter");
    if (is_ours || (!extensions.contains(file.extension()) && name != "merges.txt")) continue;
    FileGuard::add_input(file);
    stamp.add(fmt::format("{} {} {}\n", name, fs::file_size(file, ignored),
                          fs::last_write_time(file, ignored).time_since_epoch().count()));
  }
}

std::string converted_from_folder(const std::string& name) {
  const fs::path path = fs::canonical(name);
  Checksum stamp;
  add_model_files(path, stamp);
  TransformersFolder folder(name);
  if (folder.find(kAdapterConfig)) add_model_files(base_model_of(folder), stamp);

  const FileGuard separate;
  const std::string version = fmt::format("{:016x}", stamp.value());
  const Conversions conversions(user_cache_folder() / "onmt" / "folders" /
                                    fmt::format("{:016x}", Checksum::of(path.string())),
                                path.filename());
  if (!conversions.has(version)) {
    conversions.add(version, read_transformers(folder), fmt::format("'{}'", name));
    conversions.remove_all_but(version);
  }
  return conversions.path(version);
}

}  // namespace

std::string converted_model(const std::string& name) {
  if (name.starts_with(hub::kPrefix)) return converted_from_hub(name);
  const auto exists = [&](const std::string& ending) {
    std::error_code ignored;
    return !name.empty() && fs::exists(name + ending, ignored);
  };
  const bool is_folder = exists("/config.json") || exists(std::string("/") + kAdapterConfig);
  const bool is_run = is_folder && (exists("_best.safetensors") || exists("_best.t7"));
  return is_folder && !is_run ? converted_from_folder(name) : name;
}

void convert_named_models(const OptionSet& set) {
  for (const Option& option : set.options()) {
    if (!option.names_model) continue;
    Option::Words names = option.get();
    for (std::string& name : names) name = converted_model(name);
    if (names != option.get()) option.set(names);
  }
}

}  // namespace onmt
