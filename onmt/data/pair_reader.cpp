#include "onmt/data/pair_reader.h"

#include "onmt/base/error.h"
#include "onmt/text/unicode.h"

namespace onmt {

PairReader::PairReader(const BySide<std::string>& paths)
    : readers_{LineReader(paths[kSource]), LineReader(paths[kTarget])} {}

bool PairReader::next(SentencePair& pair) {
  while (true) {
    const bool has_source = readers_[kSource].next(pair.text[kSource]);
    const bool has_target = readers_[kTarget].next(pair.text[kTarget]);
    if (!has_source || !has_target) {
      const Side longer = has_source ? kSource : kTarget;
      check_the_end(longer, has_source || has_target ? pair.text[longer] : "");
      return false;
    }
    pair.line = readers_[kSource].line_number();
    const auto blank_sides = std::ranges::count_if(pair.text, is_blank);
    if (blank_sides < 2) last_line_with_text_ = pair.line;
    if (blank_sides == 0) break;
  }
  ++pair_count_;
  return true;
}

// `line` is the first one that only the longer file has.
void PairReader::check_the_end(Side longer, std::string line) {
  bool has_extra_text = !is_blank(line);
  while (readers_[longer].next(line)) has_extra_text = has_extra_text || !is_blank(line);

  const auto& [source, target] = readers_;
  if (has_extra_text)
    throw InputError(
        "The line counts differ: {} in '{}', {} in '{}'. Line i of one must translate line i of "
        "the other. Look for a missing, split or extra line.",
        source.line_number(), source.name(), target.line_number(), target.name());
  if (pair_count_ == 0)
    throw InputError("'{}' and '{}' have no line with text on both sides. Check the paths.",
                     source.name(), target.name());
}

}  // namespace onmt
