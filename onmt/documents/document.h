// Files whose translation keeps their structure, such as HTML and PO. See docs/documents.md.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "onmt/documents/edited_copy.h"
#include "onmt/io/line_reader.h"

namespace onmt {

struct DocumentFormat;

// An open input whose format is known.
struct Document {
  std::string name;
  const DocumentFormat* format = nullptr;  // Null for plain lines of text.
  std::string source_language;             // Empty unless the file names it.
  std::string target_language;
  std::unique_ptr<ByteSource> text;  // The whole input; in UTF-8, unless its format is binary.
  ReadOptions reading;
  Index max_bytes = INT64_MAX;  // Unpacked. Its format has a limit too.

  LineReader lines() { return {std::move(text), name, reading}; }
};

// The functions that take `start` are given the input's first lines. Only `edit` is required.
struct DocumentFormat {
  std::string_view name;        // The value of -input_format that selects this format.
  std::string_view extensions;  // With a space before and after each.
  // Tells `copy` which byte ranges to replace by which translations.
  void (*edit)(const Document& document, EditedCopy& copy);
  bool (*has_signature)(std::string_view start) = nullptr;
  std::string (*declared_encoding)(std::string_view start) = nullptr;
  void (*read_languages)(std::string_view start, Document& document) = nullptr;
  bool holds_messages = false;  // Its texts are a program's, so $1 is a placeholder and no price.
  bool is_binary = false;
  Index max_bytes = Index(64) << 20;
};

// The list of formats, each of which is defined in its own source file.
#define ONMT_DOCUMENT_FORMATS                                                                   \
  kPoDocument, kXliffDocument, kHtmlDocument, kMarkdownDocument, kSrtDocument, kWebVttDocument, \
      kJsonDocument, kAndroidDocument, kDocxDocument

extern const DocumentFormat ONMT_DOCUMENT_FORMATS;

// "auto", "text", and the name of each format.
std::vector<std::string_view> document_format_names();
// Those of all formats, as in ".html".
std::vector<std::string> document_extensions();
// As in "page.html.gz".
bool has_compressor_extension(std::string_view path);

// "-" is standard input. On a pipe, it reads no more than one line of plain text ahead. With the
// format "auto", a structured file of another format is refused.
Document open_document(const std::string& path, std::string_view format = "auto",
                       const ReadOptions& reading = {});
// The same for a file's bytes, which come from elsewhere.
Document open_document(std::unique_ptr<ByteSource> bytes, const std::string& path,
                       std::string_view format = "auto", const ReadOptions& reading = {});
// For a document that is held in memory. Throws unless `format` names a format.
Document document_in_memory(std::string content, std::string_view format);

// Reads the whole document, and finds its texts. A format that states its target language, and has
// none yet, gets the document's target_language.
EditedCopy read_document(Document document);

// The language code that follows `key` in a header, or an empty string.
std::string language_after(std::string_view key, std::string_view header);

}  // namespace onmt
