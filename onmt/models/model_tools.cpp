#include "onmt/models/model_tools.h"

#include <filesystem>

#include "onmt/base/log.h"
#include "onmt/models/model_file.h"
#include "onmt/text/unicode.h"

namespace onmt {
namespace {

constexpr const char* kModelHelp = "A model file, or a training run's prefix for its best model.";

std::string section(std::string_view title, const Settings& settings) {
  std::string text = fmt::format("{}:\n", title);
  for_each_part(to_yaml(settings), '\n', [&](std::string_view line) {
    text += fmt::format("  {}\n", log::printable(line));
  });
  return text;
}

void check_alike(const ModelFile& first, const ModelFile& other) {
  const auto refuse = [&](std::string_view what) {
    throw InputError("'{}' and '{}' have different {}. Average the files of one run.",
                     first.archive().path(), other.archive().path(), what);
  };
  if (first.architecture().spelled_out() != other.architecture().spelled_out())
    refuse("architectures");
  for (const char* side : {"source", "target"})
    if (!(Codec::load(first.archive(), side) == Codec::load(other.archive(), side)))
      refuse("vocabularies");
}

void write_mean(std::span<const ModelFile> files, const std::string& name,
                const ArchiveWriter::Sink& sink) {
  constexpr std::size_t kPiece = 1 << 20;
  const std::size_t size = files[0].archive().array<float>(name).size();
  for (std::size_t first = 0; first < size; first += kPiece) {
    std::vector<double> sums(std::min(kPiece, size - first));
    for (const ModelFile& file : files) {
      const std::span<const float> values = file.archive().array<float>(name);
      if (values.size() != size)
        throw file.archive().damaged("it has arrays that are not its model's");
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += values[first + i];
      file.archive().release(name);
    }
    std::vector<float> means(sums.size());
    for (std::size_t i = 0; i < sums.size(); ++i) means[i] = float(sums[i] / double(files.size()));
    sink(std::as_bytes(std::span(means)));
  }
}

// The mean of the files' models, without what only training needs.
void save_mean(std::span<const ModelFile> files, const ModelOutput& output) {
  const std::string& path = output.output_model;
  for (const ModelFile& file : files) {
    file.check();
    check_alike(files[0], file);
    refuse_replacing({file.archive().path()}, path);
  }
  if (!output.force && std::filesystem::exists(path))
    throw InputError("'{}' exists. Name another -output_model, or add -force.", path);

  const Archive& first = files[0].archive();
  ArchiveWriter archive(kModelFormat);
  for (const auto& [key, value] : first.all_metadata())
    if (key == "model_type" || key == "architecture" || key == "parameters" || key == "decoding" ||
        key.starts_with("source.") || key.starts_with("target."))
      archive.set_metadata(key, value);
  for (const std::string& name : first.names()) {
    if (first.is_text(name))
      archive.add_text(name, std::string(first.text(name)));
    else if (!name.starts_with("training."))
      archive.add(name, kElementType<float>, first.shape(name),
                  [=](const ArchiveWriter::Sink& sink) { write_mean(files, name, sink); });
  }
  OutputFile file(path);
  archive.write(file);
  file.commit();
  log::info("Saved '{}'.", path);
}

}  // namespace

void InfoOptions::describe(OptionSet& v) {
  v.group("Input");
  v("model", model, kModelHelp).positional().required();
}

std::string model_info(const InfoOptions& options) {
  const ModelFile file(options.model);
  file.check();
  const Archive& archive = file.archive();
  Settings facts;
  for (const char* key : {"format", "version", "model_type", "parameters", "validation_metric",
                          "validation_score", "checksum"})
    if (archive.has_metadata(key)) facts[key].values = {archive.metadata(key)};
  std::string text = section("file", facts);

  for (const std::string side : {"source", "target"}) {
    const Codec codec = Codec::load(archive, side);
    Settings own = codec.tokenizer().has_rules()
                       ? to_settings(codec.tokenizer().parts().words.rules())
                       : Settings{};
    own["vocabulary"].values = {std::to_string(codec.vocabulary().size())};
    own["features"].values = {std::to_string(codec.features().size())};
    for (const char* key : {"tokenizer", "normalization"})
      own[key].values = {archive.metadata(side + "." + key)};
    text += section(side, own);
  }
  for (const char* key : {"architecture", "decoding", "recipe", "state"})
    if (archive.has_metadata(key)) text += section(key, file.settings(key));
  return text;
}

void ModelOutput::describe(OptionSet& v, std::string_view help) {
  v("output_model", output_model, help).common();
  v("force", force, "Replace that file if it exists.");
}

void AverageModelsOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("models", models, "Model files or checkpoints of one run.").positional().required();
  output.describe(v, "Where their mean goes.");
}

void average_models(const AverageModelsOptions& options) {
  if (options.models.size() < 2) throw InputError("-models needs two files or more.");
  const std::vector<ModelFile> files(options.models.begin(), options.models.end());
  save_mean(files, options.output);
}

void ReleaseOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("model", model, kModelHelp).positional().required();
  output.describe(v, "Where the result goes. By default, the file's name with _release.");
}

void release_model(const ReleaseOptions& options) {
  const ModelFile file(options.model);
  ModelOutput output = options.output;
  if (std::filesystem::path path = file.archive().path(); output.output_model.empty())
    output.output_model =
        path.replace_filename(path.stem().string() + "_release" + path.extension().string());
  save_mean({&file, 1}, output);
}

}  // namespace onmt
