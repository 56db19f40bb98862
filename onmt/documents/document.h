// Files whose translation keeps their structure, such as PO and XLIFF. See docs/documents.md.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "onmt/base/function_ref.h"
#include "onmt/io/line_reader.h"

namespace onmt {

class EditedCopy;
struct DocumentFormat;

// An open input whose format is known.
struct Document {
  std::string name;
  const DocumentFormat* format = nullptr;  // Null for plain lines of text.
  std::string source_language;             // Empty unless the file names it.
  std::string target_language;
  std::unique_ptr<ByteSource> text;  // The whole input, in UTF-8.
  ReadOptions reading;

  LineReader lines() { return {std::move(text), name, reading}; }
};

// Counts of entries, such as PO entries or XLIFF segments.
struct DocumentCounts {
  Index translated = 0;
  Index untouched = 0;
};

// A format's functions. The first two are given the input's first lines, as `start`.
struct DocumentFormat {
  std::string_view name;  // The value of -input_format that selects this format.
  bool (*recognizes)(std::string_view path, std::string_view start);
  void (*read_languages)(std::string_view start, Document& document);
  // Reads the document, and tells `copy` which byte ranges to replace by which translations.
  DocumentCounts (*fill)(Document document, EditedCopy& copy);
};

// The list of formats, each of which is defined in its own source file. A document is read by the
// first format that recognises it.
#define ONMT_DOCUMENT_FORMATS kPoDocument, kXliffDocument

extern const DocumentFormat ONMT_DOCUMENT_FORMATS;

// "auto", "text", and the name of each format.
std::vector<std::string_view> document_format_names();

// "-" is standard input. On a pipe, it reads no more than one line of plain text ahead.
Document open_document(const std::string& path, std::string_view format = "auto",
                       const ReadOptions& reading = {});

// The language code that follows `key` in a header, or an empty string.
std::string language_after(std::string_view key, std::string_view header);

// Must return a translation for each text, keeping the text's tags, placeholders and line breaks.
using TranslateTexts = FunctionRef<std::vector<std::string>(std::span<const std::string>)>;

using WriteBytes = FunctionRef<void(std::string_view)>;

// Copies a document, translates its untranslated entries and flags them for review.
DocumentCounts translate_document(Document document, WriteBytes write, TranslateTexts translate);
// For a document that is held in memory, as UTF-8. Throws unless `format` names a format.
Document document_in_memory(std::string content, std::string_view format);
std::string translated_document(Document document, TranslateTexts translate);

}  // namespace onmt
