#include "onmt/text/line_reader.h"

#include <algorithm>
#include <utility>

#include "onmt/base/error.h"
#include "onmt/text/decoders.h"
#include "onmt/text/unicode.h"

namespace onmt {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Files joined with cat have a mark wherever one of them started.
std::string_view without_marks(std::string_view line) {
  while (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return line;
}

std::string_view without_final_returns(std::string_view line) {
  while (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace

LineReader::LineReader(const std::string& path)
    : LineReader(open_bytes(path), path == "-" ? "standard input" : path) {}

LineReader::LineReader(std::unique_ptr<ByteSource> bytes, std::string name)
    : name_(std::move(name)) {
  source_ = decoded(std::move(bytes), name_, detect_compression);
  source_ = decoded(std::move(source_), name_, detect_encoding);
}

bool LineReader::next(std::string& line) {
  while (!has_whole_line()) fill();
  const std::string_view text =
      without_marks(std::string_view(buffer_).substr(start_, scanned_ - start_));
  if (text.empty() && scanned_ == buffer_.size()) return false;

  ++line_number_;
  check(text);
  line = without_final_returns(text);
  start_ = scanned_ = std::min(scanned_ + 1, buffer_.size());
  return true;
}

bool LineReader::is_ready() {
  while (!has_whole_line()) {
    if (!source_->is_ready()) return false;
    fill();
  }
  return true;
}

bool LineReader::has_whole_line() {
  scanned_ = std::min(buffer_.find(line_end_, scanned_), buffer_.size());
  if (scanned_ < buffer_.size()) return true;
  if (!is_exhausted_ && Index(scanned_ - start_) <= kMaxLineBytes) return false;

  // No LF in all that one line may hold: lines end in CR alone, as on classic Mac OS.
  if (line_number_ == 0) {
    scanned_ = std::min(buffer_.find('\r'), buffer_.size());
    if (scanned_ < buffer_.size()) line_end_ = '\r';
  }
  return true;
}

void LineReader::fill() {
  buffer_.erase(0, start_);
  scanned_ -= std::exchange(start_, 0);
  is_exhausted_ = !source_->pull(buffer_);
}

void LineReader::check(std::string_view line) const {
  if (line.find('\0') != std::string_view::npos)
    throw InputError(
        "{}:{}: a NUL byte, so this is probably a binary file, or UTF-16 without a byte-order "
        "mark. Save it as UTF-8 text, for example with iconv -f UTF-16LE -t UTF-8.",
        name_, line_number_);
  if (std::ssize(line) > kMaxLineBytes)
    throw InputError("{}:{}: the line is longer than {} MiB. Put one sentence on each line.", name_,
                     line_number_, kMaxLineBytes >> 20);
  if (line_end_ == '\r' && line.find('\n') != std::string_view::npos)
    throw InputError("{}:{}: lines end in CR before this one and in LF here. Use LF throughout.",
                     name_, line_number_);
  if (const std::size_t valid = valid_utf8_length(line); valid < line.size())
    throw InputError(
        "{}:{}: byte {} of the line (0x{:02X}) is not valid UTF-8. The file is probably in an "
        "older encoding such as Latin-1 or Windows-1252. Convert it, for example with "
        "iconv -f WINDOWS-1252 -t UTF-8.",
        name_, line_number_, valid + 1, std::uint8_t(line[valid]));
}

std::vector<std::string> read_lines(const std::string& path) {
  LineReader reader(path);
  std::vector<std::string> lines;
  for (std::string line; reader.next(line);) lines.push_back(line);
  return lines;
}

}  // namespace onmt
