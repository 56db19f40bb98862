#include "onmt/formats/tree_columns.h"

#include <fmt/format.h>

#include <map>

#include "onmt/formats/brackets.h"
#include "onmt/text/fields.h"

namespace onmt {
namespace {

using TreeProblem = std::optional<ColumnSentence::Problem>;

bool is_universal(std::string_view tag) {
  constexpr std::array kTags = {"ADJ",   "ADP",   "ADV", "AUX",  "CCONJ", "DET",
                                "INTJ",  "NOUN",  "NUM", "PART", "PRON",  "PROPN",
                                "PUNCT", "SCONJ", "SYM", "VERB", "X"};
  return std::ranges::count(kTags, tag) > 0;
}

// CoNLL-U's column for these tags.
std::string_view column_of_tags(const Analysis& analysis) {
  return std::ranges::all_of(analysis.tags, is_universal) ? "upos" : "xpos";
}

Index head_number(const Analysis& analysis, Index word) {
  return analysis.heads[word] == word ? 0 : analysis.heads[word] + 1;
}

TreeProblem read_heads(std::span<const std::string> cells, Analysis& analysis) {
  constexpr const char* kRemedy = "Fix the file, or name its columns with -columns.";
  const Index count = std::ssize(cells);
  Index roots = 0;
  for (Index t = 0; t < count; ++t) {
    const auto problem = [&](const std::string& text) {
      return TreeProblem({std::size_t(t), fmt::format("{}. {}", text, kRemedy)});
    };
    const std::optional<Index> head = number_from<Index>(cells[t]);
    if (!head || *head < 0 || *head > count)
      return problem(
          fmt::format("the head '{:.80}' is not a number from 0 to {}", cells[t], count));
    if (*head == t + 1) return problem("this word is its own head");
    if (*head == 0 && ++roots > 1) return problem("this is the sentence's second root");
    if (*head == 0 && !analysis.relations.empty() && to_lower(analysis.relations[t]) != "root")
      return problem(fmt::format("the root's relation is '{:.80}', and must be 'root'",
                                 analysis.relations[t]));
    analysis.heads.push_back(*head == 0 ? t : *head - 1);
  }
  if (const auto word = first_word_in_cycle(analysis.heads))
    return TreeProblem(
        {std::size_t(*word), "the heads lead from this word back to it. Mend the tree."});
  return std::nullopt;
}

}  // namespace

std::optional<ColumnSentence::Problem> read_tags_and_tree(const ColumnSentence& sentence,
                                                          const ColumnLayout& layout,
                                                          bool are_needed, Analysis& analysis) {
  const auto cells_of = [&](std::string_view name) {
    std::vector<std::string> cells;
    if (const auto column = layout.find(name))
      for (std::size_t t = 0; t < sentence.tokens.size(); ++t)
        cells.push_back(to_nfc(as_token(sentence.cell(t, *column))));
    if (!are_needed && std::ranges::count(cells, "_") == std::ssize(cells)) cells.clear();
    return cells;
  };
  analysis.tags = cells_of("pos");
  analysis.relations = cells_of("deprel");
  return read_heads(cells_of("head"), analysis);
}

std::string as_role_columns(std::span<const std::string> words, const Analysis& analysis) {
  std::vector<std::vector<std::string>> columns;
  columns.reserve(analysis.roles.size());
  for (const std::string& roles : analysis.roles)
    columns.push_back(as_brackets(split_at(roles, ' ')));
  std::string text;
  for (Index t = 0; t < std::ssize(words); ++t) {
    text += fmt::format("{}\t{}\t{}", words[t], analysis.tags[t],
                        std::ranges::binary_search(*analysis.predicates, t) ? 'Y' : '-');
    for (const auto& column : columns) text.append("\t").append(column[t]);
    text += '\n';
  }
  return text + '\n';
}

std::string as_conllu(std::span<const std::string> words, const Analysis& analysis) {
  const bool has_upos = column_of_tags(analysis) == "upos";
  std::string text;
  for (Index t = 0; t < std::ssize(words); ++t)
    text += fmt::format("{}\t{}\t_\t{}\t{}\t_\t{}\t{}\t_\t_\n", t + 1, words[t],
                        has_upos ? analysis.tags[t] : "_", has_upos ? "_" : analysis.tags[t],
                        head_number(analysis, t), analysis.relations[t]);
  return text + '\n';
}

std::string as_conllu(const ColumnSentence& sentence, const ColumnLayout& layout,
                      const Analysis& analysis) {
  std::vector<std::string> lines = sentence.lines;
  for (Index t = 0; t < std::ssize(analysis.tags); ++t) {
    // From right to left, so that the offsets of the other cells stay valid.
    std::map<std::size_t, std::string, std::greater<>> cells;
    for (auto [name, text] : {std::pair{column_of_tags(analysis), analysis.tags[t]},
                              {"head", std::to_string(head_number(analysis, t))},
                              {"deprel", analysis.relations[t]}})
      if (const auto column = layout.find(name)) cells[*column] = std::move(text);
    const ColumnSentence::Token& token = sentence.tokens[t];
    for (const auto& [column, text] : cells)
      lines[token.line].replace(token.cells[column].start, token.cells[column].size, text);
  }
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

}  // namespace onmt
