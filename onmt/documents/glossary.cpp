#include "onmt/documents/glossary.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <span>
#include <tuple>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/glossary_file.h"
#include "onmt/io/line_reader.h"

namespace onmt {
namespace {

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

Glossary::Glossary(const std::string& path, const ReadOptions& options,
                   const std::array<std::string, 2>& languages) {
  read_glossary_file(path, options, languages,
                     [&](const Pair& pair, Index line) { add(pair.first, pair.second, line); });
  if (entries_.empty())
    throw InputError("'{}' holds no terms. Write a source, a tab and a target on each line.",
                     input_name(path));
  constexpr std::size_t kMaxListed = 10;
  const auto conflicts = sort();
  for (const auto& [line, earlier] :
       std::span(conflicts).first(std::min(kMaxListed, conflicts.size())))
    log::warning(
        "{}:{}: line {} has another target for this source, which is used instead. Remove one.",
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
