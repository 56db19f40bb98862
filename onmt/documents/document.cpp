#include "onmt/documents/document.h"

#include <fmt/format.h>

#include <functional>

#include "onmt/base/error.h"
#include "onmt/documents/edited_copy.h"
#include "onmt/documents/span_syntax.h"
#include "onmt/formats/file_start.h"
#include "onmt/formats/xml_stream.h"
#include "onmt/io/decoders.h"

namespace onmt {
namespace {

constexpr std::reference_wrapper<const DocumentFormat> kDocumentFormats[] = {ONMT_DOCUMENT_FORMATS};

// Null for plain text.
const DocumentFormat* choose_format(std::string_view name, std::string_view path,
                                    std::string_view start) {
  for (const DocumentFormat& format : kDocumentFormats)
    if (name == "auto" ? format.recognizes(path, start) : name == format.name) return &format;
  return nullptr;
}

// Returns the input's first bytes and leaves them in `source`. It does not wait for more than one
// line of plain text, because a pipe's writer may be waiting for that line's translation.
std::string peek_start(std::unique_ptr<ByteSource>& source, std::string_view format,
                       std::string_view path, std::string_view dropped_prefix = "") {
  std::string start;
  const auto must_wait = [&] {
    if (format != "auto" || start.find('\n') == std::string::npos) return true;
    const std::string lines = first_lines(start);
    return lines.starts_with("<?xml") || (lines.starts_with('#') && !start.ends_with('\n')) ||
           choose_format(format, path, lines) != nullptr;
  };
  while (start.size() < kLookedAtBytes && (source->is_ready() || must_wait()) &&
         source->pull(start)) {
  }
  if (start.starts_with(dropped_prefix)) start.erase(0, dropped_prefix.size());
  source = put_back(start, std::move(source));
  return start;
}

}  // namespace

std::vector<std::string_view> document_format_names() {
  std::vector<std::string_view> names = {"auto", "text"};
  for (const DocumentFormat& format : kDocumentFormats) names.push_back(format.name);
  return names;
}

std::string language_after(std::string_view key, std::string_view header) {
  const std::size_t at = header.find(key);
  if (at == std::string_view::npos) return "";
  SyntaxCursor separator(header, at + key.size());
  separator.take_all_of(" =:\"'");
  SyntaxCursor code(header, at + key.size() + separator.length());
  code.take_name("-_");
  return code.taken() == "C" ? "" : std::string(code.taken());
}

Document open_document(const std::string& path, std::string_view format,
                       const ReadOptions& reading) {
  Document document{.name = input_name(path), .reading = reading};
  std::unique_ptr<ByteSource> bytes = unpacked(open_bytes(path), document.name);
  if (format == "text") {
    document.text = as_utf8(std::move(bytes), document.name, reading.encoding);
    return document;
  }

  // A document's header may declare its encoding, so it is read once before decoding.
  const std::string raw = peek_start(bytes, format, path);
  const std::string raw_lines = first_lines(raw);
  const std::string declared =
      choose_format(format, path, raw_lines) != nullptr ? declared_encoding(raw_lines) : "";
  document.text =
      as_utf8(std::move(bytes), document.name, declared.empty() ? reading.encoding : declared);
  // A byte-order mark that came from UTF-16 is dropped, because gettext refuses it in UTF-8.
  constexpr std::string_view kBom = "\xEF\xBB\xBF";
  const std::string start =
      first_lines(peek_start(document.text, format, path, raw.starts_with(kBom) ? "" : kBom));

  if (format == "auto" && has_root(start, "tmx"))
    throw InputError(
        "'{}' is a translation memory. Train on it, with 'onmt-preprocess -train'; or, to "
        "translate its lines, add -input_format text.",
        document.name);
  document.format = choose_format(format, path, start);
  if (document.format != nullptr) document.format->read_languages(start, document);
  return document;
}

DocumentCounts translate_document(Document document, WriteBytes write, TranslateTexts translate) {
  require(document.format != nullptr, "plain text is not a document");
  const DocumentFormat& format = *document.format;
  EditedCopy copy(write, translate);
  document.text = copy.watch(std::move(document.text));
  const DocumentCounts counts = format.fill(std::move(document), copy);
  copy.finish();
  return counts;
}

Document document_in_memory(std::string content, std::string_view format) {
  Document document{.name = "the text", .format = choose_format(format, "", first_lines(content))};
  const std::vector<std::string_view> names = document_format_names();
  if (document.format == nullptr)
    throw InputError("'{:.20}' is not a document format. Name one of: {}.", format,
                     fmt::join(std::span(names).subspan(2), ", "));
  document.format->read_languages(first_lines(content), document);
  document.text = put_back(std::move(content), nullptr);
  return document;
}

std::string translated_document(Document document, TranslateTexts translate) {
  std::string result;
  translate_document(
      std::move(document), [&](std::string_view bytes) { result += bytes; }, translate);
  return result;
}

}  // namespace onmt
