#include "onmt/commands/translate_file.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "onmt/base/log.h"
#include "onmt/base/stopwatch.h"
#include "onmt/base/unicode.h"
#include "onmt/commands/line_outputs.h"
#include "onmt/commands/translation_log.h"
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

// Refuses those options that were given another value than their default. Spaces part the names.
void refuse_given(const TranslateOptions& options, std::string_view names, std::string_view why) {
  Settings now = to_settings(options), usual = to_settings(TranslateOptions{});
  for_each_part(names, ' ', [&](std::string_view name) {
    if (now[std::string(name)].values != usual[std::string(name)].values)
      throw InputError("-{} has no effect {}. Leave it out.", name, why);
  });
}

void warn_of_other_language(std::string_view side, const std::string& language,
                            const Codec& codec) {
  if (languages_differ(language, codec.language()) && codec.language() != kMultipleLanguages)
    log::warning("The {} language is {}, and the model's is {}. Check -model.", side, language,
                 codec.language());
}

class FileTranslation {
 public:
  FileTranslation(const TranslateOptions& options, const EnsembleFiles& files,
                  const Settings& given)
      : options_(options),
        decoding_(options.decoding_for(files.models[0], given)),
        passage_(options.text.open(options.input.reading)),
        pool_(files, options.device, decoding_),
        source_(pool_.model().source_codec()),
        check_(source_),
        log_(options.verbose || (!options.input.tgt.empty() && !options.tgt_prefix)) {
    log::info("Loaded '{}' on {}; {} {}", fmt::join(files.paths(), "' and '"), pool_.description(),
              decoding_.sampling ? "samples" : "beam size", decoding_.beam_size);
    warn_of_other_language("source", options.text.src_lang, source_);
    stopwatch_ = {};
  }

  void translate_lines(std::optional<LineReader> lines, LineOutputs& outputs) {
    const TextJob::Options job_options = options_for_jobs(!options_.text.is_plain());
    InputOptions input_options = options_.input;
    input_options.batch_size *= pool_.size();  // A window must keep them all busy.
    if (job_options.passage) input_options.max_source_length = INT64_MAX;  // It loses nothing.
    InputReader input(input_options, source_, pool_.model().target_codec(), std::move(lines));
    for (InputWindow window; !(window = input.next_window()).lines.empty();)
      translate_window(window, job_options, outputs);
    outputs.commit();
    log_.finish(stopwatch_.seconds(), options_.time, options_.score_only ? "Scored" : "Translated");
  }

  void translate_in_place(Document document, OutputFile& output) {
    passage_.splits_sentences = true;
    passage_.protect = {.tags = true, .placeholders = true, .urls = true};
    if (passage_.language.empty()) passage_.language = document.source_language;
    warn_of_other_language("source", document.source_language, source_);
    warn_of_other_language("target", document.target_language, pool_.model().target_codec());
    const TextJob::Options job_options = options_for_jobs(true);
    const DocumentCounts counts =
        translate_document(std::move(document), output, [&](std::span<const std::string> texts) {
          std::vector<TextJob> jobs;
          for (const std::string& text : texts)
            jobs.emplace_back(text, source_, job_options, texts_++);
          std::vector<std::string> translations;
          run(jobs, [&](Index i) { translations.push_back(logged(texts[i], jobs[i])[0].text); });
          return translations;
        });
    output.commit();
    log_.finish(stopwatch_.seconds(), options_.time, "Translated");
    log::info("Filled {} entries and marked them for review; left {} as they were.",
              counts.translated, counts.kept);
  }

 private:
  TextJob::Options options_for_jobs(bool uses_passages) const {
    TextJob::Options job{
        .wants_words = options_.output_format == TranslateOptions::OutputFormat::jsonl,
        .seed = options_.sampling.seed};
    if (!pool_.model().architecture().has_attention() && (job.wants_words || passage_.protect.tags))
      log::warning("The model has -attention none, so its word alignments are mere guesses.");
    if (!uses_passages) return job;
    // A sentence's translation must have room within the length limit.
    const Index max_tokens = std::min(
        options_.input.max_source_length,
        passage_.splits_sentences ? std::max<Index>(decoding_.max_sent_length / 2, 16) : INT64_MAX);
    job.passage = fitted_to(source_, pool_.model().target_codec(), max_tokens, passage_);
    return job;
  }

