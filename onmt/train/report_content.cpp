#include "onmt/train/report_content.h"

#include <fmt/format.h>

#include <algorithm>

#include "onmt/base/log.h"
#include "onmt/report/formatting.h"
#include "onmt/search/analyze.h"
#include "onmt/search/sampler.h"
#include "onmt/search/tagging.h"
#include "onmt/text/features.h"
#include "onmt/text/fields.h"

namespace onmt {
namespace {

constexpr Index kSamples = 5;
constexpr Index kMaxPromptTokens = 8;
constexpr Index kMaxContinuedTokens = 30;
constexpr Index kMaxShownTags = 40;

// Detokenizes with the word features, since one of them may be the case.
std::string raw_text(const Codec& codec, std::span<const TokenId> ids,
                     std::span<const TokenId> features) {
  std::vector<std::string> tokens;
  auto feature = features.begin();
  for (const TokenId id : ids) {
    std::string& token = tokens.emplace_back(codec.vocabulary().token(id));
    for (const Vocabulary& values : codec.features())
      token.append(kFeatureSeparator).append(values.token(*feature++));
  }
  return codec.decode(tokens);
}

std::string first_words(std::string_view text) {
  std::vector<std::string_view> words = split_at(text, ' ');
  words.resize(std::min(std::ssize(words), kMaxShownTags));
  return fmt::to_string(fmt::join(words, " "));
}

std::vector<Sample> translated_samples(const TranslationModel& model, const Dataset& data,
                                       std::span<const Index> chosen,
                                       const DecodingOptions& decoding) {
  std::vector<EncodedText> sources;
  for (const Index i : chosen) sources.push_back(valid_source(data, i));
  const auto translations = Translator(model, decoding).translate(sources, kSamples);
  std::vector<Sample> samples;
  for (std::size_t s = 0; s < chosen.size(); ++s) {
    const EncodedText& source = sources[s];
    samples.push_back({source.frames.empty()
                           ? raw_text(data.source_codec(), source.ids, source.features)
                           : fmt::format("({} frames)", source.ids.size()),
                       std::string(data.valid_reference(chosen[s])), translations[s][0].text});
  }
  return samples;
}

// Tags a single sentence, so that it fits in the memory planned for validation.
// Shows the roles of the first predicate, or without one the parts of speech.
Sample analyzed_sample(Context& ctx, const Lisa& lisa, const Dataset& data, Index i) {
  const Analysis gold = Analysis::from_line(data.valid_reference(i));
  Analysis found{.predicates = gold.predicates};
  analyze(ctx, lisa, data.valid().pairs(i, 1), {&found, 1}, {});
  const auto shown = [](const Analysis& a) {
    return a.roles.empty() ? fmt::to_string(fmt::join(a.tags, " ")) : a.roles[0];
  };
  return {first_words(data.valid().surface_form(i)), first_words(shown(gold)),
          first_words(shown(found))};
}

Sample tagged_sample(Context& ctx, const Tagger& tagger, const Dataset& data, Index i) {
  const std::vector<TokenPair> pair = data.valid().pairs(i, 1);
  std::string words(pair[0].surface_form);
  if (words.empty())
    for (Index t = 0; t < std::ssize(pair[0].source); ++t)
      words.append(pair[0].frames.empty()
                       ? std::string(data.source_codec().vocabulary().token(pair[0].source[t]))
                       : std::to_string(t + 1)) += ' ';
  return {first_words(words),
          first_words(tagger.target_codec().tokenizer().tokenize(data.valid_reference(i))),
          first_words(tag(ctx, tagger, pair, 1)[0])};
}

std::vector<Sample> continued_samples(const LanguageModel& model, const Dataset& data,
                                      std::span<const Index> chosen) {
  const Codec& codec = model.target_codec();
  if (!codec.features().empty()) return {};  // Such a model can only score.
  std::vector<EncodedText> prompts;
  for (const Index i : chosen) {
    const std::span<const TokenId> line = data.valid().target(i);
    prompts.emplace_back().ids.assign(
        line.begin(), line.begin() + std::min(ceil_div(std::ssize(line), 2), kMaxPromptTokens));
  }
  const auto continuations = Sampler(model, {.max_length = kMaxContinuedTokens})(prompts);
  std::vector<Sample> samples;
  for (std::size_t s = 0; s < chosen.size(); ++s) {
    std::vector<TokenId> whole = prompts[s].ids;
    whole.insert(whole.end(), continuations[s].begin(), continuations[s].end());
    samples.push_back({raw_text(codec, prompts[s].ids, {}),
                       std::string(data.valid_reference(chosen[s])), raw_text(codec, whole, {})});
  }
  return samples;
}

}  // namespace

RunSetup setup_of(const TrainOptions& options, const Model& model, const Dataset& data,
                  Index workers) {
  RunSetup setup{.name = options.save_model,
                 .parameters = model.parameters().weight_count(),
                 .device = model.backend().description(),
                 .workers = workers,
                 .data = data.fingerprint(),
                 .validation_metric = std::string(options.recipe.validation.metric_name())};
  const Settings defaults = to_settings(TrainOptions{});
  for (const auto& [name, setting] : to_settings(options)) {
    setup.options[name] = fmt::to_string(fmt::join(setting.values, " "));
    if (!defaults.contains(name) || defaults.at(name).values != setting.values)
      setup.chosen.insert(name);
  }
  setup.model_type = setup.options["model_type"];
  return setup;
}

std::vector<Sample> take_samples(Context& ctx, const Model& model, const Dataset& data,
                                 const DecodingOptions& decoding) try {
  const Index count = std::min(kSamples, data.valid().size());
  std::vector<Index> chosen(count);
  for (Index s = 0; s < count; ++s) chosen[s] = s * data.valid().size() / count;

  std::vector<Sample> samples;
  if (const auto* tagger = dynamic_cast<const Tagger*>(&model))
    for (const Index i : chosen) samples.push_back(tagged_sample(ctx, *tagger, data, i));
  else if (const auto* lisa = dynamic_cast<const Lisa*>(&model))
    for (const Index i : chosen) samples.push_back(analyzed_sample(ctx, *lisa, data, i));
  else if (const auto* language_model = dynamic_cast<const LanguageModel*>(&model))
    samples = continued_samples(*language_model, data, chosen);
  else
    samples =
        translated_samples(dynamic_cast<const TranslationModel&>(model), data, chosen, decoding);
  for (Sample& sample : samples)
    sample = {shortened(sample.source), shortened(sample.reference), shortened(sample.output)};
  return samples;
} catch (const std::exception& error) {
  log::warning("The report has no samples of this model. {}", error.what());
  return {};
}

}  // namespace onmt
