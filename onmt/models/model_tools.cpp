#include "onmt/models/model_tools.h"

#include <filesystem>

#include "onmt/base/log.h"
#include "onmt/models/model_copy.h"
#include "onmt/models/parameter_io.h"
#include "onmt/models/shortlist.h"
#include "onmt/text/unicode.h"

namespace onmt {
namespace {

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

void save_mean(std::span<const ModelFile> files, const ModelOutput& output) {
  for (const ModelFile& file : files) {
    refuse_int8(file.archive());
    file.check();
    check_alike(files[0], file);
    output.check(file.archive().path());
  }
  const Archive& first = files[0].archive();
  ArchiveWriter archive =
      copy_of_model(files[0], [&](const std::string& name) { return first.holds<float>(name); });
  for (const std::string& name : first.names())
    if (first.holds<float>(name) && !name.starts_with("training."))
      archive.add(name, kElementType<float>, first.shape(name),
                  [=](const ArchiveWriter::Sink& sink) { write_mean(files, name, sink); });
  output.save(archive);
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
  for (const char* key : {"format", "version", "model_type", "parameters", "quantization",
                          "validation_metric", "validation_score", "checksum"})
    if (archive.has_metadata(key)) facts[key].values = {archive.metadata(key)};
  if (Shortlist::is_in(archive)) facts["shortlist"].values = {"true"};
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

ModelOutput ModelOutput::or_beside(std::filesystem::path input, std::string_view suffix) const {
  input.replace_filename(input.stem().string().append(suffix) + input.extension().string());
  return {output_model.empty() ? input.string() : output_model, force};
}

void ModelOutput::check(const std::string& input) const {
  refuse_replacing({input}, output_model);
  if (!force && std::filesystem::exists(output_model))
    throw InputError("'{}' exists. Name another -output_model, or add -force.", output_model);
}

void ModelOutput::save(const ArchiveWriter& archive) const {
  OutputFile file(output_model);
  archive.write(file);
  file.commit();
  log::info("Saved '{}'.", output_model);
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
  file.check();
  const ModelOutput output = options.output.or_beside(file.archive().path(), "_release");
  output.check(file.archive().path());
  output.save(copy_of_model(file, [](const std::string&) { return false; }));
}

}  // namespace onmt
