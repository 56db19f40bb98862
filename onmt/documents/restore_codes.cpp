// Puts a sentence's inline codes into its translation: each protected span replaces its stand-in
// (the number that the model saw instead), and tags go around the aligned words.
#include <algorithm>
#include <set>

#include "onmt/base/error.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/coded_sentence.h"
#include "onmt/documents/span_syntax.h"
#include "onmt/documents/tag_placement.h"

namespace onmt {
namespace {

// A span of the translation that a code replaces, or that is deleted.
struct CodeSlot {
  TextSpan span;
  std::size_t code = InlineCode::kNone;
};

// Where `word` occurs, other than inside a word or a number such as 71.5.
std::vector<TextSpan> whole_occurrences(std::string_view word, std::string_view text) {
  const auto is_inside_number = [&](std::size_t sign) {
    return sign > 0 && sign + 1 < text.size() && (text[sign] == '.' || text[sign] == ',') &&
           SyntaxCursor::is_digit(text[sign - 1]) && SyntaxCursor::is_digit(text[sign + 1]);
  };
  std::vector<TextSpan> spans;
  for (std::size_t at = text.find(word); at < text.size(); at = text.find(word, at + 1)) {
    const std::size_t end = at + word.size();
    if (!is_inside_word(text, at) && !is_inside_word(text, end) && !is_inside_number(end) &&
        (at == 0 || !is_inside_number(at - 1)))
      spans.push_back({at, end});
  }
  return spans;
}

bool overlaps_any(const std::vector<TextSpan>& sorted, TextSpan span) {
  const auto next = std::ranges::upper_bound(sorted, span.begin, {}, &TextSpan::end);
  return next != sorted.end() && next->overlaps(span);
}

std::vector<TextSpan> in_text_order(std::vector<TextSpan> spans) {
  std::ranges::sort(spans, {}, &TextSpan::begin);
  return spans;
}

// Extra copies of stand-ins that the model wrote. They are deleted.
std::vector<TextSpan> stray_stand_ins(const Sentence& sentence,
                                      const std::vector<InlineCode>& codes,
                                      const AlignedText& translation) {
  std::set<std::string_view> stand_ins;
  std::vector<TextSpan> in_source;
  for (const InlineCode& code : codes) {
    if (code.kind != InlineCode::Kind::placeholder) continue;
    stand_ins.insert(code.span.of(sentence.text));
    in_source.push_back(code.span);
  }
  const std::vector<TextSpan> terms = in_text_order(translation.terms);
  std::vector<TextSpan> strays;
  for (const std::string_view stand_in : stand_ins) {
    const auto is_ours = [&](TextSpan span) { return overlaps_any(in_source, span); };
    if (!std::ranges::all_of(whole_occurrences(stand_in, sentence.text), is_ours)) continue;
    for (const TextSpan span : whole_occurrences(stand_in, translation.text))
      if (!overlaps_any(terms, span)) strays.push_back(span);
  }
  return in_text_order(std::move(strays));
}

// A placeholder brings its own quotation marks or brackets. If the sentence has no others, those
// that the model wrote are deleted.
void delete_invented_quotes(const Sentence& sentence, const std::vector<InlineCode>& codes,
                            AlignedText& translation) {
  const auto marks_in = [](std::string_view text) {
    constexpr std::u32string_view kMarks = U"\"'„“”‚‘’«»‹›()[]";
    std::vector<TextSpan> marks;
    for_each_character(text, [&](std::string_view c) {
      const auto at = std::size_t(c.data() - text.data());
      const bool is_apostrophe = (c == "'" || c == "’") && is_letter(character_before(text, at));
      if (!is_apostrophe && kMarks.find(character_at(c, 0)) < kMarks.size())
        marks.push_back({at, at + c.size()});
    });
    return marks;
  };
  if (std::ranges::none_of(codes, &InlineCode::is_enclosed) || !marks_in(sentence.text).empty())
    return;
  const std::vector<TextSpan> terms = in_text_order(translation.terms);
  std::vector<TextSpan> marks = marks_in(translation.text);
  std::ranges::reverse(marks);
  for (const TextSpan mark : marks)
    if (!overlaps_any(terms, mark)) translation.replace(mark, "");
}

// Gives each such number its no-break space again, if a unit or a word still follows it.
void bind_numbers(const SentenceMarkup& markup, AlignedText& translation) {
  const std::string& text = translation.text;
  for (const auto& [number, space] : markup.bound_numbers)
    for (std::size_t at = text.find(number); at < text.size(); at = text.find(number, at + 1)) {
      const std::size_t end = at + number.size();
      const TextSpan gap{end, end + (character_at(text, end) == ' ' ? 1 : 0)};
      const bool is_in_term = overlaps_any(in_text_order(translation.terms), {at, end});
      if (is_in_term || is_digit(character_before(text, at)) || gap.size() == 0) continue;
      translation.replace(gap, space);
      break;
    }
}

// Placeholders such as %s get their values by position, so they keep the order of the source.
void keep_arguments_in_order(const Sentence& sentence, AlignedText& translation) {
  std::vector<std::size_t> unnumbered;
  std::vector<TextSpan> places;
  for (std::size_t i = 0; i < sentence.terms.size(); ++i) {
    if (!holds_unnumbered_placeholder(sentence.terms[i].original)) continue;
    unnumbered.push_back(i);
    places.push_back(translation.terms[i]);
  }
  places = in_text_order(std::move(places));
  for (std::size_t k = 0; k < places.size(); ++k) translation.terms[unnumbered[k]] = places[k];
}

// Tags may hold such placeholders too. If their order has changed, all codes go in source order.
void keep_tags_with_arguments_in_order(const std::vector<InlineCode>& codes,
                                       std::vector<CodeSlot>& slots) {
  std::vector<std::size_t> arguments;
  for (const CodeSlot& slot : slots)
    if (slot.code != InlineCode::kNone && holds_unnumbered_placeholder(codes[slot.code].original))
      arguments.push_back(slot.code);
  if (std::ranges::is_sorted(arguments)) return;
  std::size_t next = 0;
  for (CodeSlot& slot : slots)
    if (slot.code != InlineCode::kNone) slot.code = next++;
}

// Widens `place` over the space that was added beside a stand-in, if the next word is unchanged.
TextSpan rejoined(TextSpan place, std::string_view target, const InlineCode& code,
                  std::string_view source) {
  const auto word_after = [](std::string_view text, std::size_t at) {
    SyntaxCursor cursor(text, at);
    return cursor.take(" ") && cursor.take_name() ? cursor.taken() : "";
  };
  const auto word_before = [](std::string_view text, std::size_t at) {
    if (character_before(text, at) != ' ') return std::string_view();
    TextSpan word{at - 1, at - 1};
    while (word.begin > 0 && SyntaxCursor::is_letter(text[word.begin - 1])) --word.begin;
    return word.of(text);
  };
  const auto agree = [](std::string_view a, std::string_view b) { return !a.empty() && a == b; };
  if (code.touches_right && agree(word_after(target, place.end), word_after(source, code.span.end)))
    ++place.end;
  if (code.touches_left &&
      agree(word_before(target, place.begin), word_before(source, code.span.begin)))
    --place.begin;
  return place;
}

std::vector<CodeSlot> slots_of(const Sentence& sentence, const std::vector<InlineCode>& codes,
                               const AlignedText& translation) {
  const std::vector<TextSpan> strays = stray_stand_ins(sentence, codes, translation);
  std::vector<CodeSlot> slots;
  if (sentence.needs_alignment) {
    std::vector<std::size_t> cuts;
    cuts.reserve(codes.size());
    for (const InlineCode& code : codes) cuts.push_back(code.span.begin);
    const WordLinks links(sentence, translation, cuts, strays);
    for (const PlacedTag& tag : place_tags(sentence.text, codes, links))
      slots.push_back({{tag.position, tag.position}, tag.code});
  }
  for (std::size_t m = 0, term = 0; m < codes.size(); ++m) {
    if (!codes[m].is_term()) continue;
    while (sentence.terms[term].original.empty()) ++term;
    slots.push_back(
        {rejoined(translation.terms[term++], translation.text, codes[m], sentence.text), m});
  }
  for (TextSpan stray : strays) {
    if (character_before(translation.text, stray.begin) == ' ')
      --stray.begin;
    else if (character_at(translation.text, stray.end) == ' ')
      ++stray.end;
    slots.push_back({stray});
  }
  std::ranges::stable_sort(slots, {}, [&](const CodeSlot& slot) {
    // Sort a term by its first letter, since a tag may follow the space that its slot includes.
    const bool took_space = slot.span.size() > 0 && translation.text[slot.span.begin] == ' ';
    return slot.span.begin + (took_space && slot.code != InlineCode::kNone ? 1 : 0);
  });
  keep_tags_with_arguments_in_order(codes, slots);
  return slots;
}

}  // namespace

std::string restore_codes(const Sentence& sentence, const SentenceMarkup& markup,
                          AlignedText translation, const Escaping& escaping) {
  const std::vector<InlineCode>& codes = markup.codes;
  if (!codes.empty()) {
    require(translation.terms.size() == sentence.terms.size(), "a translation lacks a term");
    keep_arguments_in_order(sentence, translation);
    delete_invented_quotes(sentence, codes, translation);
  }
  bind_numbers(markup, translation);
  const std::string_view text = translation.text;
  std::string output;
  std::size_t done = 0;
  for (const CodeSlot& slot :
       codes.empty() ? std::vector<CodeSlot>() : slots_of(sentence, codes, translation)) {
    escaping.append(text, {done, slot.span.begin}, output);
    done = std::max(done, slot.span.end);
    if (slot.code == InlineCode::kNone) continue;
    const InlineCode& code = codes[slot.code];
    const bool needs_space = code.stands_alone && output.ends_with(' ');
    output += code.original;
    if (needs_space) output += ' ';
    if (code.kind == InlineCode::Kind::space && character_at(text, done) == ' ') ++done;
  }
  escaping.append(text, {done, text.size()}, output);
  return output;
}

}  // namespace onmt
