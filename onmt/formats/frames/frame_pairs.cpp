// Pairs a file of vectors with a file of text. pair_reader.h declares open_frame_pairs().

#include <map>
#include <set>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/formats/frames/frame_reader.h"
#include "onmt/formats/pair_reader.h"
#include "onmt/text/keyed_line.h"

namespace onmt {
namespace {

class FramePairs : public PairStream {
 public:
  FramePairs(const BySide<std::string>& paths, bool has_keys, const ReadOptions& reading)
      : frames_(open_frames(paths[kSource], reading)),
        text_(paths[kTarget], reading),
        bad_sequences_(frames_->name(), reading),
        has_keys_(has_keys) {
    if (frames_->needs_keys() && !has_keys)
      throw InputError(
          "'{}' is a Kaldi archive, so each line of '{}' starts with a key. Add -idx_files.",
          frames_->name(), text_.name());
    for (std::string line; has_keys && text_.next(line);) {
      const auto [key, text] = KeyedLine(line);
      if (!key.empty() && !waiting_.emplace(key, Line{text_.line_number(), text}).second)
        text_.reject(fmt::format("the key '{}' comes twice. Give each line its own.", key));
    }
  }

  void expect_frame_size(Index size) override { frames_->expect_frame_size(size); }
  Index frame_size() const override { return frames_->frame_size(); }

  bool next(SentencePair& pair) override {
    FrameSequence sequence;
    if (!frames_->next(sequence)) return finish();
    ++count_;
    pair.line = sequence.line;
    const bool has_text = has_keys_ ? take_by_key(sequence, pair) : take_in_order(sequence, pair);
    pair.is_bad = sequence.is_bad || !has_text;
    pair.frames = std::move(sequence.values);
    pair.text[kSource].clear();
    for (std::size_t i = 0; i < pair.frames.size(); i += frame_size())
      pair.text[kSource] += i > 0 ? " ." : ".";
    return true;
  }

 private:
  struct Line {
    Index number;
    std::string text;
  };

  // As in OpenNMT, a sequence without a line is a pair with an empty side.
  bool take_by_key(const FrameSequence& sequence, SentencePair& pair) {
    if (sequence.key.empty())
      throw InputError(
          "'{}' has no keys. Leave out -idx_files: its sequences match the lines in order.",
          frames_->name());
    if (!keys_.insert(sequence.key).second) {
      bad_sequences_.report(
          sequence.line,
          fmt::format("the key '{}' comes twice. Give each sequence its own.", sequence.key));
      return false;
    }
    auto found = waiting_.extract(sequence.key);
    pair.text[kTarget] = found.empty() ? "" : std::move(found.mapped().text);
    if (found.empty())
      warn_of_unmatched_key(frames_->name(), sequence.line, text_.name(), sequence.key);
    return true;
  }

  void warn_of_unmatched_key(const std::string& file, Index line, const std::string& other,
                             const std::string& key) {
    constexpr Index kMaxListed = 20;
    ++unmatched_keys_;
    log::write(unmatched_keys_ <= kMaxListed ? log::Level::warning : log::Level::debug,
               fmt::format("{}:{}: '{}' has no line with the key '{}', so it is left out.", file,
                           line, other, key));
  }

  bool take_in_order(const FrameSequence& sequence, SentencePair& pair) {
    if (!text_.next(pair.text[kTarget])) {
      for (FrameSequence more; frames_->next(more);) ++count_;
      refuse_counts();
    }
    if (!sequence.key.empty() && count_ == 1 && KeyedLine(pair.text[kTarget]).key == sequence.key)
      throw InputError("{}:1: the line starts with its key, '{}'. Add -idx_files.", text_.name(),
                       sequence.key);
    return !text_.was_skipped();
  }

  bool finish() {
    for (const auto& [key, line] : std::exchange(waiting_, {}))
      warn_of_unmatched_key(text_.name(), line.number, frames_->name(), key);
    if (unmatched_keys_ > 0)
      log::warning("Keys that only one of '{}' and '{}' has: {}.", frames_->name(), text_.name(),
                   unmatched_keys_);
    for (std::string line; text_.next(line);)
      if (!is_blank(line)) refuse_counts();
    return false;
  }

  [[noreturn]] void refuse_counts() {
    for (std::string line; text_.next(line);) {
    }
    throw InputError("'{}' has {} sequences, and '{}' has {} lines. Give one line for each.",
                     frames_->name(), count_, text_.name(), text_.line_number());
  }

  std::unique_ptr<FrameReader> frames_;
  LineReader text_;
  BadLines bad_sequences_;
  bool has_keys_;
  std::map<std::string, Line> waiting_;
  std::set<std::string> keys_;
  Index count_ = 0;
  Index unmatched_keys_ = 0;
};

}  // namespace

std::unique_ptr<PairStream> open_frame_pairs(const BySide<std::string>& paths, bool has_keys,
                                             const ReadOptions& reading) {
  return std::make_unique<FramePairs>(paths, has_keys, reading);
}

}  // namespace onmt
