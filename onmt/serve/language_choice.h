// Which model serves a pair of languages, and which language a text is in.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "onmt/serve/model_set.h"

namespace onmt::serve {

// A language that is only a target is listed too, with no targets of its own.
TargetsBySource languages_of(const ModelSet::Models& models);
std::vector<std::string> codes_of(const TargetsBySource& languages);

struct DetectedLanguage {
  std::string code;
  int confidence = 0;  // The percentage of the text in this language; less for a very short text.
};

// Up to three languages, the likeliest first. The `expected` ones are favoured, and keep their
// codes.
std::vector<DetectedLanguage> detect_languages(std::string_view text,
                                               std::span<const std::string> expected);

struct ModelChoice {
  ServedModel* model = nullptr;  // Null if the text is in the target language already.
  LanguagePair languages;
  int confidence = 0;  // Of a source language that was detected.
};

// Codes match in any letter case, and with or without a region. If `source` is "auto", it is
// detected in `text`. Throws if no model fits.
ModelChoice model_between(const ModelSet::Models& models, const std::string& source,
                          const std::string& target, std::string_view text);

}  // namespace onmt::serve
