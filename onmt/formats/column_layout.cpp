#include "onmt/formats/column_layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/text/features.h"

namespace onmt {
namespace {

std::vector<std::string> names_in(const std::vector<std::string>& lists) {
  std::vector<std::string> names;
  for (const std::string& list : lists)
    for_each_part(replaced(list, ",", " "), ' ',
                  [&](std::string_view name) { names.push_back(to_lower(name)); });
  return names;
}

const char* default_names(const std::string& format) {
  if (format == "conll") return "word tag";
  if (format == "conllu") return "id form lemma upos xpos feats head deprel deps misc";
  if (format == "srl") return "word pos predicate";
  if (format == "lisa") return "word pos head deprel predicate";
  throw InputError("-format must be conll, conllu, srl or lisa here; not '{}'.", format);
}

void expect_column(const ColumnLayout& layout, std::string_view name, std::string_view remedy) {
  if (const auto count = std::ranges::count(layout.columns, name); count != 1)
    throw InputError("The {} have {} '{}'. {}", layout.description(),
                     count == 0 ? "no" : "more than one", name, remedy);
}

}  // namespace

void SelectedColumns::describe(OptionSet& v) {
  v("word_column", word_column,
    "Among a CoNLL file's -columns, the words: word, or CoNLL-U's form.");
  v("tag_column", tag_column, "The tags: tag, or else the last column; CoNLL-U's upos.");
  v("feature_columns", feature_columns, "Other columns that the model reads.");
}

std::optional<ColumnLayout> ColumnLayout::stored_as(const std::string& yaml) {
  if (yaml.empty()) return std::nullopt;
  return with_settings(ColumnLayout{}, parse_yaml(yaml, "the stored columns"));
}

void ColumnLayout::describe(OptionSet& v) {
  v.group("CoNLL files");
  v("format", format,
    "lines, conll, conllu, srl or lisa. By default, the format and the columns are those of "
    "training.");
  v("columns", columns,
    "The names of the file's columns. If there is no column for tags, one is appended.");
  selected.describe(v);
}

ColumnLayout ColumnLayout::completed() const {
  const std::vector<std::string> usual = names_in({default_names(format)});
  ColumnLayout layout{format,
                      columns.empty() ? usual : names_in(columns),
                      {to_lower(selected.word_column), to_lower(selected.tag_column),
                       names_in(selected.feature_columns)}};
  auto& [word, tag, features] = layout.selected;
  if (word.empty()) word = format == "conllu" || layout.find("form") ? "form" : "word";
  expect_column(layout, word, "Name the words' column so, or give -word_column.");
  for (const std::string& feature : features)
    expect_column(layout, feature, "The model reads it, so -columns must name it once.");
  if (std::ssize(features) >= kMaxFeatures) throw InputError("-feature_columns names too many.");

  if (has_semantic_roles() || has_analyses()) {
    if (!has_analyses())
      expect_column(layout, kPredicate, "Give that name to the column that marks the predicates.");
    if (!tag.empty())
      throw InputError("Roles are in the columns after -columns. Remove -tag_column.");
    return layout;
  }
  if (tag.empty())
    tag = format == "conllu" ? "upos" : layout.find("tag") ? "tag" : layout.columns.back();
  if (layout.find(tag)) expect_column(layout, tag, "Rename the others.");
  if (tag == word || std::ranges::count(features, tag) > 0)
    throw InputError("The model would read '{}', which it is to predict. Check -tag_column.", tag);
  return layout;
}

std::optional<std::size_t> ColumnLayout::find(std::string_view name) const {
  const auto found = std::ranges::find(columns, name);
  return found != columns.end() ? std::optional(found - columns.begin()) : std::nullopt;
}

std::string ColumnLayout::description() const {
  return fmt::format("{} column{} ({})", columns.size(), columns.size() == 1 ? "" : "s",
                     fmt::join(columns, " "));
}

}  // namespace onmt
