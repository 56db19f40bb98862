#include <algorithm>

#include "apps/library/call.h"
#include "apps/opennmt_flags.h"
#include "onmt/base/log.h"
#include "onmt/translate/input_check.h"
#include "onmt/translate/translate_options.h"

namespace onmt::library {
namespace {

// The options of one call.
struct Order {
  TranslateOptions program;
  v1::Texts terms;
  v1::Texts prefixes;
  bool with_words = true;
  Settings given;

  Order(Call& call, const v1::Options& options) {
    static constexpr auto kOfFiles = std::to_array<std::string_view>(
        {"src", "tgt", "output", "input_format", "output_format", "score_only", "tgt_prefix",
         "with_score", "verbose", "idx_files", "save_attention", "time"});
    given = call.read(options, {translate_translate_flags, kOfFiles}, [&](OptionSet& v) {
      program.describe(v);
      v("terms", terms, "A glossary, as a list of source, tab, target.");
      v("prefixes", prefixes, "For each text, how its translation starts.");
      v("with_words", with_words, "Give words, their confidences and their alignment.");
    });
    refuse_idle_options(program, given);
    if (!program.text.src_lang.empty() && !program.text.split_sentences)
      throw InputError("-src_lang has no effect without -split_sentences. Leave it out.");
    if (!terms.empty() && !given.emplace("glossary", Setting{}).second)
      throw InputError("-terms and -glossary are both given. Keep one of them.");
    check_texts(terms, "terms");
    check_texts(prefixes, "prefixes");
  }

  bool is_plain() const { return program.text.is_plain() && terms.empty(); }

  // The options that a loaded pool cannot change.
  std::map<std::string, v1::Texts> of_the_pool() const {
    std::map<std::string, v1::Texts> fixed;
    for (const auto& [name, setting] : given) fixed[name] = setting.values;
    for (const char* name :
         {"glossary", "terms", "protect", "split_sentences", "src_lang", "prefixes", "with_words",
          "batch_size", "max_source_length", "seed", "log_file", "log_level", "disable_logs"})
      fixed.erase(name);
    return fixed;
  }

  PassageOptions passage(const std::shared_ptr<const Glossary>& known) const {
    TextOptions text = program.text;
    if (known) text.glossary.clear();
    PassageOptions options = text.open(program.input.reading);
    if (known) options.glossary = known;
    if (known || terms.empty()) return options;

    std::vector<Glossary::Pair> pairs;
    for (const std::string& term : terms) {
      if (std::ranges::count(term, '\t') != 1)
        throw InputError("The term '{}' needs one tab, between its source and its target.",
                         log::printable(term));
      pairs.emplace_back(term.substr(0, term.find('\t')), term.substr(term.find('\t') + 1));
    }
    options.glossary = std::make_shared<Glossary>(pairs);
    return options;
  }
};

// A pool, and what it was made for.
struct Engine {
  Engine(const EnsembleFiles& files, const Order& order)
      : options(order.of_the_pool()),
        decoding(order.program.decoding_for(files.models[0], order.given)),
        pool(files, order.program.device, decoding),
        source(pool.model().source_codec()),
        check(source) {
    refuse_vector_input(source);
  }

  TextJob::Options job_options(const Order& order, const PassageOptions& passage) const {
    TextJob::Options job{.wants_words = order.with_words, .seed = order.program.sampling.seed};
    if (order.is_plain()) return job;
    if (decoding.sampling && (passage.glossary || !order.program.text.protect.empty()))
      throw InputError("Glossaries and -protect belong to search, which sampling replaces.");
    // A sentence's translation must have room within the length limit.
    const Index max_tokens = std::min(
        order.program.input.max_source_length,
        passage.splits_sentences ? std::max<Index>(decoding.max_sent_length / 2, 16) : INT64_MAX);
    job.passage = fitted_to(source, pool.model().target_codec(), max_tokens, passage);
    return job;
  }

  TextJob job_for(const v1::Texts& texts, std::size_t i, const Order& order,
                  const TextJob::Options& job_options) {
    std::optional<EncodedText> encoded;
    if (order.is_plain()) encoded = encode_text(texts, i, source);
    if (encoded && std::ssize(encoded->ids) > order.program.input.max_source_length)
      throw InputError(
          "texts[{}] has {} tokens. Add -split_sentences, or raise -max_source_length.", i,
          encoded->ids.size());
    TextJob job(as_line(texts[i]), source, job_options, Index(i),
                order.prefixes.empty() ? "" : order.prefixes[i], std::move(encoded));
    for (const Request& request : job.requests()) check.add(texts[i], request.source);
    return job;
  }

