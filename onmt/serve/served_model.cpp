#include "onmt/serve/served_model.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include <filesystem>

#include "onmt/base/file_descriptor.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/text/features.h"
#include "onmt/text/language.h"
#include "onmt/translate/translate_options.h"

namespace onmt::serve {
namespace {

// An attention map grows with the square of its text.
constexpr Index kMaxAttentionCells = 500'000;
// Tokenizing takes time and memory too, so text that can hardly fit is refused before that.
constexpr Index kMaxBytesPerToken = 16;

// Weights are read where they lie, and `cp` over a mapped file would pull them from under a search.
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

// One word, for one step of the search.
class TrialFeed final : public RequestFeed {
 public:
  explicit TrialFeed(const Codec& source)
      : request_{{.ids = {kUnknown},
                  .tokens = {std::string(kSpecialTokens[kUnknown])},
                  .features = std::vector(source.features().size(), kUnknown)}} {}

  const Request* next() override { return std::exchange(is_taken_, true) ? nullptr : &request_; }
  void answer(const Request& /*request*/, std::vector<Translation> /*n_best*/) override {}
  bool is_cancelled(const Request& /*request*/) const override { return true; }

 private:
  Request request_;
  bool is_taken_ = false;
};

}  // namespace

ServedModel::ServedModel(ModelLabel label, const std::string& path,
                         const Surroundings& surroundings)
    : given_label_(std::move(label)),
      label_(given_label_),
      file_name_(std::filesystem::path(path).filename()),
      surroundings_(surroundings) {
  const FileDescriptor copy = copy_in_memory(path);
  const std::string alias = fmt::format("/proc/self/fd/{}", copy.get());
  try {
    load(alias);
  } catch (const InputError& error) {
    throw InputError("Model {}: {}", label_.id, replaced(error.what(), alias, path));
  }
  const ServerOptions& options = surroundings.options;
  batcher_.emplace(Batcher::Workers{.count = pool_->size(),
                                    .search =
                                        [this, &options](Index worker, RequestFeed& feed) {
                                          pool_->worker(worker).run(feed, options.batch_size);
                                        },
                                    .recover = [this](Index worker) { recover(worker); }},
                   options.max_queued_tokens, surroundings.metrics);
  log::info("Loaded '{}' as model {} on {}; beam size {}", path, label_.id, pool_->description(),
            decoding_.beam_size);
}

void ServedModel::load(const std::string& path) {
  const ServerOptions& options = surroundings_.options;
  EnsembleOptions alone = options.ensemble;
  alone.models = {path};
  const ModelFile& file = files_.emplace(alone).models[0];
  decoding_ = TranslateOptions{.input = {.reading = options.reading},
                               .phrase_table = options.phrase_table,
                               .decoding = options.decoding}
                  .decoding_for(file, surroundings_.given);
  const TranslationModel& model = pool_.emplace(*files_, options.device, decoding_).model();
  const Codec &source = model.source_codec(), &target = model.target_codec();
  if (source.form().frame_size > 0)
    throw InputError("'{}' takes vectors, and requests hold text. Use onmt-translate.", path);
  for (Index worker = 0; worker < pool_->size(); ++worker) try_a_word(worker);
  const auto is_one_language = [](const Codec& codec) {
    return !codec.language().empty() && codec.language() != kMultipleLanguages;
  };
  if (label_.source.empty() && is_one_language(source) && is_one_language(target)) {
    label_.source = source.language();
    label_.target = target.language();
  }

  if (!label_.glossary.empty())
    glossary_ = std::make_shared<Glossary>(label_.glossary, options.reading);
  else if (source.tokenizer().parts().given_features + target.tokenizer().parts().given_features >
           0)
    return;
  const PassageOptions all{.language = label_.source, .protect = {true, true, true}};
  for_lines_ = fitted_to(source, target, options.max_source_length, all);
  // As in onmt-translate: a sentence's translation must have room within the length limit.
  const Index roomy = std::max<Index>(decoding_.max_sent_length / 2, 16);
  for_paragraphs_ = fitted_to(source, target, std::min(options.max_source_length, roomy), all);
}

void ServedModel::try_a_word(Index worker) {
  TrialFeed feed(pool_->model().source_codec());
  pool_->worker(worker).run(feed, 1);
}

// After some faults, every later call to a GPU fails. Only a new process gets it back.
void ServedModel::recover(Index worker) {
  try {
    try_a_word(worker);
  } catch (const std::exception& error) {
    surroundings_.on_broken(
        fmt::format("Model {} can no longer translate: {}", label_.id, error.what()));
  }
}

TextJob ServedModel::job_for(const TextQuery& query) const {
  if (query.n_best > decoding_.beam_size)
    throw InputError("The server's -beam_size {} allows no more translations than that.",
                     decoding_.beam_size);
  const Codec& source = pool_->model().source_codec();
  const std::string problem =
      feature_problem(query.text, source.tokenizer().parts().given_features);
  if (!problem.empty()) throw InputError("In the text, {}", problem);

  TextJob::Options options{.wants_words = query.wants_words, .n_best = query.n_best};
  const Protection& protect = query.protect;
  const std::shared_ptr<const Glossary>& glossary = query.glossary ? query.glossary : glossary_;
  if (query.splits_sentences || glossary || protect.tags || protect.placeholders || protect.urls) {
    options.passage = query.splits_sentences ? for_paragraphs_ : for_lines_;
    if (!options.passage)
      throw InputError(
          "This model has word features. Send single sentences to /translator/translate, without "
          "a glossary or protected spans.");
    options.passage->splits_sentences = query.splits_sentences;
    options.passage->protect = protect;
    options.passage->glossary = glossary;
  }
  return {query.text, source, options, 0};
}

// Terms count, since each must be written out.
Index ServedModel::tokens_in(const Request& request) const {
  Index tokens = std::ssize(request.source.ids);
  const Index most = surroundings_.options.max_source_length;
  if (tokens > most)
    throw HttpError(413, "A sentence has {} tokens, and -max_source_length is {}. Split it.",
                    tokens, most);
  for (const Term& term : request.sentence.terms)
    tokens += std::ssize(pool_->model().target_codec().encode(term.target).ids);
  return tokens;
}

Order ServedModel::prepare(std::span<const TextQuery> queries) const {
  const Index most = surroundings_.options.max_request_tokens;
  Order order;
  Index bytes = 0, attention_cells = 0;
  for (const TextQuery& query : queries) {
    bytes += std::ssize(query.text);
    if (bytes > most * kMaxBytesPerToken)
      throw HttpError(413,
                      "The text has more than {} bytes for each of -max_request_tokens {}. Send it "
                      "in parts.",
                      kMaxBytesPerToken, most);
    Index tokens = 0;
    for (const Request& request : order.jobs.emplace_back(job_for(query)).requests())
      if (tokens <= most) tokens += tokens_in(request);
    order.tokens += std::max<Index>(tokens, 1);
    if (order.tokens > most)
      throw HttpError(413, "The request has more than -max_request_tokens {}. Send it in parts.",
                      most);
    if (query.wants_words) attention_cells += tokens * tokens * query.n_best;
    if (attention_cells > kMaxAttentionCells)
      throw HttpError(413, "The attention maps would be too large. Send less, or leave them out.");
  }
  return order;
}

}  // namespace onmt::serve
