// onmt-model average.
#include <algorithm>

#include "onmt/models/model_tools.h"
#include "onmt/models/parameter_io.h"
#include "onmt/models/weight_sample.h"

namespace onmt {
namespace {

// The cosine of a run's first and last weights is about 0.65. Between different seeds it is 0.
constexpr double kMinCosine = 0.5;

// Fine-tuning may have added tokens, so a vocabulary may be the start of another.
const ModelFile& with_largest_vocabularies(std::span<const ModelFile> files) {
  return *std::ranges::max_element(files, {}, &ModelFile::weight_count);
}

void check_alike(const ModelFile& largest, const ModelFile& other) {
  const auto refuse = [&](std::string_view what) {
    throw InputError(
        "'{}' and '{}' have different {}. Average the files of one run, or a model with those that "
        "were fine-tuned from it.",
        largest.archive().path(), other.archive().path(), what);
  };
  if (largest.architecture().canonical() != other.architecture().canonical())
    refuse("architectures");
  for (const char* side : {"source", "target"}) {
    const Codec own = Codec::load(largest.archive(), side);
    const Codec others = Codec::load(other.archive(), side);
    if (!own.vocabulary().starts_with(others.vocabulary()) || own.features() != others.features())
      refuse("vocabularies");
  }
}

// Every model must be linked to the first by a chain of models with similar weights.
void check_related(std::span<const ModelFile> files) {
  const std::vector<WeightSample> samples(files.begin(), files.end());
  std::vector<std::size_t> related = {0};
  for (std::size_t done = 0; done < related.size(); ++done)
    for (std::size_t i = 0; i < samples.size(); ++i)
      if (std::ranges::count(related, i) == 0 &&
          samples[related[done]].cosine(samples[i]) >= kMinCosine)
        related.push_back(i);
  for (std::size_t i = 0; i < samples.size(); ++i)
    if (std::ranges::count(related, i) == 0)
      throw InputError(
          "'{}' and '{}' are unrelated: the cosine of their weights is {:.2f}. Their mean would be "
          "a ruined model. Average the files of one run, or give these to onmt-translate as an "
          "ensemble.",
          files[0].archive().path(), files[i].archive().path(), samples[0].cosine(samples[i]));
}

// The row of a token that only some models have is the mean over those models.
void write_mean(std::span<const ModelFile> files, std::span<const double> weights,
                const std::string& name, std::size_t size, const ArchiveWriter::Sink& sink) {
  constexpr std::size_t kPiece = 1 << 20;
  for (std::size_t first = 0; first < size; first += kPiece) {
    std::vector<double> sums(std::min(kPiece, size - first));
    std::vector<double> totals(sums.size());
    for (std::size_t f = 0; f < files.size(); ++f) {
      const std::span<const float> values = files[f].archive().array<float>(name);
      for (std::size_t i = 0; i < sums.size() && first + i < values.size(); ++i) {
        sums[i] += weights[f] * values[first + i];
        totals[i] += weights[f];
      }
      files[f].archive().release(name);
    }
    std::vector<float> means(sums.size());
    for (std::size_t i = 0; i < sums.size(); ++i) means[i] = float(sums[i] / totals[i]);
    sink(std::as_bytes(std::span(means)));
  }
}

}  // namespace

void AverageModelsOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("models", models, "Files of one run, or a model and those that were fine-tuned from it.")
      .model()
      .positional()
      .required();
  v("weights", weights, "Each model's share, such as 0.7 0.3. By default, all count alike.",
    Range{.low = 0, .high = 1e12, .excludes_low = true});
  v("allow_unrelated", allow_unrelated,
    "Average models although their weights have little in common.");
  output.describe(v, "Where the averaged model goes.");
}

void average_models(const AverageModelsOptions& options) {
  if (options.models.size() < 2) throw InputError("-models needs two files or more.");
  std::vector<double> weights = options.weights;
  if (weights.empty()) weights.assign(options.models.size(), 1);
  if (weights.size() != options.models.size())
    throw InputError("-models names {} and -weights gives {}. Give one weight for each model.",
                     options.models.size(), weights.size());

  const std::vector<ModelFile> files(options.models.begin(), options.models.end());
  const ModelFile& largest = with_largest_vocabularies(files);
  for (const ModelFile& file : files) {
    refuse_int8(file.archive());
    file.check();
    check_alike(largest, file);
  }
  OutputFile output = options.output.open();
  if (!options.allow_unrelated) check_related(files);

  const Archive& base = largest.archive();
  ArchiveWriter archive =
      copy_of_model(largest, [&](const std::string& name) { return base.holds<float>(name); });
  for (const std::string& name : base.names())
    if (base.holds<float>(name) && !name.starts_with("training."))
      archive.add(name, kElementType<float>, base.shape(name),
                  [&, name](const ArchiveWriter::Sink& sink) {
                    write_mean(files, weights, name, base.array<float>(name).size(), sink);
                  });
  save_model(archive, output);
}

}  // namespace onmt
