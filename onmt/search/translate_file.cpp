#include "onmt/search/translate_file.h"

#include <filesystem>

#include "onmt/base/log.h"
#include "onmt/base/stopwatch.h"
#include "onmt/search/input_check.h"
#include "onmt/search/translation_log.h"
#include "onmt/search/translator_pool.h"

namespace onmt {
namespace {

DecodingOptions decoding_for(const TranslateOptions& options, const ModelFile& file,
                             const Settings& given) {
  auto decoding =
      with_settings(with_settings(DecodingOptions{.n_best = options.decoding.n_best,
                                                  .lm_weight = options.decoding.lm_weight},
                                  file.decoding()),
                    given);
  decoding.keeps_attention = !options.save_attention.empty();
  if (!options.phrase_table.empty())
    decoding.phrase_table = std::make_shared<PhraseTable>(
        read_phrase_table(options.phrase_table, options.input.reading));
  return decoding;
}

void refuse_clashing_files(const TranslateOptions& options, const std::string& model_path,
                           const std::string& language_model_path) {
  if (options.input.src == "-" && options.input.tgt == "-")
    throw InputError("-src and -tgt cannot both be standard input. Name a file for one of them.");
  const auto resolved = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  if (!options.save_attention.empty() &&
      resolved(options.save_attention) == resolved(options.output))
    throw InputError("-save_attention and -output are both '{}'. Name two files.", options.output);
  for (const std::string& output : {options.output, options.save_attention})
    refuse_replacing({options.input.src, options.input.tgt, options.phrase_table, model_path,
                      language_model_path},
                     output);
}

class Outputs {
 public:
  explicit Outputs(const TranslateOptions& options)
      : with_score_(options.with_score), text_(options.output) {
    if (!options.save_attention.empty()) attention_.emplace(options.save_attention);
  }

  void write(const std::string& key, const std::vector<Translation>& n_best) {
    ++lines_;
    for (const Translation& t : n_best) {
      text_.write(key.empty() || t.text.empty() ? key + t.text : key + " " + t.text);
      text_.write(with_score_ ? fmt::format("\t{:.4f}\n", t.score) : "\n");
      if (attention_ && !t.attention.empty())
        attention_->write(
            fmt::format("{} ||| {}\n", key.empty() ? std::to_string(lines_) : key, t.attention));
    }
  }

  void flush() { text_.flush(); }

  void commit() {
    if (attention_) attention_->commit();
    text_.commit();
  }

 private:
  bool with_score_;
  OutputFile text_;
  std::optional<OutputFile> attention_;
  Index lines_ = 0;
};

}  // namespace

void TranslateOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("model", model, "A model file, or a training run's prefix for its best model.").required();
  v("src", input.src, "Text to translate, a sentence a line; - is standard input.").required();
  v("output", output, "Where translations go; - is standard output.").common();
  v("tgt", input.tgt, "Reference translations, whose scores are logged.");
  v("n_best", decoding.n_best, "Translations written per sentence, best first.", at_least(1));
  v("batch_size", input.batch_size, "Sentences translated together.", between(1, 1e6));
  v("max_source_length", input.max_source_length, "Longer lines are cut, with a warning.",
    at_least(1));
  v("with_score", with_score, "Follow each translation with a tab and its score.");
  v("verbose", verbose, "Log every sentence and its translations, as -tgt does.");
  v("idx_files", input.idx_files, "Each line starts with a key, which its translation keeps.");
  v("phrase_table", phrase_table,
    "Lines of source|||target, for replacing <unk>. It implies -replace_unk.");
  v("save_attention", save_attention, "Write each translation's attention to this file.");
  v("time", time, "Log the mean time per sentence.").alias("report_time");
  input.reading.describe(v);
  decoding.describe(v);
  v("lm_model", lm_model,
    "Add this language model's log-probabilities to the translation model's.");
  v("lm_weight", decoding.lm_weight, "Times this.", above(0)).needs("-lm_model", [this] {
    return !lm_model.empty();
  });
  device.describe(v);
}

void translate_file(const TranslateOptions& options, const Settings& given) {
  refuse_idle_options(options, given);
  const ModelFile file(options.model);
  std::optional<ModelFile> language_model;
  if (!options.lm_model.empty()) language_model.emplace(options.lm_model);
  refuse_clashing_files(options, file.archive().path(),
                        language_model ? language_model->archive().path() : "");
  const DecodingOptions decoding = decoding_for(options, file, given);
  Outputs outputs(options);
  TranslatorPool translator(file, language_model, options.device, decoding,
                            options.input.batch_size);
  const Codec& source = translator.model().source_codec();
  const bool is_text = source.form().frame_size == 0;
  InputReader input(options.input, source, translator.model().target_codec());
  log::info("Loaded '{}' on {}; beam size {}", file.archive().path(), translator.description(),
            decoding.beam_size);

  const Stopwatch stopwatch;
  TranslationLog report(options.verbose || !options.input.tgt.empty());
  InputCheck check(source);
  for (InputWindow w; !(w = input.next_window()).lines.empty();) {
    for (std::size_t i = 0; i < w.lines.size() && is_text; ++i) check.add(w.lines[i], w.sources[i]);
    check.warn();
    const auto translations = translator.translate(w.sources);
    const auto gold = translator.score(std::span(w.sources).first(w.targets.size()), w.targets);
    for (std::size_t i = 0; i < w.lines.size(); ++i) {
      outputs.write(options.input.idx_files ? w.keys[i] : "", translations[i]);
      report.add_source(w.lines[i], w.sources[i]);
      if (i < gold.size() && gold[i]) report.add_gold(w.references[i], *gold[i]);
      report.add_translations(translations[i]);
    }
    outputs.flush();
  }
  outputs.commit();
  report.finish(stopwatch.seconds(), options.time);
}

}  // namespace onmt
