#include "onmt/formats/column_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/formats/brackets.h"
#include "onmt/formats/tree_columns.h"
#include "onmt/text/features.h"
#include "onmt/text/fields.h"

namespace onmt {
namespace {

using Cells = std::vector<ColumnSentence::Cell>;

constexpr std::size_t kMaxSentenceLines = 1'000'000;
constexpr Index kMaxPredicateDistance = 8;

Cells cells_between_spaces(std::string_view line) {
  Cells cells;
  for (std::size_t at = 0; (at = line.find_first_not_of(" \t", at)) < line.size();) {
    const std::size_t end = std::min(line.find_first_of(" \t", at), line.size());
    cells.push_back({at, end - at});
    at = end;
  }
  return cells;
}

// Cells are trimmed of spaces. Tabs at the end of the line add no cells.
Cells cells_between_tabs(std::string_view line) {
  Cells cells;
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  for (std::size_t at = 0; at < line.size();) {
    const std::size_t end = std::min(line.find('\t', at), line.size());
    const std::size_t start = std::min(line.find_first_not_of(' ', at), end);
    cells.push_back({start, line.substr(start, end - start).find_last_not_of(' ') + 1});
    at = end + 1;
  }
  return cells;
}

// "# newdoc" or "# ID=1", as opposed to "# SYM", which is a word and its tag.
bool reads_as_comment(std::string_view line) {
  return line.find('=') != std::string_view::npos ||
         (line.starts_with("# ") && line.size() > 2 && line[2] >= 'a' && line[2] <= 'z');
}

// CoNLL-U's ids of multiword tokens ("1-2") and empty nodes ("2.1").
bool is_range_or_empty_node(std::string_view id) {
  const std::size_t sign = id.find_first_not_of("0123456789");
  return sign > 0 && sign < id.size() - 1 && (id[sign] == '-' || id[sign] == '.') &&
         id[sign + 1] != '0';
}

std::string found_in(const ColumnSentence& sentence, std::size_t token) {
  const std::size_t count = sentence.tokens[token].cells.size();
  std::vector<std::string_view> cells(count);
  for (std::size_t column = 0; column < count; ++column)
    cells[column] = sentence.cell(token, column);
  return fmt::format("found {} ({:.200})", count, fmt::to_string(fmt::join(cells, " | ")));
}

}  // namespace

std::string as_token(std::string_view cell) {
  const std::string text = replaced(with_single_spaces(cell), " ", "_");
  return text.empty() ? "_" : replaced(text, kFeatureSeparator, "│");
}

ColumnReader::ColumnReader(LineReader lines, ColumnLayout layout, bool needs_tags,
                           bool reads_analyses)
    : lines_(std::move(lines)),
      layout_(std::move(layout)),
      needs_tags_(needs_tags),
      reads_analyses_(reads_analyses || layout_.has_analyses()) {
  for (const char* name : {"pos", "head", "deprel", "predicate"})
    if (needs_tags && layout_.has_analyses() && std::ranges::count(layout_.columns, name) != 1)
      throw InputError("The {} must have one '{}'. Name the file's columns with -columns.",
                       layout_.description(), name);
  if (needs_tags && !layout_.has_semantic_roles() && !layout_.find(layout_.selected.tag_column))
    throw InputError("The {} have no '{}'. Check -tag_column.", layout_.description(),
                     layout_.selected.tag_column);
}

bool ColumnReader::next(ColumnSentence& sentence) {
  sentence = {.first_line = lines_.line_number() + 1};
  bool is_bad = false;
  for (std::string line; lines_.next(line);) {
    if (sentence.lines.size() == kMaxSentenceLines)
      throw InputError("{}:{}: a sentence has over {} lines. End each with a blank line.", name(),
                       sentence.first_line, kMaxSentenceLines);
    sentence.lines.push_back(line);
    is_bad = is_bad || lines_.was_skipped();
    if (lines_.was_skipped()) continue;
    if (is_blank(line)) break;
    take_line(sentence);
  }
  if (is_bad || sentence.tokens.empty()) return !sentence.lines.empty();

  std::optional<Problem> problem = check_cells(sentence);
  if (!problem) problem = add_examples(sentence);
  if (!problem && reads_analyses_) problem = add_analysis(sentence);
  if (problem) {
    lines_.reject(problem->text, sentence.line_of(problem->token));
    sentence.examples.clear();
  }
  return true;
}

// Adds the last line as a token, unless it is a comment, -DOCSTART-, or a CoNLL-U range or empty
// node.
void ColumnReader::take_line(ColumnSentence& sentence) const {
  const std::string_view line = sentence.lines.back();
  const bool is_conllu = layout_.format == "conllu";
  const bool has_tabs = line.find('\t') < line.find_last_not_of(" \t");
  Cells cells = has_tabs ? cells_between_tabs(line) : cells_between_spaces(line);
  const std::string_view first = line.substr(cells[0].start, cells[0].size);
  const std::size_t expected = layout_.columns.size();
  // Some files have a tab after the word, and spaces after that.
  if (layout_.format == "conll" && cells.size() < expected && first.find(' ') > first.size())
    cells = cells_between_spaces(line);

  const bool fits =
      layout_.has_semantic_roles() ? cells.size() >= expected : cells.size() == expected;
  const bool may_be_word = has_tabs || (fits && !reads_as_comment(line));
  if (line.starts_with('#') && (is_conllu || (sentence.tokens.empty() && !may_be_word))) return;
  if (first == "-DOCSTART-" || (is_conllu && fits && is_range_or_empty_node(first))) return;
  sentence.tokens.push_back({sentence.lines.size() - 1, std::move(cells)});
}

std::vector<std::size_t> ColumnReader::predicates_of(const ColumnSentence& sentence) const {
  std::vector<std::size_t> tokens;
  const std::size_t column = *layout_.find(ColumnLayout::kPredicate);
  for (std::size_t t = 0; t < sentence.tokens.size(); ++t)
    if (const std::string_view cell = sentence.cell(t, column); cell != "-" && cell != "_")
      tokens.push_back(t);
  return tokens;
}

std::optional<ColumnReader::Problem> ColumnReader::check_cells(
    const ColumnSentence& sentence) const {
  const auto problem = [&](std::size_t token, std::string_view more) {
    return Problem{token, fmt::format("expected {}{}, and {}. Fix the file, or name its columns "
                                      "with -columns.",
                                      layout_.description(), more, found_in(sentence, token))};
  };
  const std::size_t named = layout_.columns.size();
  const std::optional<std::size_t> id =
      layout_.format == "conllu" ? layout_.find("id") : std::nullopt;
  for (std::size_t t = 0; t < sentence.tokens.size(); ++t) {
    const Cells& cells = sentence.tokens[t].cells;
    if (layout_.has_semantic_roles() ? cells.size() < named : cells.size() != named)
      return problem(t, "");
    if (std::ranges::count(cells, 0U, &ColumnSentence::Cell::size) > 0)
      return problem(t, ", none empty");
    if (id && sentence.cell(t, *id) != std::to_string(t + 1))
      return problem(t, fmt::format(" with the id {}", t + 1));
    if (!layout_.has_semantic_roles()) continue;
    const std::string_view predicate = sentence.cell(t, *layout_.find(ColumnLayout::kPredicate));
    if (is_bracket_cell(predicate) || SpanColumn().next(predicate))
      return problem(t, " before the roles");
  }
  if (!layout_.has_semantic_roles()) return std::nullopt;

  const bool is_unlabelled = !needs_tags_ && sentence.tokens[0].cells.size() == named;
  const std::size_t roles = is_unlabelled ? 0 : predicates_of(sentence).size();
  for (std::size_t t = 0; t < sentence.tokens.size(); ++t)
    if (sentence.tokens[t].cells.size() != named + roles)
      return problem(t, fmt::format(" and {} more, one for each predicate", roles));
  return std::nullopt;
}

// A predicate becomes one more feature: each word's distance from it.
std::string ColumnReader::source_of(const ColumnSentence& sentence,
                                    std::optional<std::size_t> predicate) const {
  std::string source;
  for (std::size_t t = 0; t < sentence.tokens.size(); ++t) {
    if (t > 0) source += ' ';
    source += as_token(sentence.cell(t, *layout_.find(layout_.selected.word_column)));
    for (const std::string& feature : layout_.selected.feature_columns)
      source.append(kFeatureSeparator).append(as_token(sentence.cell(t, *layout_.find(feature))));
    if (predicate)
      source += fmt::format(
          "{}{:+}", kFeatureSeparator,
          std::clamp(Index(t - *predicate), -kMaxPredicateDistance, kMaxPredicateDistance));
  }
  return source;
}

std::optional<ColumnReader::Problem> ColumnReader::add_examples(ColumnSentence& sentence) const {
  const std::size_t count = sentence.tokens.size();
  if (!layout_.has_semantic_roles()) {
    sentence.examples.push_back({source_of(sentence, std::nullopt)});
    std::string& tags = sentence.examples.back().tags;
    if (const auto column = layout_.find(layout_.selected.tag_column))
      for (std::size_t t = 0; t < count; ++t)
        tags += (t > 0 ? " " : "") + as_token(sentence.cell(t, *column));
    return std::nullopt;
  }

  for (const std::size_t predicate : predicates_of(sentence)) {
    const std::size_t column = layout_.columns.size() + sentence.examples.size();
    sentence.examples.push_back({source_of(sentence, predicate)});
    std::string& tags = sentence.examples.back().tags;
    SpanColumn spans;
    for (std::size_t t = 0; t < count && column < sentence.tokens[0].cells.size(); ++t) {
      const std::optional<std::string> tag = spans.next(sentence.cell(t, column));
      if (!tag || (t + 1 == count && spans.is_open()))
        return Problem{t,
                       fmt::format("'{:.80}' in column {} {}. Roles are (A0* * *), not nested, or "
                                   "B-A0 I-A0 O; they follow the {}.",
                                   sentence.cell(t, column), column + 1,
                                   tag ? "leaves a bracket open" : "is no role, or is out of place",
                                   layout_.description())};
      tags += (t > 0 ? " " : "") + as_token(*tag);
    }
  }
  return std::nullopt;
}

// Replaces the examples of the predicates by one of the whole sentence.
std::optional<ColumnReader::Problem> ColumnReader::add_analysis(ColumnSentence& sentence) {
  if (std::ssize(sentence.tokens) > Analysis::kMaxWords)
    return Problem{0, fmt::format("this sentence has over {} words. End each with a blank line.",
                                  Analysis::kMaxWords)};
  Analysis& analysis = sentence.analysis;
  if (auto problem = read_tags_and_tree(sentence, layout_, needs_tags_, analysis)) return problem;
  if (layout_.has_semantic_roles()) {
    const std::vector<std::size_t> predicates = predicates_of(sentence);
    analysis.predicates.emplace(predicates.begin(), predicates.end());
    for (ColumnSentence::Example& example : sentence.examples)
      if (!example.tags.empty()) analysis.roles.push_back(std::move(example.tags));
  }
  sentence.examples = {{source_of(sentence, std::nullopt), needs_tags_ ? analysis.to_line() : ""}};

  constexpr std::size_t kEnough = 200;
  for (std::size_t t = 0; needs_tags_ && t < analysis.tags.size() && words_seen_.size() < kEnough;
       ++t) {
    words_seen_.emplace(sentence.cell(t, *layout_.find(layout_.selected.word_column)));
    tags_seen_.insert(analysis.tags[t]);
    if (tags_seen_.size() > kEnough)
      return Problem{t, fmt::format("the column 'pos' has had {} values by now, and the words only "
                                    "{}. Name the file's columns in their order, with -columns.",
                                    tags_seen_.size(), words_seen_.size())};
  }
  return std::nullopt;
}

std::string ColumnReader::with_tags(const ColumnSentence& sentence,
                                    std::span<const std::string> tags) const {
  std::vector<std::string> lines = sentence.lines;
  // Edits from right to left, so that the offsets of the other cells stay valid.
  for (std::size_t e = tags.size(); e-- > 0;) {
    const std::vector<std::string_view> parts = split_at(tags[e], ' ');
    const std::size_t count = sentence.tokens[0].cells.size();
    const std::size_t column = layout_.has_semantic_roles()
                                   ? layout_.columns.size() + e
                                   : layout_.find(layout_.selected.tag_column).value_or(count);
    const bool has_brackets = layout_.has_semantic_roles() &&
                              (column >= count || is_bracket_cell(sentence.cell(0, column)));
    const std::vector<std::string> cells =
        has_brackets ? as_brackets(parts) : std::vector<std::string>(parts.begin(), parts.end());

    for (std::size_t t = 0; t < sentence.tokens.size(); ++t) {
      const auto& [number, own] = sentence.tokens[t];
      const bool has_tabs = count == 1 || sentence.lines[number].find('\t') != std::string::npos;
      if (column < count)
        lines[number].replace(own[column].start, own[column].size, cells.at(t));
      else
        lines[number].insert(own.back().start + own.back().size,
                             (has_tabs ? "\t" : " ") + cells.at(t));
    }
  }
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace onmt
