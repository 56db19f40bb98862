// How a pretrained model is told which languages to translate between. The importer fills in the
// templates, and they are stored with the model's source codec.
#pragma once

#include <string>
#include <vector>

namespace onmt {

class Archive;

// It serves every pair of one of its sources and one of its targets.
struct PromptTemplate {
  struct Language {
    std::string code;  // BCP 47.
    std::string name;  // What the model calls it, such as "German" or a control token.
  };

  std::vector<Language> sources;  // None: the model reads any language.
  std::vector<Language> targets;

  // In these, "{source}" and "{target}" stand for the languages' names. The first is text, and the
  // others are tokens with spaces between them.
  std::string instruction;
  std::string before_source;
  std::string after_source;
  std::string before_target;
};

struct PromptTemplates {
  std::vector<PromptTemplate> list;
  // The instruction for a pair that fine-tuning adds, with English names. Empty if the model has a
  // fixed set of language tokens.
  std::string instruction_for_new_pairs;

  std::string to_json() const;
  static PromptTemplates load(const Archive& archive, const std::string& name);
};

}  // namespace onmt
