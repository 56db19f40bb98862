// onmt-model average and release: copies of a model without what only training needs.
#include "onmt/models/model_copy.h"
#include "onmt/models/model_tools.h"
#include "onmt/models/parameter_io.h"

namespace onmt {
namespace {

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
