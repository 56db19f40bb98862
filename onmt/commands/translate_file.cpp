#include "onmt/commands/translate_file.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "onmt/base/log.h"
#include "onmt/base/stopwatch.h"
#include "onmt/base/unicode.h"
#include "onmt/commands/catalogue_guard.h"
#include "onmt/commands/input_reader.h"
#include "onmt/commands/job_progress.h"
#include "onmt/commands/line_outputs.h"
#include "onmt/commands/translation_log.h"
#include "onmt/documents/document.h"
#include "onmt/text/language.h"
#include "onmt/translate/input_check.h"

namespace onmt {
namespace {

template <class Options>
std::string names_of(Options options) {
  OptionSet set;
  options.describe(set);
  std::string names;
  for (const Option& option : set.options()) names += option.name + " ";
  return names;
}

// Throws if one of the options in the space-separated `names` differs from its default.
void refuse_given(const TranslateOptions& options, std::string_view names, std::string_view why) {
  Settings now = to_settings(options), usual = to_settings(TranslateOptions{});
  for_each_part(names, ' ', [&](std::string_view name) {
    if (now[std::string(name)].values != usual[std::string(name)].values)
      throw InputError("-{} has no effect {}. Leave it out.", name, why);
  });
}

class FileTranslation {
 public:
  FileTranslation(const TranslateOptions& options, const EnsembleFiles& files,
                  const Settings& given)
      : options_(options),
        pipeline_(files, options, given),
        job_options_(options.job_options(pipeline_)),
        check_(pipeline_.source()),
        log_(options.verbose || (!options.tgt.empty() && !options.tgt_prefix)) {
    const DecodingOptions& decoding = pipeline_.decoding();
    log::info("Loaded '{}' on {}; {} {}", fmt::join(files.paths(), "' and '"),
              pipeline_.search().description(), decoding.sampling ? "samples" : "beam size",
              decoding.beam_size);
    stopwatch_ = {};
  }

  void translate_lines(std::optional<LineReader> lines, LineOutputs& outputs) {
    job_options_.direction = options_.direction(pipeline_);
    check_job_options();
    JobProgress progress([this] { return count_lines(options_.src); });
    // A window has batches for all workers.
    InputReader input({options_.src, options_.tgt, options_.batch_size * pipeline_.search().size(),
                       options_.idx_files, options_.reading},
                      job_options_.direction->source, pipeline_.target(), std::move(lines));
    for (InputWindow window; !(window = input.next_window()).lines.empty();)
      translate_window(window, outputs, progress);
    outputs.commit();
    log_.finish(stopwatch_.seconds(), options_.time, options_.score_only ? "Scored" : "Translated");
  }

  void translate_in_place(Document document, OutputFile& output) {
    constexpr std::size_t kTextsInAWindow = 3000;
    suit_document(document, options_.direction(pipeline_, &document), job_options_);
    check_job_options();
    const EditedCopy copy = read_document(std::move(document));
    JobProgress progress([&] { return std::ssize(copy.texts()); });
    std::vector<TargetText> targets;
    for (std::span rest = copy.texts(); !rest.empty();
         rest = std::span(copy.texts()).subspan(targets.size())) {
      std::vector<TextJob> jobs;
      for (const SourceText& text : rest.first(std::min(rest.size(), kTextsInAWindow)))
        jobs.push_back(pipeline_.prepare(text, job_options_, texts_++));
      pipeline_.search().translate(jobs, options_.batch_size, [&](Index i) {
        log_n_best(rest[i].text, rest[i].line, jobs[i]);
        targets.push_back(jobs[i].target());
        progress.add(1);
      });
    }
    output.write(copy.result(targets));
    output.commit();
    log_.finish(stopwatch_.seconds(), options_.time, "Translated");
    if (copy.filled_entries + copy.untouched_entries > 0)
      log::info("Filled {} entries and marked them for review; left {} as they were.",
                copy.filled_entries, copy.untouched_entries);
  }

 private:
  void check_job_options() {
    if (!pipeline_.search().model().architecture().has_attention() &&
        (job_options_.wants_words || job_options_.passage.protect.tags))
      log::warning("The model has -attention none, so its word alignments are only guesses.");
    pipeline_.check(job_options_.passage);
  }

