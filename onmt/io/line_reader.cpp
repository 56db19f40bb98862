#include "onmt/io/line_reader.h"

#include <algorithm>
#include <utility>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/io/decoders.h"

namespace onmt {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// Files joined with cat have a byte-order mark wherever a part started, even inside a line.
void copy_without_marks(std::string_view text, std::string& line) {
  line.clear();
  for (auto at = text.find(kByteOrderMark); at != text.npos; at = text.find(kByteOrderMark)) {
    line += text.substr(0, at);
    text.remove_prefix(at + kByteOrderMark.size());
  }
  line += text;
}

}  // namespace

std::string input_name(const std::string& path) { return path == "-" ? "standard input" : path; }

LineReader::LineReader(const std::string& path, const ReadOptions& options)
    : LineReader(
          as_utf8(unpacked(open_bytes(path), input_name(path)), input_name(path), options.encoding),
          input_name(path), options) {}

LineReader::LineReader(std::unique_ptr<ByteSource> utf8, std::string name,
                       const ReadOptions& options)
    : name_(std::move(name)),
      encoding_(options.encoding),
      source_(std::move(utf8)),
      bad_lines_(std::make_unique<BadLines>(name_, options)) {}

bool LineReader::next(std::string& line) {
  while (!has_whole_line()) fill();
  const std::string_view text = std::string_view(buffer_).substr(start_, scanned_ - start_);
  copy_without_marks(text, line);
  if (line.empty() && scanned_ == buffer_.size() && is_exhausted_) return false;

  ++line_number_;
  if (const std::string problem = problem_in(text); !problem.empty()) {
    reject(problem);
    line.clear();
  }
  // What remains of a line that is too long is dropped as it arrives.
  while (scanned_ == buffer_.size() && !is_exhausted_) {
    start_ = scanned_;
    fill();
    scanned_ = std::min(buffer_.find(line_end_), buffer_.size());
  }
  while (line.ends_with('\r')) line.pop_back();
  scanned_ = std::min(scanned_ + 1, buffer_.size());
  start_ = scanned_;
  return true;
}

void LineReader::reject(std::string_view problem, Index line) {
  bad_lines_->report(line > 0 ? line : line_number_, problem);
  last_skipped_ = line_number_;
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
  // An editor may have added one LF to the end of a file whose lines end in CR.
  const bool may_be_cr_file =
      line_number_ == 0 && scanned_ + 1 == buffer_.size() && line_end_ == '\n' &&
      std::ranges::count(buffer_.substr(0, buffer_.find_last_not_of("\r\n")), '\r') > 1;
  if (may_be_cr_file && !is_exhausted_) return false;
  if (may_be_cr_file) {
    buffer_.pop_back();
    line_end_ = '\r';
    scanned_ = buffer_.find('\r');
  }
  if (scanned_ < buffer_.size()) return true;
  if (!is_exhausted_ && Index(scanned_ - start_) <= kMaxLineBytes) return false;

  // If no LF comes within the limit of a line, lines end in CR alone, as on classic Mac OS.
  if (line_number_ == 0) {
    scanned_ = std::min(buffer_.find('\r'), buffer_.size());
    if (scanned_ < buffer_.size()) line_end_ = '\r';
  }
  return true;
}

void LineReader::fill() {
  buffer_.erase(0, start_);
  scanned_ -= start_;
  start_ = 0;
  is_exhausted_ = !source_->pull(buffer_);
}

std::string LineReader::problem_in(std::string_view line) const {
  if (line.find('\0') != std::string_view::npos)
    return "a NUL byte, so this is probably a binary file, or UTF-16 without a byte-order mark, "
           "which -encoding UTF-16LE reads.";
  if (std::ssize(line) > kMaxLineBytes)
    return fmt::format("the line is longer than {} MiB. Put one sentence on each line.",
                       kMaxLineBytes >> 20);
  if (line_end_ == '\r' && line.find('\n') != std::string_view::npos)
    return "lines end in CR before this one and in LF here. Use LF throughout.";

  const std::size_t valid = valid_utf8_length(line);
  if (valid == line.size()) return "";
  if (!encoding_.empty())
    return fmt::format(
        "the line is not valid in {}, or the file began as UTF-8 and this line is not. Check "
        "-encoding.",
        encoding_);
  return fmt::format(
      "byte {} of the line (0x{:02X}) is not valid UTF-8. Name the file's encoding with -encoding, "
      "such as windows-1252 (Latin-1) or Shift_JIS, or convert the file with iconv.",
      valid + 1, std::uint8_t(line[valid]));
}

std::vector<std::string> read_lines(const std::string& path, const ReadOptions& options) {
  LineReader reader(path, options);
  std::vector<std::string> lines;
  for (std::string line; reader.next(line);) lines.push_back(line);
  return lines;
}

}  // namespace onmt
