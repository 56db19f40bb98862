#include "onmt/serve/forms.h"

#include <charconv>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"

namespace onmt::serve {
namespace {

// Undoes percent-encoding. As in browsers, a % that starts no escape stays.
std::string without_escapes(std::string_view text) {
  std::string plain;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    if (text[i] == '%' && i + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
      plain += char(byte);
      i += 2;
    } else {
      plain += text[i] == '+' ? ' ' : text[i];
    }
  }
  return plain;
}

// The value of `; name=value` or `; name="value"`.
std::string_view header_parameter(std::string_view header, std::string_view name) {
  const std::string key = std::string(name) + "=";
  std::size_t start = std::min(header.find(" " + key), header.find(";" + key));
  if (start == std::string_view::npos) return {};
  start += 1 + key.size();
  const bool is_quoted = header.substr(start).starts_with('"');
  header.remove_prefix(start + (is_quoted ? 1 : 0));
  return header.substr(0, header.find_first_of(is_quoted ? "\"" : "; \r"));
}

}  // namespace

Form parse_urlencoded(std::string_view text) {
  Form form;
  for_each_part(text, '&', [&](std::string_view pair) {
    const std::size_t equals = std::min(pair.find('='), pair.size());
    form.emplace_back(without_escapes(pair.substr(0, equals)),
                      without_escapes(pair.substr(std::min(equals + 1, pair.size()))));
  });
  return form;
}

Form parse_multipart(std::string_view body, std::string_view content_type) {
  constexpr std::size_t kNowhere = std::string_view::npos, kLongestBoundary = 70;
  const std::string_view boundary = header_parameter(content_type, "boundary");
  if (boundary.empty() || boundary.size() > kLongestBoundary)
    throw InputError("The multipart form's Content-Type has no usable boundary.");
  const std::string opening = "--" + std::string(boundary), closing = "\r\n" + opening;
  Form form;
  for (std::size_t start = body.find(opening); start != kNowhere;) {
    body.remove_prefix(start + opening.size());
    if (body.starts_with("--")) return form;
    const std::size_t end = body.find(closing);
    const std::string_view part = body.substr(0, end);
    const std::size_t gap = part.find("\r\n\r\n");
    if (end == kNowhere || gap == kNowhere) break;
    form.emplace_back(header_parameter(part.substr(0, gap), "name"), part.substr(gap + 4));
    start = end + 2;
  }
  throw InputError("The multipart form is incomplete.");
}

}  // namespace onmt::serve