  std::vector<Translation> log_n_best(
      std::string_view text, Index line, const TextJob& job,
      FunctionRef<void()> log_reference = [] {}) {
    std::vector<Translation> n_best;
    n_best.reserve(pipeline_.decoding().n_best);
    for (Index rank = 0; rank < pipeline_.decoding().n_best; ++rank)
      n_best.push_back(job.translation(rank));
    log_.add_source(text, line, job);
    log_reference();
    log_.add_translations(n_best);
    return n_best;
  }

  void translate_window(InputWindow& w, LineOutputs& outputs, JobProgress& progress) {
    const std::size_t scored = options_.tgt_prefix ? 0 : w.targets.size();
    std::vector<EncodedText> to_score(w.sources.begin(), w.sources.begin() + Index(scored));
    for (std::size_t i = 0; i < scored; ++i)
      if (Index(std::max(w.sources[i].ids.size(), w.targets[i].ids.size())) >
          options_.max_source_length) {
        log::warning("Line {} is over -max_source_length, so its reference is not scored.",
                     texts_ + Index(i) + 1);
        to_score[i] = {};
      }
    auto gold = pipeline_.search().score(to_score, w.targets, job_options_.direction->prompt,
                                         options_.batch_size);
    gold.resize(w.lines.size());
    w.keys.resize(w.lines.size());
    const auto line = [&](Index i) { return LineOutputs::Line{w.keys[i], w.lines[i], gold[i]}; };

    const Index first_line = texts_ + 1;
    std::vector<TextJob> jobs;
    for (std::size_t i = 0; i < w.lines.size(); ++i) {
      if (w.sources[i].frames.empty()) check_.add(w.lines[i], w.sources[i]);
      jobs.push_back(pipeline_.prepare({w.lines[i]}, job_options_, texts_++,
                                       options_.tgt_prefix ? w.references[i] : "",
                                       std::move(w.sources[i])));
    }
    check_.warn();

    for (Index i = 0; options_.score_only && i < std::ssize(jobs); ++i) {
      log_.add_scored(jobs[i].segments(), gold[i]);
      outputs.write_score(line(i));
      progress.add(1);
    }
    if (options_.score_only) return;
    pipeline_.search().translate(jobs, options_.batch_size, [&](Index i) {
      outputs.write(line(i), jobs[i], log_n_best(w.lines[i], first_line + i, jobs[i], [&] {
                      if (const auto& score = gold[i]) log_.add_gold(w.references[i], *score);
                    }));
      progress.add(1);
    });
  }