  void run(std::span<TextJob> jobs, FunctionRef<void(Index)> on_ready) {
    pool_.translate(jobs, options_.input.batch_size, on_ready);
  }

  std::vector<TextTranslation> logged(
      std::string_view line, const TextJob& job, FunctionRef<void()> log_reference = [] {}) {
    std::vector<TextTranslation> n_best;
    n_best.reserve(decoding_.n_best);
    for (Index rank = 0; rank < decoding_.n_best; ++rank) n_best.push_back(job.translation(rank));
    log_.add_source(line, job.requests());
    log_reference();
    log_.add_translations(n_best);
    return n_best;
  }

  void translate_window(InputWindow& w, const TextJob::Options& job_options, LineOutputs& outputs) {
    const std::size_t scored = options_.tgt_prefix ? 0 : w.targets.size();
    for (std::size_t i = 0; i < scored; ++i)  // Only a passage's line is uncut.
      if (Index(std::max(w.sources[i].ids.size(), w.targets[i].ids.size())) >
          options_.input.max_source_length) {
        log::warning("Line {} is over -max_source_length, so its reference is not scored.",
                     texts_ + Index(i) + 1);
        w.sources[i] = {};
      }
    auto gold =
        pool_.score(std::span(w.sources).first(scored), w.targets, options_.input.batch_size);
    gold.resize(w.lines.size());
    w.keys.resize(w.lines.size());
    const auto line = [&](Index i) { return LineOutputs::Line{w.keys[i], w.lines[i], gold[i]}; };

    std::vector<TextJob> jobs;
    for (std::size_t i = 0; i < w.lines.size(); ++i) {
      jobs.emplace_back(w.lines[i], source_, job_options, texts_++,
                        options_.tgt_prefix ? w.references[i] : "", std::move(w.sources[i]));
      for (const Request& request : jobs.back().requests())
        if (request.source.frames.empty()) check_.add(w.lines[i], request.source);
    }
    check_.warn();

    for (Index i = 0; options_.score_only && i < std::ssize(jobs); ++i) {
      log_.add_scored(jobs[i].requests(), gold[i]);
      outputs.write_score(line(i));
    }
    if (options_.score_only) return;
    run(jobs, [&](Index i) {
      outputs.write(line(i), jobs[i], logged(w.lines[i], jobs[i], [&] {
                      if (const auto& score = gold[i]) log_.add_gold(w.references[i], *score);
                    }));
    });
  }

  const TranslateOptions& options_;
  DecodingOptions decoding_;
  PassageOptions passage_;
  TranslatorPool pool_;
  const Codec& source_;
  InputCheck check_;
  TranslationLog log_;
  Stopwatch stopwatch_;
  Index texts_ = 0;
};

}  // namespace

void translate_file(const TranslateOptions& options, const Settings& given) {
  refuse_idle_options(options, given);
  if (options.score_only) {
    refuse_given(options,
                 "n_best with_score verbose save_attention phrase_table glossary protect "
                 "split_sentences lm_model shortlist",
                 "with -score_only");
    refuse_given(options, names_of(DecodingOptions{}) + names_of(SamplingChoice{}),
                 "with -score_only");
  }
  if (options.input.src == "-" && options.input.tgt == "-")
    throw InputError("-src and -tgt cannot both be standard input. Name a file for one of them.");
  const EnsembleFiles files(options.ensemble);

  std::optional<Document> document;
  if (!files.models[0].archive().has_metadata("source.frame_size"))
    document = open_document(options.input.src, options.input_format, options.input.reading);
  if (!document || document->format == DocumentFormat::text) {
    if (!options.text.split_sentences)
      refuse_given(options, "src_lang", "without -split_sentences");
    LineOutputs outputs(options);
    return FileTranslation(options, files, given)
        .translate_lines(document ? std::optional(document->lines()) : std::nullopt, outputs);
  }

  refuse_given(
      options,
      "tgt n_best with_score output_format idx_files save_attention " + names_of(SamplingChoice{}),
      "on a PO or XLIFF file, unless it is read with -input_format text");
  OutputFile output(options.output);
  FileTranslation(options, files, given).translate_in_place(std::move(*document), output);
}

}  // namespace onmt
