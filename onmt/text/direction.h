// Which language pairs a model translates, and what it must be fed for each.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "onmt/text/codec.h"

namespace onmt {

// The source's code and then the target's. An empty code is one that was not given.
using LanguagePair = std::array<std::string, 2>;

// Tokens that go around a sentence, and belong to neither its text nor its translation.
struct Prompt {
  std::vector<TokenId> before_source;
  std::vector<TokenId> after_source;
  std::vector<TokenId> before_target;

  // Both append to `out`. A source that starts with the prompt does not get it twice.
  void wrap_source(std::span<const TokenId> ids, std::vector<TokenId>& out) const;
  void wrap_target(std::span<const TokenId> ids, std::vector<TokenId>& out) const;
  bool operator==(const Prompt&) const = default;
};

// A model, set up for one language pair.
struct Direction {
  LanguagePair languages;
  Codec source;  // The model's, with the target's tag as its default if the model reads tags.
  Prompt prompt;
  // The model has prompts, but no languages were chosen. Each text must bring its own.
  bool lacks_prompt = false;
};

// The pairs that a model offers. They come from its prompt templates, its language tags, or its
// stored languages. The codecs must outlive this object.
class Directions {
 public:
  Directions(const Codec& source, const Codec& target);

  bool is_multilingual() const { return is_multilingual_; }
  bool knows_languages() const { return knows_languages_; }

  // Languages that are not given are the model's stored ones, or else the only ones possible.
  std::optional<Direction> find(LanguagePair wanted) const;
  // Like find(), but throws an error that lists the pairs.
  Direction choose(const LanguagePair& wanted = {}) const;

  // The targets of each source. An empty source stands for any language.
  std::map<std::string, std::set<std::string>> pairs() const;
  // "from en to de, fr or ro"
  std::string pairs_in_words() const;

 private:
  Direction direction_of(const PromptTemplate& form, const PromptTemplate::Language& from,
                         const PromptTemplate::Language& to) const;

  const Codec& source_;
  const Codec& target_;
  PromptTemplates templates_;
  bool reads_tags_ = false;
  bool is_multilingual_ = false;
  bool knows_languages_ = false;
};

// For fine-tuning a pretrained model: its source codec, with an instruction for `pair` if the model
// takes instructions and has none for that pair.
Codec with_prompt_for(const LanguagePair& pair, const Codec& source, const Codec& target);

}  // namespace onmt
