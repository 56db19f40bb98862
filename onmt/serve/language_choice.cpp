#include "onmt/serve/language_choice.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstdio>

// It needs <cstdio> first.
#include <cld2/public/compact_lang_det.h>
#include <cld2/public/encodings.h>

#include "onmt/base/unicode.h"
#include "onmt/text/language.h"

namespace onmt::serve {
namespace {

// LibreTranslate has two codes of its own.
std::string standard_code(const std::string& code) {
  return code == "zt" ? "zh-Hant" : code == "pb" ? "pt-BR" : code;
}

std::optional<std::string> closest_among(const std::string& wanted,
                                         std::span<const std::string> offered) {
  for (const std::string& code : offered)
    if (to_lower(code) == to_lower(wanted)) return code;
  const std::optional<std::size_t> found = closest_language(standard_code(wanted), offered);
  return found ? std::optional(offered[*found]) : std::nullopt;
}

// Prefers a model that was set up for the pair to a multilingual one.
std::optional<ModelChoice> find_model(const ModelSet::Models& models, const std::string& source,
                                      const std::string& target) {
  std::vector<ServedModel*> fitting;
  for (const auto& model : models) {
    const ModelConfig& config = model->config();
    if (!config.source.empty() && !config.target.empty() &&
        closest_among(source, std::array{config.source}) &&
        closest_among(target, std::array{config.target}))
      fitting.push_back(model.get());
  }
  const auto keep_closest = [&](std::string ModelConfig::* side, const std::string& wanted) {
    std::vector<std::string> codes(fitting.size());
    std::ranges::transform(fitting, codes.begin(),
                           [&](const ServedModel* model) { return model->config().*side; });
    const std::optional<std::string> best = closest_among(wanted, codes);
    std::erase_if(fitting, [&](const ServedModel* model) { return model->config().*side != best; });
  };
  keep_closest(&ModelConfig::target, target);
  keep_closest(&ModelConfig::source, source);
  if (!fitting.empty())
    return ModelChoice{fitting[0], {fitting[0]->config().source, fitting[0]->config().target}};

  for (const auto& model : models)
    if (model->directions().is_multilingual() && !source.empty() && !target.empty())
      if (const auto direction =
              model->directions().find({standard_code(source), standard_code(target)}))
        return ModelChoice{model.get(), direction->languages};
  return std::nullopt;
}

std::vector<std::string> sources_for(const ModelSet::Models& models, const std::string& target) {
  const TargetsBySource all = languages_of(models);
  std::set<std::string> targets;
  for (const auto& [source, own] : all) targets.insert(own.begin(), own.end());
  std::erase_if(targets,
                [&](const std::string& code) { return !closest_among(target, std::array{code}); });
  std::vector<std::string> sources;
  for (const auto& [source, own] : all)
    if (std::ranges::any_of(targets,
                            [&own = own](const std::string& code) { return own.contains(code); }))
      sources.push_back(source);
  return sources;
}

std::optional<ModelChoice> detect_model(const ModelSet::Models& models, const std::string& target,
                                        std::string_view text) {
  const std::vector<std::string> sources = sources_for(models, target);
  if (sources.empty()) return std::nullopt;
  constexpr int kSureEnoughToCopy = 85;
  std::vector<std::string> expected = sources;
  expected.push_back(target);
  std::vector<DetectedLanguage> guesses = detect_languages(text, expected);
  const auto is_target = [&](const DetectedLanguage& guess) { return guess.code == target; };
  if (!guesses.empty() && is_target(guesses[0]) && guesses[0].confidence >= kSureEnoughToCopy)
    return ModelChoice{nullptr, {target, target}, guesses[0].confidence};
  std::erase_if(guesses, is_target);
  // A text without words may go to any model, and so may every text if there is no choice.
  if (guesses.empty() || sources.size() == 1) guesses.push_back({sources[0]});
  for (const DetectedLanguage& guess : guesses)
    if (std::optional<ModelChoice> choice = find_model(models, guess.code, target)) {
      choice->confidence = guess.confidence;
      return choice;
    }
  throw InputError(
      "The text seems to be in {}, which no model translates to '{:.20}'. If it is not, name the "
      "'source'.",
      english_name(guesses[0].code), target);
}

}  // namespace

TargetsBySource languages_of(const ModelSet::Models& models) {
  TargetsBySource all;
  std::set<std::string> targets;
  for (const auto& model : models)
    for (const auto& [source, own] : model->languages()) {
      all[source].insert(own.begin(), own.end());
      targets.insert(own.begin(), own.end());
    }
  for (const std::string& code : targets) all.try_emplace(code);
  return all;
}

std::vector<std::string> codes_of(const TargetsBySource& languages) {
  std::vector<std::string> codes;
  for (const auto& [code, targets] : languages) codes.push_back(code);
  return codes;
}

std::vector<DetectedLanguage> detect_languages(std::string_view text,
                                               std::span<const std::string> expected) {
  constexpr std::size_t kSampleBytes = 16 << 10, kMaxHints = 14;
  constexpr int kTellingBytes = 24;
  // CLD2 must not get control characters or non-characters, and reads a few bytes past the end.
  std::string sample;
  for (const char32_t character : code_points(text.substr(0, kSampleBytes)))
    append_utf8(character < U' ' || (character >= 0x7F && character < 0xA0) ||
                        (character >= 0xFDD0 && character < 0xFDF0) ||
                        (character & 0xFFFE) == 0xFFFE
                    ? U' '
                    : character,
                sample);
  const int length = int(sample.size());
  sample.append(8, ' ');

  const std::string hint =
      expected.size() <= kMaxHints ? fmt::to_string(fmt::join(expected, ",")) : "";
  const CLD2::CLDHints hints{hint.c_str(), "", CLD2::UNKNOWN_ENCODING, CLD2::UNKNOWN_LANGUAGE};
  std::array<CLD2::Language, 3> languages{CLD2::UNKNOWN_LANGUAGE, CLD2::UNKNOWN_LANGUAGE,
                                          CLD2::UNKNOWN_LANGUAGE};
  std::array<int, 3> percentages{};
  std::array<double, 3> scores{};
  int text_bytes = 0;
  bool is_reliable = false;
  CLD2::ExtDetectLanguageSummary(sample.data(), length, /*is_plain_text=*/true, &hints,
                                 CLD2::kCLDFlagBestEffort, languages.data(), percentages.data(),
                                 scores.data(), nullptr, &text_bytes, &is_reliable);

  std::vector<DetectedLanguage> found;
  for (std::size_t i = 0; i < languages.size(); ++i) {
    if (languages.at(i) == CLD2::UNKNOWN_LANGUAGE || percentages.at(i) == 0) continue;
    const std::string code = shortest_language_code(CLD2::LanguageCode(languages.at(i)));
    if (!code.empty() && base_language(code) != "xx")  // That stands for a script alone.
      found.push_back({closest_among(code, expected).value_or(code),
                       percentages.at(i) * std::min(text_bytes, kTellingBytes) / kTellingBytes});
  }
  return found;
}

ModelChoice model_between(const ModelSet::Models& models, const std::string& source,
                          const std::string& target, std::string_view text) {
  if (std::ranges::all_of(models, [](const auto& model) {
        return model->config().source.empty() && !model->directions().is_multilingual();
      }))
    throw InputError("This route needs languages. Start the server with -languages SOURCE:TARGET.");
  if (to_lower(source) == to_lower(target) && closest_among(target, codes_of(languages_of(models))))
    return {nullptr, {source, target}};
  if (auto choice = source == "auto" ? detect_model(models, target, text)
                                     : find_model(models, source, target))
    return std::move(*choice);
  throw InputError("No model translates from '{:.20}' to '{:.20}'. /languages lists the pairs.",
                   source, target);
}

}  // namespace onmt::serve
