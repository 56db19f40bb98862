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

// Turns a column, a cell at a time, into tags. It may hold brackets or tags already.
class SpanColumn {
 public:
  // Nothing if the cell makes no sense here.
  std::optional<std::string> next(std::string_view cell);
  bool is_open() const { return !open_label_.empty(); }

 private:
  std::string open_label_;
};

std::vector<std::string> as_brackets(std::span<const std::string_view> tags);

}  // namespace onmt
