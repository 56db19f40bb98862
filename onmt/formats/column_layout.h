// What the columns of a CoNLL file mean. docs/tagging.md describes the formats.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onmt/base/options.h"

namespace onmt {

// The names of the columns that the model reads and predicts.
struct SelectedColumns {
  std::string word_column;
  std::string tag_column;
  std::vector<std::string> feature_columns;

  void describe(OptionSet& v);
};

struct ColumnLayout {
  static constexpr std::string_view kPredicate = "predicate";

  std::string format;  // conll, conllu, srl or lisa
  std::vector<std::string> columns;
  SelectedColumns selected;

  // Parses InputForm::columns. Nothing if that is empty.
  static std::optional<ColumnLayout> stored_as(const std::string& yaml);

  void describe(OptionSet& v);
  // A copy with the format's defaults filled in. Throws if a column that the model reads is
  // missing.
  ColumnLayout completed() const;

  // Whether the tags are semantic roles, with one column for each predicate.
  bool has_semantic_roles() const {
    return format == "srl" || (has_analyses() && find(kPredicate));
  }
  // Whether a sentence is one example, whose target is an Analysis.
  bool has_analyses() const { return format == "lisa"; }
  // The number of features per word. The distance to the predicate counts as a feature.
  Index features() const {
    return std::ssize(selected.feature_columns) + (format == "srl" ? 1 : 0);
  }
  std::optional<std::size_t> find(std::string_view name) const;
  // "3 columns (word pos tag)"
  std::string description() const;
};

}  // namespace onmt
