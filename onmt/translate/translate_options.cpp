#include "onmt/translate/translate_options.h"

#include <algorithm>

namespace onmt {

void TextOptions::describe(OptionSet& v) {
  v.group("Terms, markup and paragraphs");
  v("glossary", glossary,
    "Lines of source, tab, target. Each source term in a sentence gets that translation.")
      .common();
  v("protect", protect, "What comes through unchanged: any of tags, placeholders and urls.")
      .common();
  v("split_sentences", split_sentences, "Translate each sentence of a line on its own.").common();
  v("src_lang", src_lang,
    "The source's language, such as de, for splitting sentences. By default, the model's.");
}

PassageOptions TextOptions::open(const ReadOptions& reading) const {
  PassageOptions options{.splits_sentences = split_sentences, .language = src_lang};
  for (const std::string& kind : protect) {
    if (kind != "tags" && kind != "placeholders" && kind != "urls")
      throw InputError("-protect takes tags, placeholders and urls, not '{}'.", kind);
    (kind == "tags"   ? options.protect.tags
     : kind == "urls" ? options.protect.urls
                      : options.protect.placeholders) = true;
  }
  if (!glossary.empty()) options.glossary = std::make_shared<Glossary>(glossary, reading);
  return options;
}

void SamplingChoice::describe(OptionSet& v) {
  v.group("Sampling, in place of search");
  v("random_sampling_topk", top_k, "Draw each word from this many likeliest ones; -1 from all.",
    between(-1, 10000))
      .alias("top_k");
  v("random_sampling_topp", top_p, "Draw from the fewest that together are this likely.",
    between(0, 1))
      .alias("top_p");
  v("random_sampling_temp", temperature, "Draw with the logits divided by this.", at_least(0))
      .alias("temperature");
  v("seed", seed, "Decides what is drawn.");
}

void describe_forms(OptionSet& v, EnsembleOptions& options) {
  using Use = EnsembleOptions::ShortlistUse;
  v.group("Speed");
  v("quantize", options.quantize, "Turn the weights into int8 as they load. It runs on the CPU.",
    Choices<Quantization>{{"none", Quantization::none}, {"int8", Quantization::int8}})
      .common();
  v("shortlist", options.shortlist,
    "Use the model's shortlist: if it has one, or else fail, or not.",
    Choices<Use>{{"auto", Use::if_stored}, {"yes", Use::yes}, {"no", Use::no}})
      .as_switch("yes", "no");
}

void TranslateOptions::describe_files(OptionSet& v) {
  const auto has_targets = [this] { return !input.tgt.empty(); };
  v.group("Input and output");
  v("model", ensemble.models,
    "A model file, or a training run's prefix for its best model. Several are an ensemble.")
      .required();
  v("src", input.src, "Lines of text, or a PO or XLIFF file; - is standard input.").required();
  v("output", output, "Where translations go; - is standard output.").common();
  v("input_format", input_format, "What -src is, if its content should not decide.",
    Choices<DocumentFormat>{{"auto", DocumentFormat::automatic},
                            {"text", DocumentFormat::text},
                            {"po", DocumentFormat::po},
                            {"xliff", DocumentFormat::xliff}});
  v("output_format", output_format, "jsonl adds scores, word confidences and word alignments.",
    Choices<OutputFormat>{{"text", OutputFormat::text}, {"jsonl", OutputFormat::jsonl}});
  v("tgt", input.tgt, "Reference translations, whose scores are logged.");
  v("score_only", score_only, "Do not translate: write each reference's log-probability.")
      .needs("-tgt", has_targets);
  v("tgt_prefix", tgt_prefix, "The lines of -tgt are what the translations must start with.")
      .alias("tgt_file_prefix")
      .needs("-tgt, without -score_only", [=, this] { return has_targets() && !score_only; });
  v("n_best", decoding.n_best, "Translations written per sentence, best first.", between(1, 10000));
  v("batch_size", input.batch_size, "Sentences that a thread or a GPU translates together.",
    between(1, 1e6));
  v("max_source_length", input.max_source_length, "Longer lines are cut, with a warning.",
    at_least(1));
  v("with_score", with_score, "Follow each translation with a tab and its score.")
      .needs("-output_format text", [this] { return output_format == OutputFormat::text; });
  v("verbose", verbose, "Log every sentence and its translations, as -tgt does.");
  v("idx_files", input.idx_files, "Each line starts with a key, which its translation keeps.");
  v("phrase_table", phrase_table,
    "Lines of source|||target, for replacing <unk>. It implies -replace_unk.");
  v("save_attention", save_attention, "Write each translation's attention to this file.");
  v("time", time, "Log the mean time per sentence.").alias("report_time");
  input.reading.describe(v);
}

void TranslateOptions::describe(OptionSet& v) {
  describe_files(v);
  text.describe(v);
  decoding.describe(v);
  v("lm_model", ensemble.lm_model,
    "Add this language model's log-probabilities to the translation model's.");
  v("lm_weight", decoding.lm_weight, "Times this.", above(0)).needs("-lm_model", [this] {
    return !ensemble.lm_model.empty();
  });
  sampling.describe(v);
  describe_forms(v, ensemble);
  device.describe(v);
}

DecodingOptions TranslateOptions::decoding_for(const ModelFile& file, const Settings& given) const {
  auto chosen = with_settings(
      with_settings(DecodingOptions{.n_best = decoding.n_best, .lm_weight = decoding.lm_weight},
                    file.decoding()),
      given);
  chosen.keeps_attention = !save_attention.empty();
  if (!phrase_table.empty())
    chosen.phrase_table =
        std::make_shared<PhraseTable>(read_phrase_table(phrase_table, input.reading));
  if (!sampling.is_on()) return chosen;

  for (const char* name : {"beam_prune", "eos_norm", "glossary", "protect"})
    if (given.contains(name))
      throw InputError("-{} belongs to search, which sampling replaces. Leave one of them out.",
                       name);
  chosen.sampling = {sampling.temperature, std::max<Index>(sampling.top_k, 0), sampling.top_p};
  chosen.eos_norm = 0;
  if (!given.contains("beam_size")) chosen.beam_size = chosen.n_best;
  return chosen;
}

}  // namespace onmt
