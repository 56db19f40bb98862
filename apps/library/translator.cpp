#include <algorithm>

#include "apps/library/call.h"
#include "apps/opennmt_flags.h"
#include "onmt/base/log.h"
#include "onmt/commands/translate_file.h"
#include "onmt/documents/document.h"
#include "onmt/translate/input_check.h"

namespace onmt::library {
namespace {

// The options of one call.
struct CallOptions {
  TranslateOptions program;
  v1::Texts terms;
  v1::Texts prefixes;
  bool with_words = true;
  Settings given;

  CallOptions(Call& call, const v1::Options& options) {
    static constexpr auto kProgramOnly = std::to_array<std::string_view>(
        {"src", "tgt", "output", "output_format", "score_only", "tgt_prefix", "with_score",
         "verbose", "idx_files", "save_attention", "time"});
    given = call.read(options, {translate_translate_flags, kProgramOnly}, [&](OptionSet& v) {
      program.describe(v);
      v("terms", terms, "A glossary, as a list of source, tab, target.");
      v("prefixes", prefixes, "For each text, how its translation starts.");
      v("with_words", with_words, "Give words, their confidences and their alignment.");
    });
    refuse_ineffective_options(program, given);
    if (!terms.empty() && !given.emplace("glossary", Setting{}).second)
      throw InputError("-terms and -glossary are both given. Keep one of them.");
    if (has_documents() && (!prefixes.empty() || given.contains("n_best")))
      throw InputError("-prefixes and -n_best have no effect on documents. Leave them out.");
    check_texts(terms, "terms");
    check_texts(prefixes, "prefixes");
  }

  std::string_view format() const { return document_format_names()[program.input_format]; }
  bool has_documents() const { return format() != "auto" && format() != "text"; }

  // The options whose change needs a new pipeline.
  std::map<std::string, v1::Texts> pipeline_options() const {
    std::map<std::string, v1::Texts> fixed;
    for (const auto& [name, setting] : given) fixed[name] = setting.values;
    for (const char* name : {"glossary", "terms", "protect", "split_sentences", "raw", "src_lang",
                             "tgt_lang", "prefixes", "with_words", "input_format", "batch_size",
                             "max_source_length", "seed", "log_file", "log_level", "disable_logs"})
      fixed.erase(name);
    return fixed;
  }

  // `loaded` is the constructor's glossary, if this call has none of its own.
  JobOptions job_options(const Pipeline& pipeline,
                         const std::shared_ptr<const Glossary>& loaded) const {
    JobOptions options = program.job_options(pipeline, loaded);
    options.is_raw = options.is_raw || !prefixes.empty();
    options.wants_words = with_words;
    if (loaded || terms.empty()) return options;

    std::vector<Glossary::Pair> pairs;
    for (const std::string& term : terms) {
      if (std::ranges::count(term, '\t') != 1)
        throw InputError("The term '{}' needs one tab, between its source and its target.",
                         log::printable(term));
      pairs.emplace_back(term.substr(0, term.find('\t')), term.substr(term.find('\t') + 1));
    }
    options.passage.glossary = std::make_shared<Glossary>(pairs);
    return options;
  }
};

// Each call says whether it is raw, so the pipeline must not.
PipelineOptions without_raw(PipelineOptions options) {
  options.raw = false;
  return options;
}

// A loaded pipeline, and the options that it was loaded with.
struct Engine {
  Engine(const EnsembleFiles& files, const CallOptions& chosen)
      : options(chosen.pipeline_options()),
        pipeline(files, without_raw(chosen.program), chosen.given),
        check(pipeline.source()) {
    refuse_vector_input(pipeline.source());
    const LanguagePair& languages = chosen.program.languages;
    if (!languages[kSource].empty() && !languages[kTarget].empty()) pipeline.direction(languages);
  }

  TextJob job_for(const v1::Texts& texts, std::size_t i, const CallOptions& chosen,
                  const JobOptions& job_options) {
    EncodedText encoded = encode_text(texts, i, job_options.direction->source);
    check.add(texts[i], encoded);
    return pipeline.prepare({std::string(as_line(texts[i]))}, job_options, Index(i),
                            chosen.prefixes.empty() ? "" : chosen.prefixes[i], std::move(encoded));
  }

  v1::Translation result_of(const TextJob& job) const {
    v1::Translation result;
    for (Index rank = 0; rank < pipeline.decoding().n_best; ++rank) {
      const Translation found = job.translation(rank);
      result.n_best.push_back({found.text, found.score, found.log_prob, found.is_truncated});
      result.n_best.back().failed_checks.assign(found.failed_checks.begin(),
                                                found.failed_checks.end());
      for (const Translation::Word& word : found.words) {
        result.n_best.back().words.push_back(word.text);
        result.n_best.back().confidences.push_back(word.confidence);
        result.n_best.back().alignment.push_back(word.source);
      }
    }
    static_cast<v1::Hypothesis&>(result) = result.n_best[0];
    return result;
  }

