#include "onmt/serve/served_model.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include <filesystem>

#include "onmt/base/file_descriptor.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/text/features.h"
#include "onmt/text/language.h"

namespace onmt::serve {
namespace {

// An attention map grows with the square of its text.
constexpr Index kMaxAttentionCells = 500'000;
// Tokenizing takes time and memory too, so text that can hardly fit is refused before that.
constexpr Index kMaxBytesPerToken = 16;
// Each token of a sentence's terms adds a step to its search, and memory for each hypothesis.
constexpr Index kMaxTermTokens = 256;

// Weights are memory-mapped, so `cp` over the original file would change them during a search.
FileDescriptor copy_in_memory(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.is_open())
    throw InputError("Cannot open '{}': {}. Check the path.", path, system_reason());
  FileDescriptor copy(memfd_create("model", MFD_CLOEXEC));
  for (ssize_t sent = 1; sent != 0;) {
    sent = copy.is_open() ? sendfile(copy.get(), file.get(), nullptr, 1 << 30) : -1;
    if (sent < 0 && errno != EINTR)
      throw Error("Cannot read '{}' into memory: {}.", path, system_reason());
  }
  return copy;
}

TargetsBySource targets_by_source(const ModelConfig& config, const Directions& directions) {
  TargetsBySource targets;
  if (!config.source.empty() && !config.target.empty())
    targets[config.source].insert(config.target);
  if (!directions.is_multilingual()) return targets;
  for (auto [source, own] : directions.pairs()) {
    own.erase("");
    // A model that reads any language is listed between the languages that it writes.
    for (const std::string& code : source.empty() ? own : std::set{source})
      targets[code].insert(own.begin(), own.end());
  }
  return targets;
}

// A health check: feeds one word, and cancels it after one step of search.
class HealthCheckFeed final : public SegmentFeed {
 public:
  explicit HealthCheckFeed(const Codec& source)
      : segment_{{.ids = {kUnknown},
                  .tokens = {std::string(kSpecialTokens[kUnknown])},
                  .features = std::vector(source.features().size(), kUnknown)}} {}

  Segment* next() override { return std::exchange(is_taken_, true) ? nullptr : &segment_; }
  void answer(Segment& /*segment*/, std::vector<Translation> /*n_best*/) override {}
  bool is_cancelled(const Segment& /*segment*/) const override { return true; }

 private:
  Segment segment_;
  bool is_taken_ = false;
};

}  // namespace

ServedModel::ServedModel(ModelConfig config, const std::string& path, const ServerContext& server)
    : given_config_(std::move(config)),
      config_(given_config_),
      file_name_(std::filesystem::path(path).filename()),
      server_(server) {
  const FileDescriptor copy = copy_in_memory(path);
  const std::string alias = fmt::format("/proc/self/fd/{}", copy.get());
  try {
    load(alias);
  } catch (const InputError& error) {
    throw InputError("Model {}: {}", config_.id, replaced(error.what(), alias, path));
  }
  const ServerOptions& options = server.options;
  const auto search = [this, &options](Index worker, SegmentFeed& feed) {
    pipeline_->search().worker(worker).run(feed, options.batch_size);
  };
  batcher_.emplace(Batcher::Workers{pipeline_->search().size(), search,
                                    [this](Index worker) { recover(worker); },
                                    options.batch_size * decoding().beam_size},
                   options.max_queued_tokens, server.metrics);
  log::info("Loaded '{}' as model {} on {}; beam size {}", path, config_.id,
            pipeline_->search().description(), decoding().beam_size);
}

void ServedModel::load(const std::string& path) {
  const ServerOptions& options = server_.options;
  EnsembleOptions alone = options.ensemble;
  alone.models = {path};
  pipeline_.emplace(files_.emplace(alone), options, server_.given);
  const Codec &source = pipeline_->source(), &target = pipeline_->target();
  if (source.input_form().frame_size > 0)
    throw InputError("'{}' takes vectors, and requests hold text. Use onmt-translate.", path);
  for (Index worker = 0; worker < pipeline_->search().size(); ++worker) check_health(worker);
  const auto is_one_language = [](const Codec& codec) {
    return !codec.language().empty() && codec.language() != kMultipleLanguages;
  };
  if (config_.source.empty() && config_.target.empty() && is_one_language(source) &&
      is_one_language(target)) {
    config_.source = source.language();
    config_.target = target.language();
  }
  if (!config_.target.empty() && !answers_to_label()) {
    const LanguagePair found = directions().choose({config_.source, config_.target}).languages;
    if (config_.source.empty()) config_.source = found[kSource];
  }
  languages_ = targets_by_source(config_, directions());

  if (!config_.glossary.empty())
    glossary_ = std::make_shared<Glossary>(config_.glossary, options.reading,
                                           LanguagePair{config_.source, config_.target});
  if (glossary_ && directions().is_multilingual() && !config_.target.empty())
    glossary_languages_ = direction({})->languages;
  pipeline_->check({.glossary = glossary_});
}

