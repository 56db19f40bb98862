#include "onmt/text/word_vectors.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <optional>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/io/decoders.h"
#include "onmt/io/line_reader.h"
#include "onmt/text/fields.h"

namespace onmt {
namespace {

using Visit = FunctionRef<void(std::string_view, std::span<const float>)>;
using Fields = std::vector<std::string_view>;

constexpr Index kMaxDimension = 1 << 20;
constexpr std::size_t kMaxWordBytes = 1 << 16;
constexpr std::size_t kSniffedBytes = 1 << 16;
constexpr std::string_view kFastTextMagic = "\xBA\x16\x4F\x2F";

struct Header {
  Index words;
  Index dimension;
};

std::optional<Header> header_in(std::string_view line) {
  const std::string spaced = with_single_spaces(line);
  const Fields fields = split_at_blanks(spaced);
  if (fields.size() != 2) return std::nullopt;
  const auto words = number_from<Index>(fields[0]);
  const auto dimension = number_from<Index>(fields[1]);
  if (!words || !dimension || *dimension < 1 || *dimension > kMaxDimension) return std::nullopt;
  return Header{*words, *dimension};
}

void check_count(const std::string& name, const std::optional<Header>& header, Index found) {
  if (header && header->words != found)
    throw InputError(
        "'{}' announces {} vectors and holds {}. Copy it again, or correct its first line.", name,
        header->words, found);
  if (found == 0) throw InputError("'{}' holds no word vectors. Check the path.", name);
}

// The numbers are the last fields, since some of GloVe's words hold spaces. Returns the word.
std::optional<std::string> parse_entry(const std::string& line, LineReader& reader,
                                       std::span<float> vector) {
  Fields fields = split_at_blanks(line);
  std::string spaced;
  if (fields.size() <= vector.size() || !number_from<double>(fields.back())) {
    spaced = with_single_spaces(line);
    fields = split_at_blanks(spaced);
  }
  const Index word_fields = std::ssize(fields) - std::ssize(vector);
  if (word_fields < 1 || (word_fields > 1 && number_from<double>(fields[word_fields - 1]))) {
    reader.reject(
        fmt::format("expected a word and {} numbers, and found {} fields. Correct the line.",
                    vector.size(), fields.size()));
    return std::nullopt;
  }
  for (std::size_t i = 0; i < vector.size(); ++i) {
    vector[i] = float(number_from<double>(fields[word_fields + i]).value_or(NAN));
    if (std::isfinite(vector[i])) continue;
    reader.reject(fmt::format("'{}' is not a finite number such as -0.5. Correct the line.",
                              fields[word_fields + i]));
    return std::nullopt;
  }
  return fmt::to_string(fmt::join(std::span(fields).first(word_fields), " "));
}

void read_text(LineReader reader, Visit visit) {
  std::optional<Header> header;
  std::vector<float> vector;
  Index found = 0;
  for (std::string line; reader.next(line);) {
    found += reader.was_skipped() ? 1 : 0;
    if (is_blank(line)) continue;
    if (vector.empty()) {
      header = header_in(line);
      const Index numbers = std::ranges::count(with_single_spaces(line), ' ');
      vector.resize(header ? header->dimension : std::max<Index>(numbers, 1));
      if (header) continue;
    }
    if (const auto word = parse_entry(line, reader, vector)) visit(to_nfc(*word), vector);
    ++found;
  }
  check_count(reader.name(), header, found);
}

void read_binary(ByteSource& source, const std::string& name, const Header& header, Visit visit) {
  std::vector<float> vector(header.dimension);
  const std::size_t vector_bytes = vector.size() * sizeof(float);
  Index found = 0;
  std::string buffer;
  for (bool has_more = true; has_more;) {
    has_more = source.pull(buffer);
    std::string_view rest = buffer;
    for (std::size_t space = rest.find(' ');
         space < rest.size() && rest.size() - space > vector_bytes; space = rest.find(' ')) {
      const std::size_t start = rest.starts_with('\n') ? 1 : 0;  // Some writers add a newline.
      std::memcpy(vector.data(), rest.data() + space + 1, vector_bytes);
      ++found;
      if (!std::ranges::all_of(vector, [](float value) { return std::isfinite(value); }))
        throw InputError("'{}': vector {} is not finite. Copy the file again.", name, found);
      visit(to_nfc(rest.substr(start, space - start)), vector);
      rest.remove_prefix(space + 1 + vector_bytes);
    }
    buffer.erase(0, buffer.size() - rest.size());
    if (buffer.size() > kMaxWordBytes + vector_bytes) break;
  }
  if (!is_blank(buffer))
    throw InputError("'{}' is damaged or cut short after vector {}. Copy it again.", name, found);
  check_count(name, header, found);
}

// Decides mainly by the first entry, since a text file may hold a stray byte anywhere.
bool looks_binary(std::string_view body) {
  const std::string_view line = body.substr(0, body.find('\n'));
  const std::string spaced = with_single_spaces(line);
  const Fields fields = split_at_blanks(spaced);
  if (fields.size() > 1 && fields[1].size() > 2 && number_from<double>(fields[1])) return false;
  const auto is_control = [](std::uint8_t byte) { return byte < ' ' && std::isspace(byte) == 0; };
  return std::ranges::any_of(body, is_control) || valid_utf8_length(line) < line.size();
}

}  // namespace

void read_word_vectors(const std::string& path, const ReadOptions& options, Visit visit) {
  std::unique_ptr<ByteSource> source = unpacked(open_bytes(path), path);
  std::string start = pull_start(*source, kSniffedBytes);
  if (start.starts_with(kFastTextMagic))
    throw InputError("'{}' is a whole fastText model. Name its .vec file.", path);

  const std::size_t body = std::min(start.find('\n'), start.size() - 1) + 1;
  const std::optional<Header> header = header_in(start.substr(0, body));
  if (header && looks_binary(std::string_view(start).substr(body)))
    return read_binary(*put_back(start.substr(body), std::move(source)), path, *header, visit);
  read_text(
      LineReader(as_utf8(put_back(std::move(start), std::move(source)), path, options.encoding),
                 path, options),
      visit);
}

std::string vectors_header(VectorFormat format, Index words, Index dimension) {
  return format == VectorFormat::glove ? "" : fmt::format("{} {}\n", words, dimension);
}

std::string vector_entry(VectorFormat format, std::string_view word,
                         std::span<const float> vector) {
  if (format != VectorFormat::word2vec_binary)
    return fmt::format("{} {}\n", word, fmt::join(vector, " "));
  const std::string_view bytes(reinterpret_cast<const char*>(vector.data()), vector.size_bytes());
  return fmt::format("{} {}\n", word, bytes);
}

}  // namespace onmt
