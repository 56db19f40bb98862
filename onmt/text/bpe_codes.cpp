#include "onmt/text/bpe_codes.h"

#include <algorithm>
#include <numeric>
#include <queue>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/text/fields.h"
#include "onmt/text/letter_case.h"

namespace onmt {

void BpeStyle::describe(OptionSet& v, const std::string& prefix) {
  v(prefix + "bpe_mode", mode,
    "Which ends of a word are marked, unless the codes' first line says.",
    Choices<Mode>{{"suffix", Mode::suffix},
                  {"prefix", Mode::prefix},
                  {"both", Mode::both},
                  {"none", Mode::none}});
  v(prefix + "bpe_EOT_marker", end_marker, "The symbol that marks the end of a word.")
      .alias(prefix + "EOT_marker");
  v(prefix + "bpe_BOT_marker", start_marker, "The symbol that marks the start of a word.")
      .alias(prefix + "BOT_marker");
  v(prefix + "bpe_case_insensitive", ignores_case, "Choose the merges by the word in lower case.");
}

std::vector<std::string> BpeStyle::symbols(std::string_view word) const {
  std::vector<std::string> list;
  if (marks_start()) list.push_back(start_marker);
  for_each_character(ignores_case ? lowered(word) : std::string(word),
                     [&](std::string_view one) { list.emplace_back(one); });
  if (fuses_end)
    list.back() += end_marker;
  else if (marks_end())
    list.push_back(end_marker);
  return list;
}

std::string BpeStyle::header() const {
  if (fuses_end) return "#version: 0.2\n";
  return fmt::format("v3;{};{};{};{};{}\n", marks_start(), marks_end(), ignores_case, start_marker,
                     end_marker);
}

bool BpeCodes::read_header(const std::string& line, std::string_view name) {
  if (line.starts_with("#version:")) {
    if (!line.ends_with("0.1") && !line.ends_with("0.2"))
      throw InputError("{}:1: only versions 0.1 and 0.2 of BPE codes are known.", name);
    style_ = {.fuses_end = line.ends_with("0.2")};
    return true;
  }
  std::vector<std::string_view> fields = split_at(line, ';');
  if (fields.size() == 6 && fields[0] == "v3") {
    style_.start_marker = fields[4];
    style_.end_marker = fields[5];
    fields.erase(fields.begin());
  }
  if (fields.size() < 3 || (fields[0] != "true" && fields[0] != "false")) return false;
  using Mode = BpeStyle::Mode;
  const bool marks_end = fields[1] == "true";
  style_.mode = fields[0] == "true" ? (marks_end ? Mode::both : Mode::prefix)
                                    : (marks_end ? Mode::suffix : Mode::none);
  style_.ignores_case = fields[2] == "true";
  return true;
}

BpeCodes::BpeCodes(const std::vector<std::string>& lines, std::string_view name, BpeStyle style)
    : style_(std::move(style)) {
  bool is_first = true;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (is_blank(lines[i])) continue;
    const std::string spaced = with_single_spaces(lines[i]);
    if (std::exchange(is_first, false) && read_header(spaced, name)) continue;
    // subword-nmt splits at ASCII spaces alone. fastBPE adds a count.
    std::vector<std::string_view> fields = split_at(spaced, ' ');
    if (fields.size() != 2 && split_at(lines[i], ' ').size() == 2) fields = split_at(lines[i], ' ');
    if (fields.size() == 3 && fields[2].find_first_not_of("0123456789") == std::string::npos)
      fields.pop_back();
    if (fields.size() != 2)
      throw InputError("{}:{}: expected two symbols to merge. Name a file of BPE codes.", name,
                       i + 1);
    merges_.insert(to_nfc(fields[0]) + " " + to_nfc(fields[1]));
  }
  if (merges_.size() == 0)
    throw InputError("'{}' holds no merges. Name a file of BPE codes.", name);
}

std::string BpeCodes::text() const {
  std::string text = style_.header();
  for (Index rank = 0; rank < merges_.size(); ++rank) text.append(merges_[rank]) += '\n';
  return text;
}

std::vector<std::string> BpeCodes::split(std::string_view word) const {
  std::vector<std::string> symbols = style_.symbols(word);
  // The original text of each symbol, since symbols hold markers and may be lowercased.
  std::vector<std::string> pieces(style_.marks_start() ? 1 : 0);
  for_each_character(word, [&](std::string_view one) { pieces.emplace_back(one); });
  pieces.resize(symbols.size());

  // The symbols form a linked list. A queue holds each possible merge's rank and left symbol.
  const Index size = std::ssize(symbols), none = merges_.size();
  std::vector<Index> next(size), previous(size), ranks(size);
  std::iota(next.begin(), next.end(), 1);
  std::iota(previous.begin(), previous.end(), -1);
  using Merge = std::pair<Index, Index>;
  std::priority_queue<Merge, std::vector<Merge>, std::greater<>> queue;
  const auto offer = [&](Index i) {
    if (i < 0) return;
    ranks[i] =
        next[i] < size ? merges_.find(symbols[i] + " " + symbols[next[i]]).value_or(none) : none;
    if (ranks[i] < none) queue.emplace(ranks[i], i);
  };
  for (Index i = 0; i < size; ++i) offer(i);

  // The best merge is applied at all of its occurrences before new pairs are looked at.
  for (std::vector<Index> merged; !queue.empty(); merged.clear()) {
    for (const Index best = queue.top().first; !queue.empty() && queue.top().first == best;
         queue.pop()) {
      const Index left = queue.top().second, right = next[left];
      if (ranks[left] != best) continue;
      symbols[left] += symbols[right];
      pieces[left] += std::exchange(pieces[right], {});
      ranks[left] = ranks[right] = none;
      next[left] = next[right];
      if (next[left] < size) previous[next[left]] = left;
      merged.push_back(left);
    }
    for (const Index i : merged) {
      offer(i);
      offer(previous[i]);
    }
  }
  std::erase(pieces, "");
  return pieces;
}

}  // namespace onmt
