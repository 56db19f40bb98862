#include "onmt/text/prompt_templates.h"

#include <nlohmann/json.hpp>

#include "onmt/io/archive.h"

namespace onmt {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PromptTemplate::Language, code, name)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PromptTemplate, sources, targets, instruction, before_source,
                                   after_source, before_target)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PromptTemplates, list, instruction_for_new_pairs)

std::string PromptTemplates::to_json() const { return nlohmann::json(*this).dump(); }

PromptTemplates PromptTemplates::load(const Archive& archive, const std::string& name) try {
  return nlohmann::json::parse(archive.text(name)).get<PromptTemplates>();
} catch (const nlohmann::json::exception&) {
  throw archive.damaged(fmt::format("'{}' cannot be read", name));
}

}  // namespace onmt
