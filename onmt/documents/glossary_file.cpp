#include "onmt/documents/glossary_file.h"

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

}  // namespace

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

}  // namespace onmt
