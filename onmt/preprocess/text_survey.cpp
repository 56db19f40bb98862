#include "onmt/preprocess/text_survey.h"

#include <algorithm>

#include "onmt/text/language_tag.h"

namespace onmt {
namespace {

constexpr Index kInspectedInFull = 2000;
constexpr Index kLaterInspectedOneIn = 50;
constexpr std::size_t kMaxTags = 1000;

// Whether a token has a subword mark, as in "un@@ done", "▁un done", "un ￭done" or "un ##done".
bool has_mark(std::string_view word, std::string_view mark, bool is_first) {
  if (word.size() <= mark.size()) return false;
  if (mark == "@@") return word.ends_with(mark);
  if (mark == "##") return !is_first && word.starts_with(mark) && word[mark.size()] != '#';
  return word.starts_with(mark) || (mark == "￭" && word.ends_with(mark));
}

}  // namespace

void TextSurvey::SideSurvey::inspect(std::string_view line) {
  for (std::size_t m = 0; m < kMarks.size(); ++m) {
    bool is_marked = false;
    for_each_part(line, ' ', [&](std::string_view word) {
      is_marked = is_marked || has_mark(word, kMarks[m], word.data() == line.data());
    });
    if (is_marked) ++marked_lines[m];
  }
  for_each_character(line, [&](std::string_view character) {
    if (const Script script = script_of(character); script != kCommonScript && script != kAnyScript)
      ++letters[script];
  });
}

void TextSurvey::count_tags(std::string_view line) {
  while (true) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    const std::string_view tag = leading_tag(line);
    if (tag.empty()) return;
    if (tags_.size() < kMaxTags || tags_.contains(tag)) ++tags_[std::string(tag)];
    line.remove_prefix(tag.size());
  }
}

void TextSurvey::add(const SentencePair& pair) {
  for (const Side side : kSides) sides_[side].bytes += std::ssize(pair.text[side]);
  count_tags(pair.text[kSource]);
  ++pairs_;
  if (pairs_ > kInspectedInFull && pairs_ % kLaterInspectedOneIn != 0) return;
  ++inspected_;
  for (const Side side : kSides) sides_[side].inspect(pair.text[side]);
}

std::string_view TextSurvey::subword_mark() const {
  constexpr double kMinShareOfLines = 0.05;
  for (const SideSurvey& side : sides_)
    for (std::size_t m = 0; m < kMarks.size(); ++m)
      if (double(side.marked_lines[m]) > kMinShareOfLines * double(inspected_)) return kMarks[m];
  return "";
}

bool TextSurvey::shares_scripts() const {
  BySide<double> totals{};
  for (const Side side : kSides)
    for (const auto& [script, count] : sides_[side].letters) totals[side] += double(count);
  if (totals[kSource] == 0 || totals[kTarget] == 0) return true;

  double overlap = 0;
  for (const auto& [script, count] : sides_[kSource].letters)
    if (const auto other = sides_[kTarget].letters.find(script);
        other != sides_[kTarget].letters.end())
      overlap += std::min(double(count) / totals[kSource], double(other->second) / totals[kTarget]);
  return overlap >= 0.5;
}

std::vector<std::string> TextSurvey::tags() const {
  // A quotation can look like a tag, but few lines start with one.
  constexpr double kMinShareOfLines = 0.01;
  std::vector<std::string> names;
  Index total = 0;
  for (const auto& [tag, count] : tags_) {
    names.push_back(tag);
    total += count;
  }
  if (double(total) < kMinShareOfLines * double(pairs_))
    std::erase_if(names, [](const std::string& name) { return name != kSyntheticTag; });
  return names;
}

}  // namespace onmt
