#include "onmt/documents/document.h"

#include <fmt/format.h>

#include <functional>

#include <filesystem>
#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/characters.h"
#include "onmt/documents/span_syntax.h"
#include "onmt/formats/file_start.h"
#include "onmt/formats/xml_stream.h"
#include "onmt/io/decoders.h"

namespace onmt {
namespace {

constexpr std::reference_wrapper<const DocumentFormat> kDocumentFormats[] = {ONMT_DOCUMENT_FORMATS};

constexpr std::string_view kOtherStructuredExtensions =
    " adoc ass csv dfxp doc epub ftl ini ipynb js jsonl mdx mo odp ods odt pdf php ppt pptx "
    "properties py resx rst rtf sbv sgm ssa strings stringsdict svg tbx tex tmx toml tsv ttml "
    "xcstrings xls xlsx xml yaml yml ";

// In lower case, and not that of a compressor.
std::string extension_of(std::string_view path) {
  const std::filesystem::path name = to_lower(path);
  if (has_compressor_extension(path)) return extension_of(name.stem().string());
  return name.has_extension() ? name.extension().string().substr(1) : "";
}

// Null for plain text. A signature wins over a name, except in Markdown, which may open with
// anything.
const DocumentFormat* choose_format(std::string_view name, std::string_view path,
                                    std::string_view start) {
  const std::string extension = extension_of(path);
  const DocumentFormat* by_name = nullptr;
  for (const DocumentFormat& format : kDocumentFormats)
    if (name == "auto" ? is_listed(extension, format.extensions) : name == format.name)
      by_name = &format;
  if (name != "auto" || (by_name != nullptr && by_name->has_signature == nullptr)) return by_name;
  if (extension != "xml" && is_listed(extension, kOtherStructuredExtensions)) return nullptr;
  for (const DocumentFormat& format : kDocumentFormats)
    if (format.has_signature != nullptr && format.has_signature(start)) return &format;
  return by_name;
}

void refuse_other_structure(const std::string& name, std::string_view path,
                            std::string_view start) {
  if (has_root(start, "tmx"))
    throw InputError(
        "'{}' is a translation memory. Give it as -translation_memory, or train on it with "
        "'onmt-preprocess -train'; or, to translate its lines, add -input_format text.",
        name);
  std::string kind = extension_of(path);
  if (!is_listed(kind, kOtherStructuredExtensions)) kind.clear();
  for (const auto& [signature, its_kind] : {std::pair{"%PDF-", "pdf"},
                                            {"<?xml", "xml"},
                                            {"<?php", "php"},
                                            {"{\\rtf", "rtf"},
                                            {"\\documentclass", "tex"},
                                            {"[Script Info]", "ass"},
                                            {"%YAML", "yaml"}})
    if (kind.empty() && start.starts_with(signature)) kind = its_kind;
  if (kind.empty()) return;
  const std::vector<std::string_view> names = document_format_names();
  throw InputError(
      "'{}' is a file of the type {}, whose structure onmt cannot keep. Convert it to one of {}. "
      "Or give onmt-translate -input_format text, to translate its lines as they are.",
      name, kind, fmt::join(std::span(names).subspan(2), ", "));
}

// Returns the input's first bytes and leaves them in `source`. It does not wait for more than one
// line of plain text, because a pipe's writer may be waiting for that line's translation.
std::string peek_start(std::unique_ptr<ByteSource>& source, std::string_view format,
                       std::string_view path, std::string_view dropped_prefix = "") {
  std::string start;
  const auto must_wait = [&] {
    if (format != "auto" || start.find('\n') == std::string::npos) return true;
    const std::string lines = first_lines(start);
    return lines.starts_with("<?xml") || lines == "{\n" ||
           (lines.starts_with('#') && !start.ends_with('\n')) ||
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

std::vector<std::string> document_extensions() {
  std::vector<std::string> extensions;
  for (const DocumentFormat& format : kDocumentFormats)
    for_each_part(format.extensions, ' ',
                  [&](std::string_view one) { extensions.push_back("." + std::string(one)); });
  return extensions;
}

bool has_compressor_extension(std::string_view path) {
  return is_listed(std::filesystem::path(to_lower(path)).extension().string(),
                   " .gz .zst .xz .bz2 .lz4 ");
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
  return open_document(open_bytes(path), path, format, reading);
}

Document open_document(std::unique_ptr<ByteSource> bytes, const std::string& path,
                       std::string_view format, const ReadOptions& reading) {
  Document document{.name = input_name(path), .reading = reading};
  if (format != "text") {
    const std::string start = pull_start(*bytes, 1);
    bytes = put_back(start, std::move(bytes));
    document.format = choose_format(format, path, start);
    if (document.format != nullptr && document.format->is_binary) {
      document.text = std::move(bytes);
      return document;
    }
    if (document.format == nullptr && start.starts_with("PK\3\4"))
      refuse_other_structure(document.name, path, start);
  }
  bytes = unpacked(std::move(bytes), document.name);
  if (format == "text") {
    document.text = as_utf8(std::move(bytes), document.name, reading.encoding);
    return document;
  }

  // A document's header may declare its encoding, so it is read once before decoding.
  const std::string raw = peek_start(bytes, format, path);
  const std::string raw_lines = first_lines(raw);
  const DocumentFormat* likely = choose_format(format, path, raw_lines);
  const std::string declared = likely != nullptr && likely->declared_encoding != nullptr
                                   ? likely->declared_encoding(raw_lines)
                                   : "";
  document.text =
      as_utf8(std::move(bytes), document.name, declared.empty() ? reading.encoding : declared);
  // A byte-order mark that came from UTF-16 is dropped, because gettext refuses it in UTF-8.
  constexpr std::string_view kBom = "\xEF\xBB\xBF";
  const std::string start =
      first_lines(peek_start(document.text, format, path, raw.starts_with(kBom) ? "" : kBom));

  document.format = choose_format(format, path, start);
  if (document.format == nullptr)
    refuse_other_structure(document.name, path, start);
  else if (document.format->read_languages != nullptr)
    document.format->read_languages(start, document);
  return document;
}

Document document_in_memory(std::string content, std::string_view format) {
  const std::string start = first_lines(content.substr(0, kLookedAtBytes));
  Document document{.name = "the text", .format = choose_format(format, "", start)};
  const std::vector<std::string_view> names = document_format_names();
  if (document.format == nullptr)
    throw InputError("'{:.20}' is not a document format. Name one of: {}.", format,
                     fmt::join(std::span(names).subspan(2), ", "));
  if (document.format->is_binary)
    throw InputError(
        "A {} file is not text. Give it to onmt-translate, or to the server's /translate_file.",
        format);
  if (document.format->read_languages != nullptr) document.format->read_languages(start, document);
  document.text = put_back(std::move(content), nullptr);
  return document;
}

EditedCopy read_document(Document document) {
  require(document.format != nullptr, "plain text is not a document");
  const DocumentFormat& format = *document.format;
  document.max_bytes = std::min(document.max_bytes, format.max_bytes);
  EditedCopy copy(pull_start(*document.text, document.max_bytes + 1));
  const std::string& bytes = copy.original();
  if (std::ssize(bytes) > document.max_bytes)
    throw InputError("'{}' is over {} MiB, the limit for {}. Split it.", document.name,
                     document.max_bytes >> 20, format.name);
  const std::size_t valid = std::min(valid_utf8_length(bytes), bytes.find('\0'));
  if (!format.is_binary && valid < bytes.size())
    throw InputError(
        "{}:{}: the line is not valid UTF-8, or holds a NUL. Save the file as UTF-8, or name its "
        "encoding with -encoding.",
        document.name, copy.line_at(valid));
  format.edit(document, copy);
  return copy;
}

}  // namespace onmt