  const TranslateOptions& options_;
  Pipeline pipeline_;
  JobOptions job_options_;
  InputCheck check_;
  TranslationLog log_;
  Stopwatch stopwatch_;
  Index texts_ = 0;
};

}  // namespace

JobOptions TranslateOptions::job_options(const Pipeline& pipeline,
                                         std::shared_ptr<const Glossary> loaded) const {
  PassageOptions passage{.splits_sentences = split_sentences == Splitting::yes,
                         .language = languages[kSource]};
  for (const std::string& kind : protect)
    if (!passage.protect.add(kind))
      throw InputError("-protect takes tags, placeholders and urls, not '{}'.", kind);
  if (!loaded && !glossary.empty())
    loaded = std::make_shared<Glossary>(glossary, reading, pipeline.known_languages(languages));
  passage.glossary = std::move(loaded);
  return {.passage = std::move(passage),
          .is_raw = raw || tgt_prefix || score_only,
          .keeps_lines_whole = split_sentences == Splitting::no,
          .wants_words = output_format == OutputFormat::jsonl,
          .seed = sampling.seed,
          .max_source_length = max_source_length};
}

std::shared_ptr<const Direction> TranslateOptions::direction(const Pipeline& pipeline,
                                                             const Document* document) const {
  const Directions& offered = pipeline.directions();
  if (!offered.knows_languages() && !languages[kTarget].empty() && document == nullptr)
    log::warning("The model does not store its languages, so -tgt_lang has no effect.");
  if (!offered.knows_languages() && !languages[kSource].empty() &&
      split_sentences != Splitting::yes && document == nullptr &&
      (raw || pipeline.is_raw(*pipeline.direction(languages))))
    throw InputError(
        "-src_lang has no effect without -split_sentences, since the model does not store its "
        "languages. Leave it out.");

  if (document != nullptr && languages_differ(shortest_language_code(document->target_language),
                                              shortest_language_code(languages[kTarget])))
    log::warning("The document is meant for translations into {}, but -tgt_lang is {}.",
                 document->target_language, languages[kTarget]);
  LanguagePair wanted = languages;
  if (document != nullptr && wanted[kSource].empty()) wanted[kSource] = document->source_language;
  if (document != nullptr && wanted[kTarget].empty()) wanted[kTarget] = document->target_language;
  // A model of one pair is the user's choice, so a document that disagrees only gets a warning.
  if (wanted == languages || offered.is_multilingual() || offered.find(wanted))
    return pipeline.direction(wanted);
  log::warning("The document goes from {} to {}, and the model {}. Check -model.",
               wanted[kSource].empty() ? "?" : wanted[kSource],
               wanted[kTarget].empty() ? "?" : wanted[kTarget], offered.pairs_in_words());
  return pipeline.direction(languages);
}

void TranslateOptions::describe_files(OptionSet& v) {
  const auto has_targets = [this] { return !tgt.empty(); };
  Choices<int> formats;
  for (const std::string_view name : document_format_names())
    formats.emplace_back(name, int(formats.size()));
  v.group("Input and output");
  v("model", ensemble.models,
    "A model file, a training run's prefix, a transformers folder, or hf:OWNER/NAME. Several are "
    "an ensemble.")
      .model()
      .required();
  v("src", src, "Lines of text, or a document; - is standard input.").required();
  v("output", output, "Where translations go; - is standard output.");
  v("input_format", input_format,
    "The format of -src. By default it is recognised by the file's name and content.", formats);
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
  v("max_source_length", max_source_length, "A longer sentence, in tokens, is translated in parts.",
    at_least(1));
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
  describe_languages(v);
  v.group("Terms, markup and paragraphs");
  v("glossary", glossary,
    "A TSV, CSV or TBX file. Each source term in a sentence gets that translation.");
  v("protect", protect,
    "What comes through unchanged, even with -raw: any of tags, placeholders and urls. Naming "
    "placeholders adds $1 and :name.");
  v("split_sentences", split_sentences,
    "Translate the sentences of a line separately. auto does so unless the output is raw.",
    Choices<Splitting>{
        {"auto", Splitting::unless_raw}, {"true", Splitting::yes}, {"false", Splitting::no}})
      .as_switch("true", "false");
  decoding.describe(v);
  v("lm_model", ensemble.lm_model,
    "Add this language model's log-probabilities to the translation model's.");
  v("lm_weight", decoding.lm_weight, "The weight of -lm_model's log-probabilities.", above(0))
      .needs("-lm_model", [this] { return !ensemble.lm_model.empty(); });
  sampling.describe(v);
  describe_shared(v);
}

void translate_file(TranslateOptions options, const Settings& given) {
  options.decoding.keeps_attention = !options.save_attention.empty();
  refuse_ineffective_options(options, given);
  if (options.score_only) {
    refuse_given(options,
                 "n_best with_score verbose save_attention phrase_table glossary protect "
                 "split_sentences lm_model shortlist translation_memory",
                 "with -score_only");
    refuse_given(options, names_of(DecodingOptions{}) + names_of(RandomSamplingOptions{}),
                 "with -score_only");
  }
  if (options.src == "-" && options.tgt == "-")
    throw InputError("-src and -tgt cannot both be standard input. Name a file for one of them.");
  const EnsembleFiles files(options.ensemble);

  refuse_to_lose_translations(options.output, options.src);
  std::optional<Document> document;
  if (!files.models[0].archive().has_metadata("source.frame_size"))
    document =
        open_document(options.src, document_format_names()[options.input_format], options.reading);
  if (!document || document->format == nullptr) {
    LineOutputs outputs(options);
    return FileTranslation(options, files, given)
        .translate_lines(document ? std::optional(document->lines()) : std::nullopt, outputs);
  }

  refuse_given(options,
               "tgt n_best with_score output_format idx_files save_attention " +
                   names_of(RandomSamplingOptions{}),
               "on a document, unless it is read with -input_format text");
  OutputFile output(options.output);
  FileTranslation(options, files, given).translate_in_place(std::move(*document), output);
}

}  // namespace onmt
