#include "onmt/commands/language_file.h"

#include <algorithm>
#include <cmath>

#include "onmt/base/stopwatch.h"
#include "onmt/data/as_pair.h"
#include "onmt/data/batching.h"
#include "onmt/models/model.h"
#include "onmt/translate/loaded_model.h"

namespace onmt {
namespace {

constexpr Index kMaxScoredTokens = 1 << 13;  // Long lines get smaller batches.

class LineScorer {
 public:
  LineScorer(const LanguageModel& model, Index batch_size)
      : model_(model), batch_size_(batch_size), ctx_(model.backend(), Context::Mode::inference) {}

  // Each line's mean negative log-likelihood, </s> included.
  std::vector<std::string> operator()(std::span<const EncodedText> texts) {
    std::vector<TokenPair> pairs;
    for (Index i = 0; i < std::ssize(texts); ++i)
      pairs.emplace_back(as_pair({}, texts[i])).line = i;
    const auto batches = BatchPlan::in_order(std::move(pairs), {batch_size_, kMaxScoredTokens});
    std::vector<std::string> answers(texts.size());
    for (Index b = batches.size() - 1; b >= 0; --b) {
      const std::vector<PairScore> scores = score_pairs(ctx_, model_, batches[b]);
      for (std::size_t i = 0; i < scores.size(); ++i) {
        const TokenPair& pair = batches[b][i];
        answers[pair.line] = fmt::format("{:.6f}", -scores[i].log_prob / double(scores[i].tokens));
        if (pair.target.empty()) continue;  // Training skips empty lines too.
        log_prob_ += scores[i].log_prob;
        tokens_ += scores[i].tokens;
        unknown_ += std::ranges::count(pair.target, kUnknown);
      }
    }
    return answers;
  }

  void log() const {
    if (tokens_ > 0)
      log::info("Perplexity: {:.2f}, over {} tokens, of which {} are unknown",
                std::exp(-log_prob_ / double(tokens_)), tokens_, unknown_);
  }

 private:
  const LanguageModel& model_;
  Index batch_size_;
  Context ctx_;
  double log_prob_ = 0;
  Index tokens_ = 0;
  Index unknown_ = 0;
};

}  // namespace

std::vector<std::string> sample_continuations(Sampler& sampler,
                                              std::span<const EncodedText> prefixes,
                                              const Codec& codec, Index batch_size) {
  std::vector<std::string> answers;
  while (answers.size() < prefixes.size()) {
    const auto rest = prefixes.subspan(answers.size());
    for (const auto& words : sampler(rest.first(std::min(batch_size, std::ssize(rest))))) {
      std::vector<std::string> tokens = prefixes[answers.size()].tokens;
      for (const TokenId word : words) tokens.emplace_back(codec.vocabulary().token(word));
      answers.push_back(codec.decode(tokens));
    }
  }
  return answers;
}

void LanguageOptions::describe(OptionSet& v) {
  v.group("Input and output");
  v("action", action,
    "The first word. score writes each line's mean negative log-likelihood; sample continues it.",
    Choices<Action>{{"score", Action::score}, {"sample", Action::sample}})
      .positional()
      .required();
  v("model", model, "A model file, or a training run's prefix for its best model.").required();
  v("src", input.src, "Lines of text; - is standard input.").required();
  v("output", output, "Where the answers go, one for each line; - is standard output.");
  v("batch_size", input.batch_size, "Lines taken together.", between(1, 1e6));
  v("idx_files", input.idx_files, "Each line starts with a key, which its answer keeps.");
  v("time", time, "Log the mean time per line.");

  const auto samples = [this] { return action == Action::sample; };
  v.group("Sampling");
  v("max_length", sampling.max_length, "Most tokens added to a line.", between(1, 1e9))
      .needs("sample", samples);
  v("temperature", sampling.temperature, "Divides the logits; 0 takes the likeliest word.",
    at_least(0))
      .needs("sample", samples);
  v("seed", sampling.seed, "The random seed for sampling.").needs("sample", samples);
  input.reading.describe(v);
  device.describe(v);
}

void run_language_model(const LanguageOptions& options, const Settings& given) {
  refuse_ineffective_options(options, given);
  const ModelFile file(options.model);
  OutputFile output(options.output);
  const LoadedModel<LanguageModel> model(file, options.device);
  const Codec& codec = model->target_codec();
  InputReader input(options.input, codec, codec);

  const Stopwatch stopwatch;
  LineScorer scorer(*model, options.input.batch_size);
  std::optional<Sampler> sampler;
  if (options.action == LanguageOptions::Action::sample) sampler.emplace(*model, options.sampling);
  Index lines = 0;
  for (InputWindow w; !(w = input.next_window()).lines.empty(); output.flush()) {
    const std::vector<std::string> answers =
        sampler ? sample_continuations(*sampler, w.sources, codec, options.input.batch_size)
                : scorer(w.sources);
    for (std::size_t i = 0; i < answers.size(); ++i) output.write(w.answer(i, answers[i]) + "\n");
    lines += std::ssize(answers);
  }
  output.commit();
  log::info("Answered {} lines in {:.3f} s", lines, stopwatch.seconds());
  if (options.time && lines > 0)
    log::info("Average time per line (in seconds): {:.6f}", stopwatch.seconds() / double(lines));
  scorer.log();
}

}  // namespace onmt