  v1::Translation result_of(const TextJob& job) const {
    v1::Translation result;
    for (Index rank = 0; rank < decoding.n_best; ++rank) {
      const TextTranslation found = job.translation(rank);
      result.n_best.push_back({found.text, found.score, found.log_prob, found.is_truncated});
      for (const TextTranslation::Word& word : found.words) {
        result.n_best.back().words.push_back(word.text);
        result.n_best.back().confidences.push_back(word.confidence);
        result.n_best.back().alignment.push_back(word.source);
      }
    }
    static_cast<v1::Hypothesis&>(result) = result.n_best[0];
    return result;
  }

  std::vector<v1::Translation> translate(const v1::Texts& texts, const Order& order,
                                         const PassageOptions& passage) {
    constexpr Index kBatchesPerWindow = 100;  // Bounds the memory; batches run empty at its end.
    const Index batch_size = order.program.input.batch_size;
    const TextJob::Options for_jobs = job_options(order, passage);
    std::vector<v1::Translation> results;
    while (results.size() < texts.size()) {
      std::vector<TextJob> jobs;
      for (std::size_t i = results.size();
           i < texts.size() && std::ssize(jobs) < kBatchesPerWindow * batch_size; ++i) {
        throw_if_stopped();
        jobs.push_back(job_for(texts, i, order, for_jobs));
      }
      check.warn();
      pool.translate(jobs, batch_size, [&](Index i) {
        results.push_back(result_of(jobs[i]));
        if (order.with_words) results.back().source_words = jobs[i].source_words();
      });
    }
    return results;
  }

  const std::map<std::string, v1::Texts> options;
  const DecodingOptions decoding;
  TranslatorPool pool;
  const Codec& source;
  InputCheck check;
};

}  // namespace
}  // namespace onmt::library

namespace onmt::v1 {

class Translator::State {
 public:
  State(Options options, const library::Order& order)
      : options_(std::move(options)),
        files_(order.program.ensemble),
        glossary_(order.passage(nullptr).glossary),
        engine_(std::make_unique<library::Engine>(files_, order)) {}

  std::vector<Translation> translate(library::Call& call, const Texts& texts, Options options) {
    for (const char* name : {"model", "lm_model", "quantize", "shortlist", "config"})
      if (options.contains(name))
        throw onmt::InputError("-{} cannot change between calls. Give it to the constructor.",
                               name);
    const bool has_own_glossary = options.contains("glossary") || options.contains("terms");
    if (has_own_glossary) options.insert({{"glossary", Value()}, {"terms", Value()}});
    options.insert(options_.begin(), options_.end());

    const library::Order order(call, options);
    library::check_texts(texts, "texts");
    if (!order.prefixes.empty() && order.prefixes.size() != texts.size())
      throw onmt::InputError(
          "There are {} texts and {} prefixes. Give one for each, if need be empty.", texts.size(),
          order.prefixes.size());
    const PassageOptions passage = order.passage(has_own_glossary ? nullptr : glossary_);

    const auto turn = library::take_turn(mutex_);
    files_.check_unchanged();
    if (!engine_ || engine_->options != order.of_the_pool()) {
      engine_.reset();  // There may be no room for two.
      engine_ = std::make_unique<library::Engine>(files_, order);
    }
    std::vector<Translation> results = engine_->translate(texts, order, passage);
    files_.check_unchanged();
    return results;
  }

  std::string language(const char* side) const {
    return Codec::stored_language(files_.models[0].archive(), side);
  }

 private:
  const Options options_;
  const EnsembleFiles files_;
  const std::shared_ptr<const Glossary> glossary_;
  std::timed_mutex mutex_;
  std::unique_ptr<library::Engine> engine_;
};

Translator::Translator(const Value& model, const Options& options) {
  library::guarded({}, [&](library::Call& call) {
    const Options all = library::with_model(model, options);
    state_ = std::make_shared<State>(library::with_config_read(all), library::Order(call, all));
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
