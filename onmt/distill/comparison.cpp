#include "onmt/distill/comparison.h"

#include "onmt/base/stopwatch.h"
#include "onmt/metrics/corpus_scores.h"

namespace onmt {
namespace {

struct Trial {
  double megabytes = 0;
  Index beam_size = 0;
  double sentences_per_second = 0;
  Chunk translations;
  std::string language;
};

Trial run_trial(const PipelineOptions& options, const Chunk& sources) {
  constexpr double kLeastSeconds = 0.5;
  const EnsembleFiles files(options.ensemble);
  Pipeline pipeline(files, options, {});
  const JobOptions job{.direction = direction_for(pipeline, options.languages),
                       .max_source_length = options.max_source_length};
  Trial trial{.beam_size = pipeline.decoding().beam_size,
              .language = job.direction->languages[kTarget]};
  for (const std::string& path : files.paths())
    trial.megabytes += double(std::filesystem::file_size(path)) / 1e6;

  const Stopwatch stopwatch;
  for (Index done = 0; done == 0 || stopwatch.seconds() < kLeastSeconds;) {
    trial.translations = translate_lines(pipeline, job, sources, options.batch_size,
                                         [](const Translation&) { return true; });
    done += std::ssize(sources);
    trial.sentences_per_second = double(done) / stopwatch.seconds();
  }
  return trial;
}

}  // namespace

std::string compare_models(const DistillOptions& options, const std::string& student,
                           const ValidationText& text) {
  const Trial of_teacher = run_trial(options.running(options.teacher), text.sources);
  const Trial of_student = run_trial(options.running({student}), text.sources);
  const auto row = [&](std::string_view name, const Trial& trial) {
    const auto bleu = [&](const Chunk& references) {
      return references.empty() || &references == &trial.translations
                 ? "-"
                 : fmt::format("{:.2f}",
                               corpus_bleu(trial.translations, references, of_teacher.language));
    };
    return fmt::format("| {} | {:7.1f} | {:4} | {:11.0f} | {:5.1f} | {:>5} | {:>24} |\n", name,
                       trial.megabytes, trial.beam_size, trial.sentences_per_second,
                       trial.sentences_per_second / of_teacher.sentences_per_second,
                       bleu(text.references), bleu(of_teacher.translations));
  };
  return "| Model   |      MB | Beam | Sentences/s | Speed |  BLEU | BLEU against the teacher |\n"
         "|---------|---------|------|-------------|-------|-------|--------------------------|\n" +
         row("Teacher", of_teacher) + row("Student", of_student);
}

}  // namespace onmt
