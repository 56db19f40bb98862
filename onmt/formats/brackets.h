// CoNLL-2005's spans, "(A0*  *  *)", from and to BIO tags, "B-A0  I-A0  I-A0".
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace onmt {

// Such as *, (A0*, *) and (V*).
bool is_bracket_cell(std::string_view cell);

// Converts a column to BIO tags, one cell at a time. The cells may be brackets or tags.
class SpanColumn {
 public:
  // Returns the cell's tag, or nothing if the cell is invalid at this position.
  std::optional<std::string> next(std::string_view cell);
  bool is_open() const { return !open_label_.empty(); }

 private:
  std::string open_label_;
};

std::vector<std::string> as_brackets(std::span<const std::string_view> tags);

}  // namespace onmt