// -languages may give any names to a model of one pair, or to one whose texts bring their tags.
bool ServedModel::answers_to_label() const {
  return !server_.options.pairs.empty() && pipeline_->source().prompts() == nullptr &&
         !directions().find({config_.source, config_.target});
}

std::shared_ptr<const Direction> ServedModel::direction(LanguagePair languages) const {
  if (languages[kSource].empty()) languages[kSource] = config_.source;
  if (languages[kTarget].empty()) languages[kTarget] = config_.target;
  const bool is_label =
      languages == LanguagePair{config_.source, config_.target} && answers_to_label();
  return pipeline_->direction(is_label ? LanguagePair{} : languages);
}

void ServedModel::check_health(Index worker) {
  HealthCheckFeed feed(pipeline_->source());
  pipeline_->search().worker(worker).run(feed, 1);
}

// After some faults, every later call to a GPU fails. Only a new process gets it back.
void ServedModel::recover(Index worker) {
  try {
    check_health(worker);
  } catch (const std::exception& error) {
    server_.on_broken(
        fmt::format("Model {} can no longer translate: {}", config_.id, error.what()));
  }
}

TextJob ServedModel::job_for(const SourceText& source, JobOptions options) const {
  if (options.n_best > decoding().beam_size)
    throw InputError("The server's -beam_size {} allows no more translations than that.",
                     decoding().beam_size);
  const std::string problem =
      feature_problem(source.text, pipeline_->source().tokenizer().parts().given_features);
  if (!problem.empty()) throw InputError("In the text, {}", problem);

  options.max_source_length = server_.options.max_source_length;
  if (!directions().is_multilingual()) options.passage.language = config_.source;
  if (!options.passage.glossary &&
      (!glossary_languages_ || glossary_languages_ == options.direction->languages))
    options.passage.glossary = glossary_;
  if (!options.passage.is_plain() && !pipeline_->has_plain_text_model())
    throw InputError(
        "This model has word features. Send single sentences to /translator/translate, without "
        "a glossary or protected spans.");
  return pipeline_->prepare(source, std::move(options), 0);
}

// Search takes a step for each token of the sentence and of its terms. Terms also widen the beam,
// and attention grows with the square of the length.
SegmentCost ServedModel::cost_of(const Segment& segment) const {
  constexpr Index kUsualBeam = 5, kLengthOfDoubleCost = 1024, kCostly = 64;
  Index term_tokens = 0;
  for (const Term& term : segment.sentence.terms) {
    term_tokens += std::ssize(pipeline_->target().encode(term.target).ids);
    if (term_tokens > kMaxTermTokens)
      throw HttpError(413,
                      "The terms and placeholders in one sentence have more than {} tokens. Split "
                      "the sentence, or use fewer terms.",
                      kMaxTermTokens);
  }
  const Index beam = decoding().beam_size;
  const auto cost_with = [&](Index required) {
    const Index steps = std::ssize(segment.source.ids) + required;
    const Index banks = std::min(required, Beam::kMaxBanks);
    return SegmentCost{
        steps + steps * banks / std::max(beam, kUsualBeam) + steps * steps / kLengthOfDoubleCost,
        beam + banks};
  };
  // If a check fails, the numbers become terms too. That is rare, so it is planned for and not
  // charged.
  const Index number_tokens =
      segment.is_checked ? std::ranges::count_if(segment.source.tokens, has_digit) : 0;
  const SegmentCost usual = cost_with(term_tokens);
  const SegmentCost worst = cost_with(term_tokens + number_tokens);
  return {usual.tokens, worst.rows, usual.tokens > kCostly || worst.tokens > 2 * kCostly};
}

void ServedModel::submit(std::span<const SourceText> texts, std::span<const JobOptions> options,
                         QueuedRequest request) {
  const Index limit = server_.options.max_request_tokens;
  Index bytes = 0, cost = 0, attention_cells = 0;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    bytes += std::ssize(texts[i].text);
    if (bytes > limit * kMaxBytesPerToken)
      throw HttpError(413,
                      "The text has more than {} bytes for each of -max_request_tokens {}. Send it "
                      "in parts.",
                      kMaxBytesPerToken, limit);
    TextJob& job = request.jobs.emplace_back(job_for(texts[i], options[i]));
    const Index cost_before = cost;
    for (const Segment* segment : job.unanswered())
      if (cost <= limit) cost += request.costs.emplace_back(cost_of(*segment)).tokens;
    cost = std::max(cost, cost_before + 1);
    if (cost > limit)
      throw HttpError(413,
                      "The request costs more than -max_request_tokens {}. Send it in parts{}.",
                      limit, options[i].passage.glossary ? ", or with fewer terms" : "");
    Index tokens = 0;
    for (const Segment& segment : job.segments()) tokens += std::ssize(segment.source.ids);
    if (options[i].wants_words) attention_cells += tokens * tokens * options[i].n_best;
    if (attention_cells > kMaxAttentionCells)
      throw HttpError(413, "The attention maps would be too large. Send less, or leave them out.");
  }
  request.tokens = std::max(cost, std::min(request.tokens, limit));
  batcher_->submit(std::move(request));
}

}  // namespace onmt::serve
