#include "onmt/formats/brackets.h"

namespace onmt {

bool is_bracket_cell(std::string_view cell) {
  if (cell.ends_with(')')) cell.remove_suffix(1);
  if (!cell.ends_with('*')) return false;
  cell.remove_suffix(1);
  return cell.empty() || (cell.size() > 1 && cell[0] == '(' &&
                          cell.find_first_of("()*", 1) == std::string_view::npos);
}

std::optional<std::string> SpanColumn::next(std::string_view cell) {
  if (!is_bracket_cell(cell)) {
    const bool is_tag =
        cell == "O" || (cell.size() > 2 && (cell.starts_with("B-") || cell.starts_with("I-")));
    return is_tag && !is_open() ? std::optional(std::string(cell)) : std::nullopt;
  }
  const bool opens = cell.starts_with('(');
  const bool closes = cell.ends_with(')');
  if (opens ? is_open() : closes && !is_open()) return std::nullopt;
  if (opens) open_label_ = cell.substr(1, cell.find('*') - 1);
  std::string tag = !is_open() ? "O" : (opens ? "B-" : "I-") + open_label_;
  if (closes) open_label_.clear();
  return tag;
}

std::vector<std::string> as_brackets(std::span<const std::string_view> tags) {
  const auto label = [&](std::size_t t) { return tags[t].size() > 2 ? tags[t].substr(2) : ""; };
  const auto continues = [&](std::size_t t) {
    return t > 0 && t < tags.size() && tags[t].starts_with("I-") && label(t) == label(t - 1);
  };
  std::vector<std::string> cells(tags.size(), "*");
  for (std::size_t t = 0; t < tags.size(); ++t) {
    if (label(t).empty()) continue;
    if (!continues(t)) cells[t] = std::string("(").append(label(t)) + "*";
    if (!continues(t + 1)) cells[t] += ')';
  }
  return cells;
}

}  // namespace onmt
