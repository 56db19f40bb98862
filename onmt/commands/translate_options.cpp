// The options of onmt-translate.
#include "onmt/commands/translate_file.h"
#include "onmt/documents/document.h"

namespace onmt {

JobOptions TranslateOptions::job_options(std::shared_ptr<const Glossary> loaded) const {
  PassageOptions passage{.splits_sentences = split_sentences, .language = src_lang};
  for (const std::string& kind : protect)
    if (!passage.protect.add(kind))
      throw InputError("-protect takes tags, placeholders and urls, not '{}'.", kind);
  if (!loaded && !glossary.empty()) loaded = std::make_shared<Glossary>(glossary, reading);
  passage.glossary = std::move(loaded);
  return {.passage = std::move(passage),
          .wants_words = output_format == OutputFormat::jsonl,
          .seed = sampling.seed,
          .max_source_length = max_source_length};
}

void TranslateOptions::describe_files(OptionSet& v) {
  const auto has_targets = [this] { return !tgt.empty(); };
  Choices<int> formats;
  for (const std::string_view name : document_format_names())
    formats.emplace_back(name, int(formats.size()));
  v.group("Input and output");
  v("model", ensemble.models,
    "A model file, or a training run's prefix for its best model. Several are an ensemble.")
      .required();
  v("src", src, "Lines of text, or a PO or XLIFF file; - is standard input.").required();
  v("output", output, "Where translations go; - is standard output.").common();
  v("input_format", input_format, "What -src is, if its content should not decide.", formats);
  v("output_format", output_format, "jsonl adds scores, word confidences and word alignments.",
    Choices<OutputFormat>{{"text", OutputFormat::text}, {"jsonl", OutputFormat::jsonl}});
  v("tgt", tgt, "Reference translations, whose scores are logged.");
  v("score_only", score_only, "Do not translate: write each reference's log-probability.")
      .needs("-tgt", has_targets);
  v("tgt_prefix", tgt_prefix, "The lines of -tgt are what the translations must start with.")
      .alias("tgt_file_prefix")
      .needs("-tgt, without -score_only", [=, this] { return has_targets() && !score_only; });
  v("n_best", decoding.n_best, "Translations written per sentence, best first.", between(1, 10000));
  v("batch_size", batch_size, "Sentences that a thread or a GPU translates together.",
    between(1, 1e6));
  v("max_source_length", max_source_length, "Longer lines are cut, with a warning.", at_least(1));
  v("with_score", with_score, "Follow each translation with a tab and its score.")
      .needs("-output_format text", [this] { return output_format == OutputFormat::text; });
  v("verbose", verbose, "Log every sentence and its translations, as -tgt does.");
  v("idx_files", idx_files, "Each line starts with a key, which its translation keeps.");
  v("phrase_table", phrase_table,
    "Lines of source|||target, for replacing <unk>. It implies -replace_unk.");
  v("save_attention", save_attention, "Write each translation's attention to this file.");
  v("time", time, "Log the mean time per sentence.").alias("report_time");
  reading.describe(v);
}

void TranslateOptions::describe(OptionSet& v) {
  describe_files(v);
  v.group("Terms, markup and paragraphs");
  v("glossary", glossary,
    "Lines of source, tab, target. Each source term in a sentence gets that translation.")
      .common();
  v("protect", protect, "What comes through unchanged: any of tags, placeholders and urls.")
      .common();
  v("split_sentences", split_sentences, "Translate each sentence of a line on its own.").common();
  v("src_lang", src_lang,
    "The source's language, such as de, for splitting sentences. By default, the model's.");
  decoding.describe(v);
  v("lm_model", ensemble.lm_model,
    "Add this language model's log-probabilities to the translation model's.");
  v("lm_weight", decoding.lm_weight, "Times this.", above(0)).needs("-lm_model", [this] {
    return !ensemble.lm_model.empty();
  });
  sampling.describe(v);
  describe_shared(v);
}

}  // namespace onmt
