#include "onmt/models/model_file.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>

#include <numeric>
#include "onmt/base/error.h"
#include "onmt/device/device.h"
#include "onmt/models/parameter_io.h"
#include "onmt/models/quantization.h"

namespace onmt {
namespace {

namespace fs = std::filesystem;

struct TypeNames {
  std::string_view flag;
  std::string_view noun;
  std::string_view program;
};

// In the order of ModelType.
constexpr std::array<TypeNames, 4> kTypes = {{{"seq2seq", "a translation model", "onmt-translate"},
                                              {"seqtagger", "a tagger", "onmt-tag"},
                                              {"lm", "a language model", "onmt-lm"},
                                              {"lisa", "a LISA model", "onmt-tag"}}};

// Recognises both of PyTorch's file formats. Our own files start with the
// length of their header, which is never as large as those magic numbers.
void refuse_unimported(const std::string& name) {
  std::error_code ignored;
  std::string start(4, '\0');
  if (fs::is_regular_file(name, ignored)) std::ifstream(name).read(start.data(), 4);
  if (start == "PK\3\4" || start == "\x80\2\x8A\n")
    throw InputError("'{0}' looks like another toolkit's model. Convert it: onmt-model import {0}",
                     name);
}

std::string locate(const std::string& name, std::string_view role) {
  std::error_code ignored;
  if (fs::exists(name, ignored) && !fs::is_directory(name, ignored)) {
    refuse_unimported(name);
    return name;
  }

  std::string usual = fmt::format("{}_{}.safetensors", name, role);
  std::string old = fmt::format("{}_{}.t7", name, role);
  if (fs::exists(usual, ignored) && fs::exists(old, ignored))
    throw InputError("'{}' could mean '{}' or '{}'. Name one of them.", name, usual, old);
  if (fs::exists(usual, ignored)) return usual;
  if (fs::exists(old, ignored)) return old;
  if (std::string whole = name + ".safetensors"; fs::is_regular_file(whole, ignored)) return whole;
  if (fs::is_directory(name, ignored))
    throw FileError(
        "The folder '{}' has no config.json, so it is no transformers model. Name a model file in "
        "it.",
        name);
  const bool may_be_on_hub =
      std::ranges::count(name, '/') == 1 && !fs::exists(fs::path(name).parent_path(), ignored);
  throw FileError(
      "There is no model '{}', nor '{}'. Name a model file, or the -save_model prefix of a "
      "training run.{}",
      name, usual, may_be_on_hub ? " For the Hugging Face hub, write hf:" + name + "." : "");
}

void upload_widened(Int8Weight from, Backend& backend, Floats to) {
  const Index rows_at_once = ceil_div(1 << 20, to.cols);
  for (Index first = 0; first < to.rows; first += rows_at_once) {
    const Floats part = to.slice(first, std::min(rows_at_once, to.rows - first));
    std::vector<std::int32_t> rows(part.rows);
    std::iota(rows.begin(), rows.end(), first);
    std::vector<float> values(part.size());
    gather_rows(from, {rows.data(), part.rows, 1}, {values.data(), part.rows, part.cols});
    upload(backend, part, values);
  }
}

}  // namespace

ArchiveWriter archive_without_weights(const Model& model, const Settings& decoding) {
  ArchiveWriter archive(kModelFormat);
  archive.set_metadata("model_type",
                       std::string(kTypes.at(int(model.architecture().model_type)).flag));
  archive.set_metadata("architecture", to_yaml(to_settings(model.architecture())));
  archive.set_metadata("parameters", std::to_string(model.parameters().weight_count()));
  archive.set_metadata("decoding", to_yaml(decoding));
  model.source_codec().store(archive, "source");
  model.target_codec().store(archive, "target");
  return archive;
}

ArchiveWriter model_archive(const Model& model, const Buffer& weights, const Settings& decoding) {
  ArchiveWriter archive = archive_without_weights(model, decoding);
  store_parameters(archive, "", model.parameters(), weights);
  return archive;
}

ModelFile::ModelFile(const std::string& name, std::string_view role)
    : archive_(locate(name, role), kInt8ModelFormat) {
  if (std::ranges::count(kTypes, archive_.metadata("model_type"), &TypeNames::flag) == 0)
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

std::unique_ptr<Model> ModelFile::declare(Backend& backend) const {
  auto model = declare_model(backend, architecture(), Codec::load(archive_, "source"),
                             Codec::load(archive_, "target"));
  for (const Parameter& p : model->parameters().parameters())
    if (is_int8() && is_quantizable(p))
      stored_int8(archive_, p);
    else
      check_parameter(archive_, p.name(), p.value());
  return model;
}

void ModelFile::check() const { declare(*open_cpu(1)); }

void ModelFile::expect_type(ModelType type) const {
  if (const ModelType own = architecture().model_type; own != type)
    throw InputError("'{}' is {}, not {}. It runs with {}.", archive_.path(),
                     kTypes.at(int(own)).noun, kTypes.at(int(type)).noun,
                     kTypes.at(int(own)).program);
}

std::unique_ptr<Model> ModelFile::load(Backend& backend, Quantization quantization) const {
  auto model = declare(backend);
  ParameterStore& store = model->parameters();
  const bool wants_int8 = is_int8() || quantization == Quantization::int8;
  if (!backend.traits().has_int8) {
    store.allocate();
    for (const Parameter& p : store.parameters())
      if (is_int8() && is_quantizable(p))
        upload_widened(stored_int8(archive_, p), backend, p.value());
      else
        load_parameter(archive_, p.name(), backend, p.value());
    return model;
  }

  struct Storage {
    Archive archive;
    std::vector<Buffer> copies;
  };
  const auto storage = std::make_shared<Storage>(Storage{archive_, {}});
  store.borrow(storage, [&](const Parameter& p) -> ParameterStore::BorrowedValues {
    if (p.rows() == 1 && !is_int8()) {
      // Read in place, a bias would keep the file's pages around it in memory.
      const std::span<const float> stored = archive_.array<float>(p.name());
      auto* copy = storage->copies.emplace_back(backend, stored.size_bytes()).data<float>();
      std::ranges::copy(stored, copy);
      archive_.release(p.name());
      return {copy};
    }
    if (!wants_int8 || !is_quantizable(p)) return {archive_.array<float>(p.name()).data()};
    if (is_int8()) return {stored_int8(archive_, p).data, DType::int8};
    auto* memory = storage->copies.emplace_back(backend, p.int8().bytes()).data<std::int8_t>();
    quantize_stored(archive_, p, 0, {memory, p.rows(), p.cols()});
    return {memory, DType::int8};
  });
  for (const Parameter& p : store.parameters())
    if ((p.kind() == Parameter::Kind::weight || p.kind() == Parameter::Kind::adapter) &&
        !p.is_int8()) {
      p.packed(backend);
      archive_.release(p.name());
    }
  return model;
}

}  // namespace onmt
