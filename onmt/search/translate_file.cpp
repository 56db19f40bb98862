#include "onmt/search/translate_file.h"

#include <filesystem>

#include "onmt/base/log.h"
#include "onmt/base/output_file.h"
#include "onmt/base/stopwatch.h"
#include "onmt/models/model_file.h"
#include "onmt/search/translation_log.h"
#include "onmt/search/translator_pool.h"
#include "onmt/text/line_reader.h"

namespace onmt {
namespace {

// Lines are sorted by length within a window. This many batches leave little to gain.
constexpr Index kBatchesPerWindow = 100;

struct Window {
  std::vector<std::string> lines;
  std::vector<std::string> references;
  std::vector<EncodedText> sources;
  std::vector<EncodedText> targets;
};

// The source and, with -tgt, its references.
class Input {
 public:
  explicit Input(const TranslateOptions& options) : options_(options), source_(options.src) {
    if (!options.tgt.empty()) reference_.emplace(options.tgt);
  }

  // Empty at the end. From a pipe it takes what has arrived, so that a dialogue is possible.
  Window next_window(const TranslationModel& model) {
    Window window;
    for (std::string line; std::ssize(window.lines) < kBatchesPerWindow * options_.batch_size &&
                           (window.lines.empty() || source_.is_ready()) && next_source(line);) {
      window.sources.push_back(cropped(model.source_codec().encode(line), source_));
      window.lines.push_back(line);
      if (!reference_) continue;
      if (!reference_->next(line)) refuse_line_counts();
      window.targets.push_back(cropped(model.target_codec().encode(line), *reference_));
      window.references.push_back(line);
    }
    return window;
  }

 private:
  bool next_source(std::string& line) {
    if (source_.next(line)) return true;
    while (reference_ && reference_->next(line))
      if (!line.empty()) refuse_line_counts();
    return false;
  }

  EncodedText cropped(EncodedText text, const LineReader& reader) const {
    if (std::ssize(text.ids) <= options_.max_source_length) return text;
    log::warning(
        "{}:{} has {} tokens, and only the first {} are read. Split it into sentences, or raise "
        "-max_source_length.",
        reader.name(), reader.line_number(), text.ids.size(), options_.max_source_length);
    text.ids.resize(options_.max_source_length);
    return text;
  }

  [[noreturn]] void refuse_line_counts() {
    for (std::string line; source_.next(line) || reference_->next(line);) {
    }
    throw InputError(
        "{} has {} lines and {} has {}. -tgt needs one reference for each source line.",
        source_.name(), source_.line_number(), reference_->name(), reference_->line_number());
  }

  const TranslateOptions& options_;
  LineReader source_;
  std::optional<LineReader> reference_;
};

void refuse_clashing_files(const TranslateOptions& options, const std::string& model_path) {
  if (options.src == "-" && options.tgt == "-")
    throw InputError("-src and -tgt cannot both be standard input. Name a file for one of them.");
  std::error_code ignored;
  for (const std::string& input : {options.src, options.tgt, model_path})
    if (std::filesystem::is_regular_file(input, ignored) &&
        std::filesystem::equivalent(input, options.output, ignored))
      throw InputError("-output would replace '{}', which is an input. Name another file.", input);
}

void write(OutputFile& output, const std::vector<Translation>& n_best, bool with_score) {
  for (const Translation& translation : n_best) {
    output.write(translation.text);
    output.write(with_score ? fmt::format("\t{:.4f}\n", translation.score) : "\n");
  }
}

}  // namespace

void TranslateOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("model", model, "A model file, or a training run's prefix for its best model.").required();
  v("src", src, "Text to translate, a sentence a line; - is standard input.").required();
  v("output", output, "Where translations go; - is standard output.").common();
  v("tgt", tgt, "Reference translations, whose scores are logged.");
  v("n_best", decoding.n_best, "Translations written per sentence, best first.", at_least(1));
  v("batch_size", batch_size, "Sentences translated together.", between(1, 1e6));
  v("max_source_length", max_source_length, "Longer lines are cut, with a warning.", at_least(1));
  v("with_score", with_score, "Follow each translation with a tab and its score.");
  v("verbose", verbose, "Log every sentence and its translations, as -tgt does.");
  decoding.describe(v);
  device.describe(v);
}

void translate_file(const TranslateOptions& options, const Settings& given) {
  refuse_idle_options(options, given);
  const ModelFile file(options.model);
  const auto decoding = with_settings(
      with_settings(DecodingOptions{.n_best = options.decoding.n_best}, file.decoding()), given);
  refuse_clashing_files(options, file.archive().path());
  OutputFile output(options.output);
  Input input(options);

  TranslatorPool translator(file, options.device, decoding, options.batch_size);
  const TranslationModel& model = translator.model();
  log::info("Loaded '{}' on {}; beam size {}", file.archive().path(), translator.description(),
            decoding.beam_size);

  const Stopwatch stopwatch;
  TranslationLog report(options.verbose || !options.tgt.empty());
  for (Window w = input.next_window(model); !w.lines.empty(); w = input.next_window(model)) {
    const auto translations = translator.translate(w.sources);
    const auto gold = translator.score(std::span(w.sources).first(w.targets.size()), w.targets);
    for (std::size_t i = 0; i < w.lines.size(); ++i) {
      write(output, translations[i], options.with_score);
      report.add_source(w.lines[i], w.sources[i]);
      if (i < gold.size() && gold[i]) report.add_gold(w.references[i], *gold[i]);
      report.add_translations(translations[i]);
    }
    output.flush();
  }
  output.commit();
  report.finish(stopwatch.seconds());
}

}  // namespace onmt
