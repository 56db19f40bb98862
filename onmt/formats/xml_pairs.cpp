#include "onmt/formats/xml_pairs.h"

#include <charconv>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"

namespace onmt {
namespace {

// These elements hold the original document's markup, such as <b>, and not its text.
bool holds_code(std::string_view name) {
  return name == "bpt" || name == "ept" || name == "ph" || name == "it" || name == "ut";
}

// Decodes <cp hex="...">, with which XLIFF 2 writes a control character.
void append_code_point(std::string_view hexadecimal, std::string& text) {
  std::uint32_t code = 0;
  std::from_chars(hexadecimal.data(), hexadecimal.data() + hexadecimal.size(), code, 16);
  if (code > 0 && code < 0xD800) append_utf8(code, text);
}

}  // namespace

void XmlPairs::capture(std::string& text) {
  text.clear();
  captured_ = &text;
  captured_depth_ = depth();
}

void XmlPairs::element_started(const Element& element) {
  if (captured_ == nullptr) return on_start(element);
  if (code_depth_ == 0 &&
      (holds_code(element.name) || element.attribute("mtype") == "x-sdl-deleted"))
    code_depth_ = depth();
  if (element.attribute("mtype") == "seg") {
    part_depth_ = depth();
    part_start_ = captured_->size();
  }
  if (code_depth_ == 0 && element.name == "cp")
    append_code_point(element.attribute("hex"), *captured_);
  if (element.attribute("ctype") == "lb" || element.attribute("type") == "lb" ||
      element.attribute("subType") == "xlf:lb")
    *captured_ += ' ';  // A line break.
}

void XmlPairs::element_ended(std::string_view element) {
  if (depth() == code_depth_) {
    code_depth_ = 0;
    if (to_lower(std::exchange(code_, "")).starts_with("<br")) *captured_ += ' ';
  }
  if (depth() == part_depth_) {
    part_depth_ = 0;
    lacks_a_part_ = lacks_a_part_ || captured_->size() == part_start_;
  }
  if (depth() == captured_depth_ && captured_ != nullptr) {
    if (std::exchange(lacks_a_part_, false)) captured_->clear();  // Only partly translated.
    captured_ = nullptr;
  }
  if (captured_ == nullptr) on_end(element);
}

void XmlPairs::text_found(std::string_view text) {
  if (code_depth_ > 0 && code_.size() < 3) code_ += text.substr(0, 3);
  if (captured_ == nullptr || code_depth_ > 0) return;
  captured_->append(text);
  if (std::ssize(*captured_) > kMaxLineBytes)
    throw InputError("{}:{}: a segment is longer than {} MiB. Split it into sentences.", name(),
                     line(), kMaxLineBytes >> 20);
}

bool XmlPairs::next(SentencePair& pair) {
  while (ready_.empty() && !has_ended()) feed();
  if (ready_.empty()) return false;
  pair = std::move(ready_.front());
  ready_.pop_front();
  return true;
}

}  // namespace onmt
