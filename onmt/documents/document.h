// PO and XLIFF files, translated in place. docs/documents.md says what is filled and what is kept.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "onmt/base/function_ref.h"
#include "onmt/io/line_reader.h"
#include "onmt/io/output_file.h"

namespace onmt {

enum class DocumentFormat { automatic, text, po, xliff };

// An input that has been opened and looked at.
struct Document {
  std::string name;
  DocumentFormat format = DocumentFormat::text;  // Never automatic.
  std::string source_language;                   // If the file names one.
  std::string target_language;
  std::unique_ptr<ByteSource> text;  // All of it, in UTF-8.
  ReadOptions reading;

  // For plain text.
  LineReader lines() { return {std::move(text), name, reading}; }
};

// "-" is standard input. On a pipe, plain text is known by its first line.
Document open_document(const std::string& path, DocumentFormat format = DocumentFormat::automatic,
                       const ReadOptions& reading = {});

// Gives one translation for each text, with its tags, placeholders and line breaks.
using TranslateTexts = FunctionRef<std::vector<std::string>(std::span<const std::string>)>;

// In PO entries or XLIFF segments.
struct DocumentCounts {
  Index translated = 0;
  Index kept = 0;
};

// Copies a PO or XLIFF file, filling in what is untranslated and marking it for review. The caller
// commits `output`.
DocumentCounts translate_document(Document document, OutputFile& output, TranslateTexts translate);

}  // namespace onmt