  // Prepares and translates `count` jobs, a window at a time, which bounds their memory.
  void run(std::size_t count, Index batch_size, FunctionRef<TextJob(std::size_t)> prepare,
           FunctionRef<void(const TextJob&)> take) {
    constexpr Index kBatchesPerWindow = 100;
    for (std::size_t next = 0; next < count;) {
      std::vector<TextJob> jobs;
      while (next < count && std::ssize(jobs) < kBatchesPerWindow * batch_size) {
        throw_if_stopped();
        jobs.push_back(prepare(next++));
      }
      check.warn();
      pipeline.search().translate(jobs, batch_size, [&](Index i) { take(jobs[i]); });
    }
  }

  std::vector<v1::Translation> translate(const v1::Texts& texts, const CallOptions& chosen,
                                         JobOptions job_options) {
    job_options.direction = chosen.program.direction(pipeline);
    pipeline.check(job_options.passage);
    std::vector<v1::Translation> results;
    run(
        texts.size(), chosen.program.batch_size,
        [&](std::size_t i) { return job_for(texts, i, chosen, job_options); },
        [&](const TextJob& job) {
          results.push_back(result_of(job));
          if (job_options.wants_words) results.back().source_words = job.source_words();
        });
    return results;
  }

  v1::Translation translate_document(const std::string& content, const CallOptions& chosen,
                                     JobOptions job_options) {
    Document document = document_in_memory(content, chosen.format());
    suit_document(document, chosen.program.direction(pipeline, &document), job_options);
    const EditedCopy copy = read_document(std::move(document));
    std::vector<TargetText> targets;
    FailedChecks failed;
    run(
        copy.texts().size(), chosen.program.batch_size,
        [&](std::size_t i) { return pipeline.prepare(copy.texts()[i], job_options, Index(i)); },
        [&](const TextJob& job) {
          targets.push_back(job.target());
          failed.merge(job.translation(0).failed_checks);
        });
    v1::Translation result{
        {.text = copy.result(targets), .failed_checks = {failed.begin(), failed.end()}}};
    result.n_best.push_back(result);
    return result;
  }

  const std::map<std::string, v1::Texts> options;
  Pipeline pipeline;
  InputCheck check;
};

}  // namespace
}  // namespace onmt::library

namespace onmt::v1 {

class Translator::State {
 public:
  State(Options options, const library::CallOptions& chosen)
      : options_(std::move(options)),
        files_(chosen.program.ensemble),
        engine_(std::make_unique<library::Engine>(files_, chosen)),
        glossary_(chosen.job_options(engine_->pipeline, nullptr).passage.glossary) {
    options_["model"] = chosen.program.ensemble.models;  // Later calls need not find them again.
  }

  std::vector<Translation> translate(library::Call& call, const Texts& texts, Options options) {
    for (const char* name : {"model", "lm_model", "quantize", "shortlist", "config"})
      if (options.contains(name))
        throw onmt::InputError("-{} cannot change between calls. Give it to the constructor.",
                               name);
    const bool has_own_glossary = options.contains("glossary") || options.contains("terms");
    if (has_own_glossary) options.insert({{"glossary", Value()}, {"terms", Value()}});
    options.insert(options_.begin(), options_.end());

    const library::CallOptions chosen(call, options);
    library::check_texts(texts, "texts");
    if (!chosen.prefixes.empty() && chosen.prefixes.size() != texts.size())
      throw onmt::InputError(
          "There are {} texts and {} prefixes. Give one for each, if need be empty.", texts.size(),
          chosen.prefixes.size());

    const auto lock = library::lock_unless_stopped(mutex_);
    files_.check_unchanged();
    if (!engine_ || engine_->options != chosen.pipeline_options()) {
      engine_.reset();  // Two copies of the model may not fit in memory.
      engine_ = std::make_unique<library::Engine>(files_, chosen);
    }
    const JobOptions job_options =
        chosen.job_options(engine_->pipeline, has_own_glossary ? nullptr : glossary_);
    std::vector<Translation> results;
    if (!chosen.has_documents()) results = engine_->translate(texts, chosen, job_options);
    for (std::size_t i = results.size(); i < texts.size(); ++i)
      results.push_back(engine_->translate_document(texts[i], chosen, job_options));
    files_.check_unchanged();
    return results;
  }

  std::string language(const char* side) const {
    return Codec::stored_language(files_.models[0].archive(), side);
  }

 private:
  Options options_;
  const EnsembleFiles files_;
  std::timed_mutex mutex_;
  std::unique_ptr<library::Engine> engine_;
  const std::shared_ptr<const Glossary> glossary_;
};

Translator::Translator(const Value& model, const Options& options) {
  library::guarded({}, [&](library::Call& call) {
    const Options all = library::with_model(model, options);
    state_ =
        std::make_shared<State>(library::with_config_read(all), library::CallOptions(call, all));
  });
}

std::vector<Translation> Translator::translate(const Texts& texts, const Options& options,
                                               const std::stop_token& stop) const {
  return library::guarded(
      stop, [&](library::Call& call) { return state_->translate(call, texts, options); });
}

std::string Translator::source_language() const { return state_->language("source"); }

std::string Translator::target_language() const { return state_->language("target"); }

}  // namespace onmt::v1
