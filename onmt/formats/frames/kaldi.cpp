// Kaldi's text archives: "KEY [", a line of numbers for each frame, and "]".
#include <cmath>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/formats/frames/frame_reader.h"
#include "onmt/text/fields.h"

namespace onmt {
namespace {

// NaN if the field is not a number that a float can hold.
float number_of(std::string_view field) {
  if (field.starts_with('+')) field.remove_prefix(1);
  const double value = number_from<double>(field).value_or(NAN);
  return std::abs(value) < 3e38 ? float(value) : NAN;
}

class KaldiArchive : public FrameReader {
 public:
  explicit KaldiArchive(LineReader lines) : FrameReader(lines.name()), lines_(std::move(lines)) {}

  bool needs_keys() const override { return true; }

  bool next(FrameSequence& sequence) override {
    std::string line;
    do {
      if (!next_line(line)) return false;
    } while (line.empty());
    sequence = {.line = lines_.line_number()};
    const std::size_t bracket = line.rfind('[');
    sequence.key = to_nfc(with_single_spaces(line.substr(0, bracket)));
    if (bracket == std::string::npos || sequence.key.empty() ||
        sequence.key.find(' ') != std::string::npos)
      throw InputError(
          "{}:{}: expected 'KEY [', and found '{:.80}'. Vectors come as a Kaldi text "
          "archive, .npy or .npz.",
          name(), sequence.line, line);

    for (line.erase(0, bracket + 1); !line.ends_with(']');) {
      add_row(line, sequence);
      if (!next_line(line) || line.find('[') != std::string::npos)
        throw InputError("{}:{}: '{}' has no closing ']'. The file may have been cut short.",
                         name(), sequence.line, sequence.key);
      sequence.is_bad = sequence.is_bad || lines_.was_skipped();
    }
    line.pop_back();
    add_row(line, sequence);
    if (sequence.is_bad) sequence.values.clear();
    return true;
  }

 private:
  bool next_line(std::string& line) {
    if (!lines_.next(line)) return false;
    line = with_single_spaces(line);
    return true;
  }

  void add_row(std::string_view line, FrameSequence& sequence) {
    if (sequence.is_bad) return;
    std::string problem;
    Index size = 0;
    for_each_part(line, ' ', [&](std::string_view field) {
      ++size;
      sequence.values.push_back(number_of(field));
      if (!std::isfinite(sequence.values.back()) && problem.empty())
        problem =
            fmt::format("has '{:.40}', which is not a finite number. Mend or remove it.", field);
    });
    if (problem.empty() && size > 0) problem = problem_with_size(size);
    if (std::ssize(sequence.values) > kMaxSequenceValues)
      problem = fmt::format("has more than {} numbers. Split it.", kMaxSequenceValues);
    if (problem.empty()) return;
    lines_.reject(fmt::format("'{}' {}", sequence.key, problem));
    sequence.is_bad = true;
  }

  LineReader lines_;
};

}  // namespace

std::unique_ptr<FrameReader> open_kaldi(LineReader lines) {
  return std::make_unique<KaldiArchive>(std::move(lines));
}

}  // namespace onmt
