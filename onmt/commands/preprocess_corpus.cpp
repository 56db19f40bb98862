#include "onmt/commands/preprocess_corpus.h"

#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/commands/bulk_translator.h"
#include "onmt/commands/job_progress.h"
#include "onmt/commands/pair_scorer.h"
#include "onmt/io/output_file.h"
#include "onmt/preprocess/preprocess.h"

namespace onmt {
namespace {

PipelineOptions running(const std::vector<std::string>& models,
                        const PreprocessCorpusOptions& options) {
  return {.ensemble = {.models = models},
          .device = {.gpuid = options.gpuid, .threads = options.threads}};
}

void clean(const PreprocessCorpusOptions& options, const LanguagePair& languages, PairSpool& pairs,
           PairSink keep, OutputFile& dropped) {
  constexpr float kLeastTypicalGain = 0.3F;
  const PipelineOptions scoring = running(options.clean_model, options);
  const EnsembleFiles files(scoring.ensemble);
  Pipeline pipeline(files, scoring, {});
  log::info("Scoring the pairs with '{}' on {}", files.paths()[0], pipeline.search().description());
  const std::vector<float> gains =
      source_gains(pipeline, *direction_for(pipeline, languages), pairs, scoring);
  const float typical = typical_gain(gains);
  if (typical < kLeastTypicalGain)
    throw InputError(
        "'{}' cannot tell most pairs from unrelated sentences. Check that it translates from this "
        "source language to this target language, and that the files are aligned.",
        files.paths()[0]);

  pairs.rewind();
  dropped.write("line\tscore\tsource\ttarget\n");
  SentencePair pair;
  for (std::size_t i = 0; pairs.next(pair); ++i) {
    if (const double score = gains[i] / typical; score >= options.clean_threshold)
      keep(pair);
    else
      dropped.write(fmt::format("{}\t{:.2f}\t{}\t{}\n", pair.line, score,
                                with_single_spaces(pair.text[kSource]),
                                with_single_spaces(pair.text[kTarget])));
  }
}

void back_translate(const PreprocessCorpusOptions& options, const LanguagePair& languages,
                    PairSink add) {
  PipelineOptions reverse = running(options.reverse_model, options);
  reverse.languages = {languages[kTarget], languages[kSource]};
  const std::string folder = options.save_data + ".back-translations";
  BulkTranslator translator(reverse, {}, folder);
  JobProgress progress([&] {
    Index lines = 0;
    for (const std::string& path : options.mono_tgt) lines += count_lines(path);
    return lines;
  });
  Index failed = 0;
  for_each_chunk(options.mono_tgt, options.corpus.reading, [&](const Chunk& targets) {
    const Chunk sources = translator(targets);
    for (std::size_t i = 0; i < targets.size(); ++i) {
      progress.add(1);
      if (sources[i].empty())
        ++failed;
      else
        add({.text = {sources[i], targets[i]}});
    }
  });
  if (translator.translated() + translator.reused() == 0)
    throw InputError("-mono_tgt has no text. Check the paths.");
  log::info(
      "Back-translated {} lines, and found {} more in '{}'. {} failed a check and are left out.",
      translator.translated(), translator.reused(), folder, failed);
}

}  // namespace

void PreprocessCorpusOptions::describe(OptionSet& v) {
  PreprocessOptions::describe(v);
  const auto is_text = [this] { return corpus.data_type == DataType::bitext; };
  v.group("Cleaning and back-translation");
  v("clean_model", clean_model,
    "Drop the training pairs that this model does not score as translations, and list them in "
    "X.dropped.tsv.")
      .model()
      .needs("-data_type bitext", is_text);
  v("clean_threshold", clean_threshold,
    "The lowest score that is kept. Unrelated sides score about 0, and a typical good pair 1.",
    between(-10, 1))
      .needs("-clean_model", [this] { return !clean_model.empty(); });
  v("mono_tgt", mono_tgt, "Text in the target language, to add with back-translated sources.")
      .needs("-reverse_model", [this] { return !reverse_model.empty(); });
  v("reverse_model", reverse_model,
    "A model that translates from the target language to the source language.")
      .model()
      .needs("-mono_tgt, and -data_type bitext",
             [=, this] { return !mono_tgt.empty() && is_text(); });
  v("gpuid", gpuid, "The GPUs that run those models, counting from 1; 0 is the CPU.", at_least(-1))
      .needs("-clean_model or -reverse_model",
             [this] { return !clean_model.empty() || !reverse_model.empty(); });
}

void preprocess_corpus(const PreprocessCorpusOptions& options, const Settings& given) {
  Settings own = given;
  std::erase_if(own, [known = to_settings(options),
                      plain = to_settings(PreprocessOptions(options))](const auto& entry) {
    return plain.contains(entry.first) || !known.contains(entry.first);
  });
  refuse_ineffective_options(options, own);
  // Wrong names are reported before any work is done.
  for (const std::string& path : options.mono_tgt) announce_input(path);
  for (const auto* models : {&options.clean_model, &options.reverse_model})
    for (const std::string& name : *models) ModelFile(name).expect_type(ModelType::seq2seq);

  ModelStages stages;
  std::optional<OutputFile> dropped;
  if (!options.clean_model.empty()) {
    dropped.emplace(options.save_data + ".dropped.tsv");
    stages.clean = [&](const LanguagePair& languages, PairSpool& pairs, PairSink keep) {
      clean(options, languages, pairs, keep, *dropped);
    };
  }
  if (!options.mono_tgt.empty())
    stages.back_translate = [&](const LanguagePair& languages, PairSink add) {
      back_translate(options, languages, add);
    };
  preprocess(options, given, stages);
  if (!dropped) return;
  dropped->commit();
  log::info("'{}' lists the pairs that are not translations.", dropped->path());
}

}  // namespace onmt
