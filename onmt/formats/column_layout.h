// What the columns of a CoNLL file mean. docs/tagging.md describes the three formats.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onmt/base/options.h"

namespace onmt {

struct ColumnRoles {
  std::string word_column;
  std::string tag_column;
  std::vector<std::string> feature_columns;

  void describe(OptionSet& v);
};

struct ColumnLayout {
  static constexpr std::string_view kPredicate = "predicate";

  std::string format;  // conll, conllu or srl
  std::vector<std::string> columns;
  ColumnRoles roles;

  // From InputForm::columns, if that is not empty.
  static std::optional<ColumnLayout> stored_as(const std::string& yaml);

  void describe(OptionSet& v);
  // With the format's defaults. Refuses one that lacks a column that the model reads.
  ColumnLayout completed() const;

  bool has_roles() const { return format == "srl"; }
  // On each word. A predicate's distance is one.
  Index features() const { return std::ssize(roles.feature_columns) + (has_roles() ? 1 : 0); }
  std::optional<std::size_t> find(std::string_view name) const;
  // "3 columns (word pos tag)"
  std::string description() const;
};

}  // namespace onmt
