#include "onmt/commands/input_reader.h"

#include "onmt/base/error.h"
#include "onmt/text/features.h"
#include "onmt/text/keyed_line.h"

namespace onmt {
namespace {

// Batches are only partly full at the end of a window. With this many, that costs little.
constexpr Index kBatchesPerWindow = 100;
constexpr std::size_t kMaxWindowBytes = 16 << 20;

}  // namespace

std::string InputWindow::answer(std::size_t i, const std::string& text) const {
  const std::string key = keys.empty() ? "" : keys[i];
  return key.empty() || text.empty() ? key + text : key + " " + text;
}

InputReader::InputReader(InputOptions options, Codec source, Codec target,
                         std::optional<LineReader> lines)
    : options_(std::move(options)),
      source_(std::move(source)),
      target_(std::move(target)),
      lines_(std::move(lines)) {
  if (source_.input_form().frame_size > 0) {
    frames_ = open_frames(options_.src, options_.reading);
    frames_->expect_frame_size(source_.input_form().frame_size);
    if (frames_->needs_keys() && !options_.idx_files && !options_.tgt.empty())
      throw InputError("'{}' is a Kaldi archive, so -tgt is matched by key. Add -idx_files.",
                       name());
  } else if (!lines_) {
    lines_.emplace(options_.src, options_.reading);
  }
  if (!options_.tgt.empty()) reference_.emplace(options_.tgt, options_.reading);
  for (std::string line; options_.idx_files && reference_ && reference_->next(line);) {
    const auto [key, text] = KeyedLine(line);
    if (!key.empty() && !references_by_key_.emplace(key, text).second)
      reference_->reject(fmt::format("the key '{}' comes twice. Give each line its own.", key));
  }
}

InputWindow InputReader::next_window() {
  InputWindow window;
  for (std::size_t bytes = 0; std::ssize(window.lines) < kBatchesPerWindow * options_.batch_size &&
                              bytes < kMaxWindowBytes &&
                              (window.lines.empty() || frames_ || lines_->is_ready());) {
    if (!(frames_ ? add_frames(window) : add_line(window))) {
      for (std::string line; reference_ && reference_->next(line);)
        if (!is_blank(line)) refuse_line_counts();
      break;
    }
    ++count_;
    bytes += window.lines.back().size() + window.sources.back().frames.size() * sizeof(float);
    if (!reference_) continue;
    window.references.push_back(reference_for(window));
    window.targets.push_back(encoded(window.references.back(), target_, *reference_));
  }
  return window;
}

bool InputReader::add_line(InputWindow& window) {
  std::string line;
  if (!lines_->next(line)) return false;
  if (options_.idx_files) {
    KeyedLine keyed(line);
    window.keys.push_back(std::move(keyed.key));
    line = std::move(keyed.text);
  }
  window.sources.push_back(encoded(line, source_, *lines_));
  window.lines.push_back(std::move(line));
  return true;
}

bool InputReader::add_frames(InputWindow& window) {
  FrameSequence sequence;
  if (!frames_->next(sequence)) return false;
  if (options_.idx_files && sequence.key.empty())
    throw InputError("'{}' has no keys. Leave out -idx_files.", name());
  if (options_.idx_files) window.keys.push_back(sequence.key);
  const std::size_t count = sequence.values.size() / frames_->frame_size();
  window.sources.push_back({.ids = std::vector(count, kUnknown),
                            .tokens = std::vector(count, std::string(kSpecialTokens[kUnknown])),
                            .frames = std::move(sequence.values)});
  window.lines.push_back(fmt::format("{} [{} frames]", sequence.key, count));
  return true;
}

// The reference for the window's last line. Blank lines at the end of the source need none.
std::string InputReader::reference_for(const InputWindow& window) {
  std::string line;
  if (!options_.idx_files) {
    if (!reference_->next(line) && !is_blank(window.lines.back())) refuse_line_counts();
    return line;
  }
  const auto found = references_by_key_.find(window.keys.back());
  if (found == references_by_key_.end() && !window.keys.back().empty())
    throw InputError("{}:{}: {} has no line with the key '{}'. Add one.", name(), count_,
                     reference_->name(), window.keys.back());
  return found != references_by_key_.end() ? found->second : line;
}

EncodedText InputReader::encoded(const std::string& line, const Codec& codec,
                                 LineReader& reader) const {
  const std::string problem = feature_problem(line, codec.tokenizer().parts().given_features);
  if (problem.empty()) return codec.encode(line);
  reader.reject(problem);
  return {};
}

void InputReader::refuse_line_counts() {
  for (FrameSequence sequence; frames_ && frames_->next(sequence);) ++count_;
  for (std::string line; lines_ && lines_->next(line);) ++count_;
  for (std::string line; reference_->next(line);) {
  }
  throw InputError("{} has {} lines and {} has {}. -tgt needs one reference for each source line.",
                   name(), count_, reference_->name(), reference_->line_number());
}

}  // namespace onmt
