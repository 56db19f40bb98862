#include "onmt/documents/glossary.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "onmt/base/error.h"
#include "onmt/base/function_ref.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/io/line_reader.h"
#include "onmt/text/language.h"

namespace onmt {
namespace {

constexpr std::size_t kMaxTermBytes = 1000;

// Spreadsheets put quotes around a cell, and double those inside it.
std::string cell_text(std::string_view cell) {
  std::string text = with_single_spaces(cell);
  if (text.size() < 2 || !text.starts_with('"') || !text.ends_with('"')) return text;
  const std::string inner = text.substr(1, text.size() - 2);
  if (replaced(inner, "\"\"", "").find('"') != std::string::npos) return text;
  return with_single_spaces(replaced(inner, "\"\"", "\""));
}

// The line's tab-separated cells, without empty cells at the end.
std::vector<std::string> cells_of(std::string_view line) {
  constexpr std::size_t kMaxCells = 3;
  std::vector<std::string> cells;
  for (std::size_t start = 0; start <= line.size();) {
    const std::size_t tab = cells.size() + 1 == kMaxCells ? line.size() : line.find('\t', start);
    const TextSpan cell{start, std::min(tab, line.size())};
    cells.push_back(cell_text(cell.of(line)));
    start = cell.end + 1;
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

bool are_side_titles(const std::string& source, const std::string& target) {
  const auto title = [](const std::string& cell) {
    return to_lower(cell.substr(0, cell.find_first_of(" _(")));
  };
  return is_listed(title(source), " source src term ") &&
         is_listed(title(target), " target tgt trg translation ");
}

bool is_glossary_header(const std::vector<std::string>& cells) {
  if (are_side_titles(cells[0], cells[1])) return true;
  const std::string source = language_named(cells[0]);
  const std::string target = source.empty() ? "" : language_named(cells[1]);
  // Codes of three letters, such as "cat" and "run", are too often terms.
  return languages_differ(source, target) && cells[0].size() != 3 && cells[1].size() != 3;
}

std::string problem_in_cells(std::string_view line, const std::vector<std::string>& cells) {
  if (line.find('\t') == std::string_view::npos)
    return line.find_first_of(",;") == std::string_view::npos
               ? "the line has no tab. Write a source, a tab and a target on each line."
               : "the line has no tab. If the file is CSV, save it as tab-separated text.";
  if (cells[0].empty() || cells.size() < 2 || cells[1].empty())
    return fmt::format(
        "column {} is empty. Put the source in the first, and the target in the "
        "second, with one tab between them.",
        cells[0].empty() ? 1 : 2);
  if (std::max(cells[0].size(), cells[1].size()) > kMaxTermBytes)
    return fmt::format("a term is longer than {} bytes. Shorten it.", kMaxTermBytes);
  return "";
}

// Calls `visit` with each pair and its line number. Skips blank lines, comments and a header.
void read_glossary_file(const std::string& path, const ReadOptions& options,
                        FunctionRef<void(const Glossary::Pair&, Index)> visit) {
  LineReader reader(path, options.strict());
  bool is_first = true;
  bool has_warned = false;
  for (std::string line; reader.next(line);) {
    const std::vector<std::string> cells = cells_of(line);
    if (cells.empty() || (cells.size() == 1 && (cells[0].starts_with('#') || line == "sep=\t")))
      continue;
    if (const std::string problem = problem_in_cells(line, cells); !problem.empty())
      reader.reject(problem);
    if (cells.size() > 2 && !std::exchange(has_warned, true))
      log::warning("{}:{}: only the first two columns are read, as source and target.",
                   reader.name(), reader.line_number());
    if (is_first && are_side_titles(cells[1], cells[0]))
      reader.reject("the header puts the target first. Swap the columns.");
    if (std::exchange(is_first, false) && is_glossary_header(cells))
      log::info("{}:{}: '{}' and '{}' are taken for a header.", reader.name(), reader.line_number(),
                cells[0], cells[1]);
    else
      visit({cells[0], cells[1]}, reader.line_number());
  }
}

std::u32string folded(std::u32string text) {
  for (char32_t& character : text)
    character = character == U'’' ? U'\'' : u_foldCase(UChar32(character), U_FOLD_CASE_DEFAULT);
  return text;
}

// Whether `text` has a capital wherever `entry` has one. The two differ only in case.
bool has_capitals_of(std::u32string_view entry, std::u32string_view text) {
  return std::ranges::equal(entry, text, [](char32_t wanted, char32_t got) {
    return wanted == got || u_isupper(UChar32(wanted)) == 0;
  });
}

struct GlossaryMatch {
  TextSpan span;
  std::size_t characters;
  const std::string* target;
};

std::vector<Term> longest_first(std::vector<GlossaryMatch> matches, std::size_t text_size,
                                const std::vector<TextSpan>& taken) {
  std::string is_taken(text_size, 0);
  const auto take = [&](TextSpan span) { std::fill_n(&is_taken[span.begin], span.size(), 1); };
  std::ranges::for_each(taken, take);
  std::ranges::stable_sort(matches, std::greater(), &GlossaryMatch::characters);
  std::vector<Term> terms;
  for (const GlossaryMatch& match : matches) {
    if (match.span.of(is_taken).find('\1') != std::string_view::npos) continue;
    take(match.span);
    terms.push_back({match.span, *match.target});
  }
  std::ranges::sort(terms, {}, [](const Term& term) { return term.source.begin; });
  return terms;
}

}  // namespace

Glossary::Glossary(const std::string& path, const ReadOptions& options) {
  read_glossary_file(path, options,
                     [&](const Pair& pair, Index line) { add(pair.first, pair.second, line); });
  if (entries_.empty())
    throw InputError("'{}' holds no terms. Write a source, a tab and a target on each line.",
                     input_name(path));
  constexpr std::size_t kMaxListed = 10;
  const auto conflicts = sort();
  for (const auto& [line, earlier] :
       std::span(conflicts).first(std::min(kMaxListed, conflicts.size())))
    log::warning("{}:{}: line {} has another target for this source, and counts. Remove one.",
                 input_name(path), line, earlier);
  if (conflicts.size() > kMaxListed)
    log::warning("'{}' has {} such lines in all.", input_name(path), conflicts.size());
}

Glossary::Glossary(const std::vector<Pair>& pairs) {
  for (const auto& [source, target] : pairs) {
    if (is_blank(source) || is_blank(target))
      throw InputError("Glossary entry {} lacks a side. Give both.", size() + 1);
    add(source, target, size() + 1);
  }
  sort();
}

void Glossary::add(std::string_view source, std::string_view target, Index line) {
  const std::u32string characters = code_points(to_nfc(with_single_spaces(source)));
  entries_.push_back({folded(characters), characters, to_nfc(with_single_spaces(target)), line});
}

// Capitals sort first, so the first entry that matches a text is the most specific.
std::vector<std::pair<Index, Index>> Glossary::sort() {
  std::ranges::sort(entries_, {}, [](const Entry& e) { return std::tie(e.key, e.source, e.line); });
  std::vector<std::pair<Index, Index>> conflicts;
  std::vector<Entry> distinct;
  for (Entry& entry : entries_) {
    if (distinct.empty() || distinct.back().source != entry.source)
      distinct.push_back(std::move(entry));
    else if (distinct.back().target != entry.target)
      conflicts.emplace_back(entry.line, distinct.back().line);
  }
  entries_ = std::move(distinct);
  std::ranges::sort(conflicts);
  return conflicts;
}

std::vector<Term> Glossary::find(std::string_view text, const std::vector<TextSpan>& taken) const {
  const std::u32string characters = code_points(text);
  const std::u32string keys = folded(characters);
  std::vector<std::size_t> offsets = {0};
  for_each_character(text,
                     [&](std::string_view c) { offsets.push_back(offsets.back() + c.size()); });

  std::vector<GlossaryMatch> matches;
  for (std::size_t start = 0; start < keys.size(); ++start) {
    if (is_inside_word(text, offsets[start])) continue;
    // Sorted entries are a trie: each character narrows their range.
    std::span<const Entry> range = entries_;
    for (std::size_t length = 1; start + length <= keys.size() && !range.empty(); ++length) {
      range = std::ranges::equal_range(range, keys[start + length - 1], {},
                                       [&](const Entry& entry) { return entry.key[length - 1]; });
      const TextSpan span{offsets[start], offsets[start + length]};
      bool is_done = is_inside_word(text, span.end);
      for (; !range.empty() && range[0].key.size() == length; range = range.subspan(1)) {
        if (is_done || !has_capitals_of(range[0].source, {&characters[start], length})) continue;
        matches.push_back({span, length, &range[0].target});
        is_done = true;
      }
    }
  }
  return longest_first(std::move(matches), text.size(), taken);
}

}  // namespace onmt
