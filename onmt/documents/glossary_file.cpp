#include "onmt/documents/glossary_file.h"

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/xml_units.h"
#include "onmt/formats/file_start.h"
#include "onmt/formats/record_parser.h"
#include "onmt/formats/table_dialect.h"
#include "onmt/io/decoders.h"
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
  return (is_listed(title(source), " source src term ") &&
          is_listed(title(target), " target tgt trg translation ")) ||
         standard_columns({source, target}) == BySide<Index>{0, 1};
}

bool is_glossary_header(const std::vector<std::string>& cells) {
  if (are_side_titles(cells[0], cells[1])) return true;
  const std::string source = language_named(cells[0]);
  const std::string target = source.empty() ? "" : language_named(cells[1]);
  // Codes of three letters, such as "cat" and "run", are too often terms.
  return languages_differ(source, target) && cells[0].size() != 3 && cells[1].size() != 3;
}

std::string problem_in_cells(const std::vector<std::string>& cells, bool has_delimiter) {
  if (!has_delimiter)
    return "the line has no tab, or not the file's delimiter. Write a source, a tab and a target "
           "on each line.";
  if (cells[0].empty() || cells.size() < 2 || cells[1].empty())
    return fmt::format(
        "column {} is empty. Put the source in the first, and the target in the second.",
        cells[0].empty() ? 1 : 2);
  if (std::max(cells[0].size(), cells[1].size()) > kMaxTermBytes)
    return fmt::format("a term is longer than {} bytes. Shorten it.", kMaxTermBytes);
  return "";
}

// A tab, if the file has one. Otherwise whichever of a semicolon and a comma fits more lines.
char glossary_delimiter(std::string_view start) {
  if (names_delimiter(start.substr(0, start.find('\n')))) return start[4];
  if (start.find('\t') != std::string_view::npos) return '\t';
  const TableTrial comma(start, ',', true), semicolon(start, ';', true);
  return semicolon.fit > 0 && semicolon.fit >= comma.fit ? ';' : ',';
}

std::vector<std::string> csv_cells(std::string_view line, char delimiter, LineReader& reader) {
  RecordParser parser(delimiter, /*has_quotes=*/true);
  if (parser.take(line) != RecordParser::Result::whole)
    reader.reject("a quoted term does not end on its line. Double the quotation marks inside it.");
  std::vector<std::string> cells;
  for (const std::string& field : parser.fields()) cells.push_back(with_single_spaces(field));
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

// Skips blank lines, comments, a header, and a title above the header.
void read_term_table(LineReader reader, std::string_view start, VisitTerm visit) {
  const char delimiter = glossary_delimiter(start);
  Index titles = title_lines(start, delimiter);
  bool is_first = true, has_warned = false;
  for (std::string line; reader.next(line);) {
    if (is_blank(line) || titles-- > 0 || names_delimiter(line)) continue;
    const std::vector<std::string> cells =
        delimiter == '\t' ? cells_of(line) : csv_cells(line, delimiter, reader);
    if (cells.empty() || (cells.size() == 1 && cells[0].starts_with('#'))) continue;
    if (const std::string problem = problem_in_cells(cells, line.find(delimiter) < line.size());
        !problem.empty())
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

// Adds the terms under a TBX <langSet>: the preferred ones first, and none that is deprecated.
void collect_tbx_terms(const XmlNode& node, std::vector<std::string>& terms) {
  const XmlNode* term = node.child("term");
  if (term == nullptr) {
    for (const XmlNode& child : node.children) collect_tbx_terms(child, terms);
    return;
  }
  std::string notes;
  for (const XmlNode& child : node.children)
    if (child.name.starts_with("termNote")) notes += child.all_text();
  const auto says = [&](std::string_view word) { return notes.find(word) != std::string::npos; };
  const std::string text = with_single_spaces(term->all_text());
  if (!text.empty() && text.size() <= kMaxTermBytes && !says("deprecated") && !says("superseded") &&
      !says("notRecommended"))
    terms.insert(says("preferred") ? terms.begin() : terms.end(), text);
}

// Every source term of a concept gets its first target term. Languages that are not given are the
// first ones in the file.
void read_tbx(EditedCopy file, const std::string& name, std::array<std::string, 2> languages,
              VisitTerm visit) {
  const bool is_target_given = !languages[kTarget].empty();
  const auto take_concept = [&](const XmlNode& entry, std::span<const XmlNode> /*ancestors*/) {
    const Index line = file.line_at(entry.start_tag.begin);
    BySide<std::vector<std::string>> terms;
    for (const XmlNode& section : entry.children) {
      const std::string code = canonical_language(section.attribute("lang"));
      if (code.empty()) continue;
      const auto is_for = [&](Side side) {
        return !languages[side].empty() && !languages_differ(code, languages[side]);
      };
      for (const Side side : kSides)
        if (languages[side].empty() && !is_for(kSource) && !is_for(kTarget)) languages[side] = code;
      if (is_for(kSource) || is_for(kTarget))
        collect_tbx_terms(section, terms[is_for(kSource) ? kSource : kTarget]);
      else if (!is_target_given)
        throw InputError(
            "{}:{}: the file has more than two languages. Choose with -src_lang and -tgt_lang.",
            name, line);
    }
    for (const std::string& source : terms[kSource])
      if (!terms[kTarget].empty()) visit({source, terms[kTarget][0]}, line);
  };
  XmlUnitReader{" termEntry conceptEntry ", take_concept}.read(file.original(), name);
  log::info("'{}': from {} to {}.", name, languages[kSource], languages[kTarget]);
}

}  // namespace

void read_glossary_file(const std::string& path, const ReadOptions& options,
                        const std::array<std::string, 2>& languages, VisitTerm visit) {
  constexpr std::size_t kMaxTbxBytes = 1 << 30;
  const std::string name = input_name(path);
  std::unique_ptr<ByteSource> bytes = unpacked(open_bytes(path), name);
  const std::string raw = pull_start(*bytes, kLookedAtBytes);
  const std::string declared = raw.starts_with("<?xml") ? declared_encoding(raw) : "";
  bytes = as_utf8(put_back(raw, std::move(bytes)), name,
                  declared.empty() ? options.encoding : declared);
  const std::string first = pull_start(*bytes, kLookedAtBytes), start = first_lines(first);
  bytes = put_back(first, std::move(bytes));
  if (has_root(start, "martif") || has_root(start, "tbx"))
    read_tbx(EditedCopy(pull_start(*bytes, kMaxTbxBytes)), name, languages, visit);
  else
    read_term_table({std::move(bytes), name, options.strict()}, start, visit);
}

}  // namespace onmt
