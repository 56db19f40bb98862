#include "onmt/documents/document.h"

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/documents/edited_copy.h"
#include "onmt/documents/span_syntax.h"
#include "onmt/formats/corpus_format.h"
#include "onmt/formats/file_start.h"
#include "onmt/formats/xml_stream.h"
#include "onmt/io/decoders.h"

namespace onmt {
namespace {

DocumentFormat format_by_content(std::string_view start) {
  if (kXliff.recognizes(start)) return DocumentFormat::xliff;
  return kPo.recognizes(start) ? DocumentFormat::po : DocumentFormat::text;
}

// A pipe's writer may be waiting for the answer to a line, unless it is writing a document.
std::string pull_opening(ByteSource& source, DocumentFormat format) {
  std::string start;
  const auto must_wait = [&] {
    if (format != DocumentFormat::automatic || start.find('\n') == std::string::npos) return true;
    const std::string lines = first_lines(start);
    return lines.starts_with("<?xml") || (lines.starts_with('#') && !start.ends_with('\n')) ||
           format_by_content(lines) != DocumentFormat::text;
  };
  while (start.size() < kLookedAtBytes && (source.is_ready() || must_wait()) &&
         source.pull(start)) {
  }
  return start;
}

std::string language_after(std::string_view key, std::string_view start) {
  const std::size_t at = start.find(key);
  if (at == std::string_view::npos) return "";
  SyntaxCursor sign(start, at + key.size());
  sign.take_all_of(" =:\"'");
  SyntaxCursor code(start, at + key.size() + sign.length());
  code.take_name("-_");
  return code.taken() == "C" ? "" : std::string(code.taken());
}

std::string source_language_of(DocumentFormat format, std::string_view start) {
  if (format == DocumentFormat::po) return language_after("X-Source-Language", start);
  if (format == DocumentFormat::text) return "";
  const std::string language = language_after("srcLang", start.substr(0, start.find("<file")));
  return language.empty() ? language_after("source-language", start) : language;
}

std::string target_language_of(DocumentFormat format, std::string_view start) {
  if (format == DocumentFormat::po) return language_after("\"Language:", start);
  if (format == DocumentFormat::text) return "";
  const std::string language = language_after("trgLang", start.substr(0, start.find("<file")));
  return language.empty() ? language_after("target-language", start) : language;
}

}  // namespace

Document open_document(const std::string& path, DocumentFormat format, const ReadOptions& reading) {
  Document document{.name = input_name(path), .reading = reading};
  std::unique_ptr<ByteSource> bytes = unpacked(open_bytes(path), document.name);
  if (format == DocumentFormat::text) {
    document.text = as_utf8(std::move(bytes), document.name, reading.encoding);
    return document;
  }

  const std::string raw = pull_opening(*bytes, format);
  const std::string raw_lines = first_lines(raw);
  const bool may_declare =
      format != DocumentFormat::automatic || format_by_content(raw_lines) != DocumentFormat::text;
  const std::string declared = may_declare ? declared_encoding(raw_lines) : "";
  std::unique_ptr<ByteSource> text = as_utf8(put_back(raw, std::move(bytes)), document.name,
                                             declared.empty() ? reading.encoding : declared);
  std::string start = pull_opening(*text, format);
  // The mark of UTF-16 has no use in UTF-8, and gettext refuses it.
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  if (start.starts_with(kMark) && !raw.starts_with(kMark)) start.erase(0, kMark.size());

  const std::string lines = first_lines(start);
  if (format == DocumentFormat::automatic && has_root(lines, "tmx"))
    throw InputError(
        "'{}' is a translation memory. Train on it, with 'onmt-preprocess -train'; or, to "
        "translate its lines, add -input_format text.",
        document.name);
  document.format = format == DocumentFormat::automatic ? format_by_content(lines) : format;
  document.source_language = source_language_of(document.format, lines);
  document.target_language = target_language_of(document.format, lines);
  document.text = put_back(std::move(start), std::move(text));
  return document;
}

DocumentCounts translate_document(Document document, OutputFile& output, TranslateTexts translate) {
  require(document.format == DocumentFormat::po || document.format == DocumentFormat::xliff,
          "plain text is not a document");
  EditedCopy copy(output, translate);
  document.text = copy.watch(std::move(document.text));
  const DocumentCounts counts = document.format == DocumentFormat::po
                                    ? fill_po(std::move(document), copy)
                                    : fill_xliff(std::move(document), copy);
  copy.finish();
  return counts;
}

}  // namespace onmt
