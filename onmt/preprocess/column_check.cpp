#include "onmt/preprocess/column_check.h"

#include <fmt/format.h>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/text/features.h"

namespace onmt {
namespace {

constexpr Index kFewValues = 100;

}  // namespace

ColumnCheck::ColumnCheck(std::string file, ColumnLayout layout, const Codec& source,
                         const Codec& target)
    : file_(std::move(file)),
      layout_(std::move(layout)),
      features_(source.tokenizer().parts().given_features) {
  columns_.push_back({layout_.selected.word_column, &source.vocabulary(), false});
  for (Index f = 0; f < std::min(std::ssize(layout_.selected.feature_columns), features_); ++f)
    columns_.push_back({layout_.selected.feature_columns[f], &source.features()[f],
                        source.features()[f].size() < kFewValues});
  columns_.push_back({layout_.has_semantic_roles() ? "roles" : layout_.selected.tag_column,
                      &target.vocabulary(), true});
}

void ColumnCheck::Column::add(Index line, std::string_view cell) {
  ++cells;
  const std::string text = to_nfc(cell);
  if (known->id(text) != kUnknown || known->id(to_lower(text)) != kUnknown) return;
  if (unknown == 0) first_line = line;
  ++unknown;
  if (std::ssize(unknown_values) < kFewValues) unknown_values.insert(text);
}

void ColumnCheck::add(Index line, std::string_view source, std::string_view tags) {
  Index position = 0;
  for_each_part(source, ' ', [&](std::string_view token) {
    ++position;
    if (token.substr(0, token.find(kFeatureSeparator)) == std::to_string(position)) ++numbered_;
    const std::vector<std::string_view> parts = split_features(token, features_);
    for (std::size_t i = 0; i + 1 < columns_.size(); ++i) columns_[i].add(line, parts[i]);
  });
  if (first_line_ == 0) first_line_ = line;
  if (!is_gold(tags)) return;
  for_each_part(tags, ' ', [&](std::string_view tag) { columns_.back().add(line, tag); });
}

// Text of another domain also has many unknown words, but not the same few again and again.
bool ColumnCheck::Column::is_shifted() const {
  const Index values = std::ssize(unknown_values);
  if (is_closed) return cells >= 10 && 3 * unknown > 2 * cells;
  return cells >= 20 && 2 * unknown > cells && values < kFewValues && 3 * values < unknown;
}

bool ColumnCheck::is_gold(std::string_view tags) const {
  return tags.find_first_not_of("_-? ") != std::string_view::npos ||
         (!tags.empty() && columns_.back().known->id(tags.substr(0, 1)) != kUnknown);
}

void ColumnCheck::refuse_if_shifted() const {
  if (numbered_ >= 10 && 2 * numbered_ > columns_[0].cells)
    throw InputError(
        "{}:{}: expected {}, and found the words' numbers in the place of '{}'. Name the "
        "file's columns with -columns.",
        file_, first_line_, layout_.description(), columns_[0].name);
  for (const Column& column : columns_) {
    if (!column.is_shifted()) continue;
    std::vector<std::string_view> values(column.unknown_values.begin(),
                                         column.unknown_values.end());
    values.resize(std::min<std::size_t>(values.size(), 5));
    throw InputError(
        "{}:{}: expected {}, and found others: {} of {} cells in the place of '{}' hold what it "
        "never did in training, such as {:.200}. Fix the file, or name its columns with -columns.",
        file_, column.first_line, layout_.description(), column.unknown, column.cells, column.name,
        fmt::to_string(fmt::join(values, " ")));
  }
}

}  // namespace onmt
