#include "onmt/data/formats/xml_pairs.h"

#include <expat.h>

#include <algorithm>
#include <charconv>

#include "onmt/base/error.h"
#include "onmt/text/unicode.h"

namespace onmt {
namespace {

constexpr std::size_t kMostNesting = 256;
constexpr std::size_t kFedAtOnce = 1 << 20;  // Expat rescans an unfinished tag at each feeding.

std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

// These hold the original document's markup, such as <b>, and not its text.
bool holds_code(std::string_view name) {
  return name == "bpt" || name == "ept" || name == "ph" || name == "it" || name == "ut";
}

// XLIFF 2's way to write a control character.
void append_code_point(std::string_view hexadecimal, std::string& text) {
  std::uint32_t code = 0;
  std::from_chars(hexadecimal.data(), hexadecimal.data() + hexadecimal.size(), code, 16);
  if (code > 0 && code < 0xD800) append_utf8(code, text);
}

}  // namespace

bool has_root(std::string_view start, std::string_view name) {
  while (start.starts_with("<?") || start.starts_with("<!")) {
    const std::size_t end = start.starts_with("<!--") ? start.find("-->") : 1;
    start.remove_prefix(std::min(start.find('<', end), start.size()));
  }
  return start.starts_with('<') &&
         local_name(start.substr(1, start.find_first_of(" \t\n>") - 1)) == name;
}

std::string_view XmlPairs::Element::attribute(std::string_view key) const {
  for (const char** entry = attributes; *entry != nullptr; entry += 2)
    if (local_name(*entry) == key) return entry[1];
  return "";
}

template <auto kMember, class... Args>
void XmlPairs::guarded(void* self, Args... args) {
  auto& reader = *static_cast<XmlPairs*>(self);
  try {
    if (!reader.failure_) (reader.*kMember)(args...);
  } catch (...) {
    reader.failure_ = std::current_exception();
    XML_StopParser(reader.parser_.get(), XML_FALSE);
  }
}

XmlPairs::XmlPairs(CorpusFile file)
    : name_(file.name),
      source_(std::move(file.text)),
      parser_(XML_ParserCreate("UTF-8"), XML_ParserFree) {
  if (!parser_) throw std::bad_alloc();
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(parser_.get(), guarded<&XmlPairs::start>, guarded<&XmlPairs::end>);
  XML_SetCharacterDataHandler(parser_.get(), guarded<&XmlPairs::text>);
  XML_SetEntityDeclHandler(parser_.get(), [](void* self, const char* entity, auto...) {
    guarded<&XmlPairs::refuse_entity>(self, entity);
  });
  XML_SetSkippedEntityHandler(parser_.get(), [](void* self, const char* entity, int) {
    guarded<&XmlPairs::refuse_entity>(self, entity);
  });
}

void XmlPairs::refuse_entity(const char* entity) {
  throw InputError(
      "{}:{}: '{}' is not one of XML's own entities. Write its text out, as 'xmllint --noent' "
      "does.",
      name_, line(), entity);
}

Index XmlPairs::line() const {
  return Index(XML_GetCurrentLineNumber(parser_.get())) + blank_lines_;
}

void XmlPairs::capture(std::string& text) {
  text.clear();
  captured_ = &text;
  captured_depth_ = path_.size();
}

void XmlPairs::start(const char* name, const char** attributes) {
  if (path_.size() == kMostNesting)
    throw InputError("{}:{}: elements nest more than {} deep. Check the file.", name_, line(),
                     kMostNesting);
  bytes_since_tag_ = 0;
  path_.emplace_back(local_name(name));
  const Element element{
      path_.back(), path_.size() > 1 ? path_[path_.size() - 2] : std::string_view(), attributes};
  if (captured_ == nullptr) return on_start(element);
  if (code_depth_ == 0 &&
      (holds_code(element.name) || element.attribute("mtype") == "x-sdl-deleted"))
    code_depth_ = path_.size();
  if (element.attribute("mtype") == "seg") {
    part_depth_ = path_.size();
    part_start_ = captured_->size();
  }
  if (code_depth_ == 0 && element.name == "cp")
    append_code_point(element.attribute("hex"), *captured_);
  if (element.attribute("ctype") == "lb" || element.attribute("type") == "lb" ||
      element.attribute("subType") == "xlf:lb")
    *captured_ += ' ';  // A line break.
}

void XmlPairs::end(const char* /*name*/) {
  if (path_.size() == code_depth_) {
    code_depth_ = 0;
    if (to_lower(std::exchange(code_, "")).starts_with("<br")) *captured_ += ' ';
  }
  if (path_.size() == part_depth_) {
    part_depth_ = 0;
    lacks_a_part_ = lacks_a_part_ || captured_->size() == part_start_;
  }
  if (path_.size() == captured_depth_ && captured_ != nullptr) {
    if (std::exchange(lacks_a_part_, false)) captured_->clear();  // It is half translated.
    captured_ = nullptr;
  }
  if (captured_ == nullptr) on_end(path_.back());
  path_.pop_back();
}

void XmlPairs::text(const char* data, int size) {
  if (code_depth_ > 0 && code_.size() < 3) code_.append(data, std::min(size, 3));
  if (captured_ == nullptr || code_depth_ > 0) return;
  captured_->append(data, size);
  if (std::ssize(*captured_) > kMaxLineBytes)
    throw InputError("{}:{}: a segment is longer than {} MiB. Split it into sentences.", name_,
                     line(), kMaxLineBytes >> 20);
}

void XmlPairs::feed() {
  std::string piece = pull_start(*source_, kFedAtOnce);
  has_ended_ = piece.size() < kFedAtOnce;
  if (!std::exchange(has_started_, true)) {
    // Expat wants the declaration at the very start.
    const std::string_view before = std::string_view(piece).substr(0, piece.find('<'));
    if (is_blank(replaced(before, "\xEF\xBB\xBF", ""))) {
      blank_lines_ = std::ranges::count(before, '\n');
      piece.erase(0, before.size());
    }
  }
  bytes_since_tag_ += std::ssize(piece);
  if (bytes_since_tag_ > 2 * kMaxLineBytes)
    throw InputError("{}:{}: no tag follows for {} MiB. Check the file.", name_, line(),
                     2 * kMaxLineBytes >> 20);

  if (XML_Parse(parser_.get(), piece.data(), int(piece.size()), has_ended_ ? 1 : 0) ==
      XML_STATUS_OK)
    return;
  if (failure_) std::rethrow_exception(failure_);
  throw InputError(
      "{}:{}: not well-formed XML: {}. Look there for a bare & or <, a control character or a file "
      "cut short; or give its -encoding.",
      name_, line(), XML_ErrorString(XML_GetErrorCode(parser_.get())));
}

bool XmlPairs::next(SentencePair& pair) {
  while (ready_.empty() && !has_ended_) feed();
  if (ready_.empty()) return false;
  pair = std::move(ready_.front());
  ready_.pop_front();
  return true;
}

}  // namespace onmt
