#include "onmt/formats/record_parser.h"

#include "onmt/base/unicode.h"

namespace onmt {

RecordParser::Result RecordParser::take(std::string_view line) {
  constexpr std::size_t kMaxFields = 10'000;
  constexpr std::size_t kNone = std::string_view::npos;
  if (is_in_quotes_)
    fields_.back() += '\n';
  else
    fields_.assign(1, "");

  while (fields_.size() <= kMaxFields) {
    const std::size_t stop = line.find(is_in_quotes_ ? '"' : delimiter_);
    const std::string_view text = line.substr(0, stop);
    if (is_in_quotes_) {
      fields_.back() += text;
      if (stop == kNone) return Result::needs_more;
      line.remove_prefix(stop + 1);
      if (line.starts_with('"')) {
        fields_.back() += '"';
        line.remove_prefix(1);
        continue;
      }
      is_in_quotes_ = false;
      const std::size_t end = line.find(delimiter_);
      if (!is_blank(line.substr(0, end))) return Result::malformed;
      line.remove_prefix(std::min(end, line.size()));
      continue;
    }

    const std::size_t quote = text.find('"');
    if (has_quotes_ && quote != kNone && is_blank(text.substr(0, quote))) {
      is_in_quotes_ = true;
      ++quoted_fields_;
      line.remove_prefix(quote + 1);
      continue;
    }
    bare_fields_with_quotes_ += quote != kNone ? 1 : 0;
    fields_.back() += text;
    if (stop == kNone) return Result::whole;
    fields_.emplace_back();
    line.remove_prefix(stop + 1);
  }
  return Result::malformed;
}

}  // namespace onmt
