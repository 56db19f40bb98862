#include "onmt/formats/xml_stream.h"

#include <expat.h>

#include <algorithm>
#include <utility>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/io/line_reader.h"

namespace onmt {
namespace {

constexpr std::size_t kMaxNesting = 256;
constexpr std::size_t kChunkBytes = 1 << 20;  // Expat rescans an unfinished tag with each chunk.

std::string_view local_name(std::string_view name) { return name.substr(name.find(':') + 1); }

}  // namespace

bool has_root(std::string_view start, std::string_view name) {
  while (start.starts_with("<?") || start.starts_with("<!")) {
    const std::size_t end = start.starts_with("<!--") ? start.find("-->") : 1;
    start.remove_prefix(std::min(start.find('<', end), start.size()));
  }
  return start.starts_with('<') &&
         local_name(start.substr(1, start.find_first_of(" \t\r\n>") - 1)) == name;
}

std::string_view XmlStream::Element::attribute(std::string_view key) const {
  for (const char** entry = attributes; *entry != nullptr; entry += 2)
    if (local_name(*entry) == key) return entry[1];
  return "";
}

template <auto kMember, class... Args>
void XmlStream::guarded(void* self, Args... args) {
  auto& reader = *static_cast<XmlStream*>(self);
  try {
    if (!reader.failure_) (reader.*kMember)(args...);
  } catch (...) {
    reader.failure_ = std::current_exception();
    XML_StopParser(reader.parser_.get(), XML_FALSE);
  }
}

XmlStream::XmlStream(std::unique_ptr<ByteSource> utf8, std::string name)
    : name_(std::move(name)),
      source_(std::move(utf8)),
      parser_(XML_ParserCreate("UTF-8"), XML_ParserFree) {
  if (!parser_) throw std::bad_alloc();
  XML_SetUserData(parser_.get(), this);
  XML_SetElementHandler(parser_.get(), guarded<&XmlStream::start>, guarded<&XmlStream::end>);
  XML_SetCharacterDataHandler(parser_.get(), guarded<&XmlStream::text>);
  XML_SetEntityDeclHandler(parser_.get(), [](void* self, const char* entity, auto...) {
    guarded<&XmlStream::refuse_entity>(self, entity);
  });
  XML_SetSkippedEntityHandler(parser_.get(), [](void* self, const char* entity, int) {
    guarded<&XmlStream::refuse_entity>(self, entity);
  });
}

void XmlStream::refuse_entity(const char* entity) {
  throw InputError(
      "{}:{}: '{}' is not one of XML's own entities. Write its text out, as 'xmllint --noent' "
      "does.",
      name_, line(), entity);
}

Index XmlStream::line() const {
  return Index(XML_GetCurrentLineNumber(parser_.get())) + blank_lines_;
}

std::size_t XmlStream::token_begin() const {
  return std::size_t(XML_GetCurrentByteIndex(parser_.get())) + blank_bytes_;
}

std::size_t XmlStream::token_end() const {
  return token_begin() + std::size_t(XML_GetCurrentByteCount(parser_.get()));
}

void XmlStream::start(const char* name, const char** attributes) {
  if (path_.size() == kMaxNesting)
    throw InputError("{}:{}: elements nest more than {} deep. Check the file.", name_, line(),
                     kMaxNesting);
  bytes_since_tag_ = 0;
  path_.emplace_back(local_name(name));
  const Element element{
      path_.back(), path_.size() > 1 ? path_[path_.size() - 2] : std::string_view(), attributes};
  element_started(element);
}

void XmlStream::end(const char* /*name*/) {
  element_ended(path_.back());
  path_.pop_back();
}

void XmlStream::text(const char* data, int size) { text_found({data, std::size_t(size)}); }

void XmlStream::feed() {
  std::string piece = pull_start(*source_, kChunkBytes);
  has_ended_ = piece.size() < kChunkBytes;
  if (!std::exchange(has_started_, true)) {
    // Expat wants the declaration at the very start.
    const std::string_view before = std::string_view(piece).substr(0, piece.find('<'));
    if (is_blank(replaced(before, "\xEF\xBB\xBF", ""))) {
      blank_lines_ = std::ranges::count(before, '\n');
      blank_bytes_ = before.size();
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

}  // namespace onmt
