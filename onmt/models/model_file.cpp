#include "onmt/models/model_file.h"

#include <filesystem>

#include "onmt/device/device.h"
#include "onmt/models/parameter_io.h"

namespace onmt {
namespace {

namespace fs = std::filesystem;

std::string locate(const std::string& name, std::string_view role) {
  std::error_code ignored;
  if (fs::exists(name, ignored) && !fs::is_directory(name, ignored)) return name;

  std::string usual = fmt::format("{}_{}.safetensors", name, role);
  std::string old = fmt::format("{}_{}.t7", name, role);
  if (fs::exists(usual, ignored) && fs::exists(old, ignored))
    throw InputError("'{}' could mean '{}' or '{}'. Name one of them.", name, usual, old);
  if (fs::exists(usual, ignored)) return usual;
  if (fs::exists(old, ignored)) return old;
  throw InputError(
      "There is no model '{}', nor '{}'. Name a model file, or the -save_model prefix of a "
      "training run.",
      name, usual);
}

}  // namespace

ArchiveWriter model_archive(const TranslationModel& model, const Buffer& weights,
                            const Settings& decoding) {
  ArchiveWriter archive(kModelFormat);
  archive.set_metadata("model_type", "seq2seq");
  archive.set_metadata("architecture", to_yaml(to_settings(model.architecture())));
  archive.set_metadata("parameters", std::to_string(model.parameters().weight_count()));
  archive.set_metadata("decoding", to_yaml(decoding));
  model.source_codec().store(archive, "source");
  model.target_codec().store(archive, "target");
  store_parameters(archive, "", model.parameters(), weights);
  return archive;
}

ModelFile::ModelFile(const std::string& name, std::string_view role)
    : archive_(locate(name, role), kModelFormat) {
  if (archive_.metadata("model_type") != "seq2seq")
    throw InputError("'{}' is a {} model, which this build cannot run. Update onmt.",
                     archive_.path(), archive_.metadata("model_type"));
}

Settings ModelFile::settings(const std::string& key) const {
  return parse_yaml(archive_.metadata(key), fmt::format("{} ({})", archive_.path(), key));
}

Architecture ModelFile::architecture() const {
  // Ignoring an option of a later release would run another model than the one that was trained.
  Architecture architecture;
  OptionSet set;
  architecture.describe(set);
  const Settings stored = settings("architecture");
  for (const auto& [name, setting] : stored)
    if (set.find(name) == nullptr)
      throw InputError("'{}' uses -{}, which this build lacks. Update onmt.", archive_.path(),
                       name);
  set.apply(stored);
  return architecture;
}

void ModelFile::check() const {
  const std::unique_ptr<Backend> host = open_cpu(1);
  const TranslationModel unallocated(*host, architecture(), Codec::load(archive_, "source"),
                                     Codec::load(archive_, "target"));
  check_parameters(archive_, "", unallocated.parameters());
}

std::unique_ptr<TranslationModel> ModelFile::load(Backend& backend) const {
  auto model = std::make_unique<TranslationModel>(
      backend, architecture(), Codec::load(archive_, "source"), Codec::load(archive_, "target"));
  ParameterStore& store = model->parameters();
  check_parameters(archive_, "", store);
  if (backend.mode().is_asynchronous) {
    store.allocate();
    load_parameters(archive_, "", store, store.values());
  } else {
    store.borrow(std::make_shared<Archive>(archive_),
                 [&](const Parameter& p) { return archive_.array<float>(p.name()).data(); });
  }
  return model;
}

}  // namespace onmt
