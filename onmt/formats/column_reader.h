#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "onmt/formats/column_layout.h"
#include "onmt/io/line_reader.h"
#include "onmt/text/analysis.h"

namespace onmt {

// A sentence of a CoNLL file, with all that is needed to write it back.
struct ColumnSentence {
  struct Cell {
    std::size_t start;
    std::size_t size;
  };
  struct Token {
    std::size_t line;
    std::vector<Cell> cells;
  };
  struct Problem {
    std::size_t token;
    std::string text;
  };
  // A sentence gives one example or, with semantic roles, one for each predicate.
  struct Example {
    std::string source;  // Words with their features, as in a line of text.
    std::string tags;    // Empty if the file has none.
  };

  Index first_line = 0;
  std::vector<std::string> lines;  // Includes comments and the closing blank line.
  std::vector<Token> tokens;
  std::vector<Example> examples;  // Empty if the sentence was skipped as bad.
  Analysis analysis;              // What the columns hold, if the reader was asked for that.

  std::string_view cell(std::size_t token, std::size_t column) const {
    const auto [start, size] = tokens[token].cells[column];
    return std::string_view(lines[tokens[token].line]).substr(start, size);
  }
  Index line_of(std::size_t token) const { return first_line + Index(tokens[token].line); }
};

// Replaces spaces and feature separators, so that the cell is exactly one token.
std::string as_token(std::string_view cell);

class ColumnReader {
 public:
  // `layout` comes from ColumnLayout::completed().
  // With `reads_analyses`, which -format lisa implies, each sentence is one example.
  ColumnReader(LineReader lines, ColumnLayout layout, bool needs_tags, bool reads_analyses = false);

  const ColumnLayout& layout() const { return layout_; }
  const std::string& name() const { return lines_.name(); }
  bool is_ready() { return lines_.is_ready(); }

  bool next(ColumnSentence& sentence);
  // The sentence's lines, with `tags` (one string per example) replacing or adding the tag columns.
  std::string with_tags(const ColumnSentence& sentence, std::span<const std::string> tags) const;

 private:
  using Problem = ColumnSentence::Problem;

  void take_line(ColumnSentence& sentence) const;
  std::optional<Problem> check_cells(const ColumnSentence& sentence) const;
  std::optional<Problem> add_examples(ColumnSentence& sentence) const;
  std::optional<Problem> add_analysis(ColumnSentence& sentence);
  std::string source_of(const ColumnSentence& sentence, std::optional<std::size_t> predicate) const;
  std::vector<std::size_t> predicates_of(const ColumnSentence& sentence) const;

  LineReader lines_;
  ColumnLayout layout_;
  bool needs_tags_;
  bool reads_analyses_;
  std::set<std::string>
      words_seen_;  // With tags_seen_: the first few, to tell the two columns apart.
  std::set<std::string> tags_seen_;
};

}  // namespace onmt
