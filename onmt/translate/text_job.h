#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onmt/documents/edited_copy.h"
#include "onmt/documents/passage.h"
#include "onmt/documents/translation_memory.h"
#include "onmt/translate/segment.h"

namespace onmt {

// The options that may differ from text to text.
struct JobOptions {
  PassageOptions passage;  // What is asked for. Unless the job is raw, the defaults come on top.
  bool is_raw = false;     // The model's output is not checked, and its input not prepared.
  bool keeps_lines_whole = false;  // Turns off the default of splitting sentences.
  std::shared_ptr<const Direction>
      direction;             // From Pipeline::direction(). Null takes its default.
  bool wants_words = false;  // Whether to fill Translation::words.
  Index n_best = 0;          // As in Segment.
  Index seed = 0;
  Index max_source_length = INT64_MAX;  // Longer sentences are divided.
};

// One text in the pipeline: its segments, and what is needed to join their translations.
class TextJob {
 public:
  // Samples depend only on the seed and `number`. `encoded` is the text, if the caller has its ids.
  TextJob(std::string_view text, const Codec& source, const JobOptions& options, Index number,
          std::string prefix = {}, std::optional<EncodedText> encoded = {});
  // For a text whose translation is known.
  explicit TextJob(std::string stored) : stored_(std::move(stored)) {}

  // Answers each sentence that the memory knows, and that has no markup.
  void recall(const TranslationMemory& memory, Index n_best);

  const std::vector<Segment>& segments() const { return segments_; }
  // The segments that have no translations yet.
  std::vector<Segment*> unanswered();

  // Joins the segments' translations of that rank, and restores the markup.
  Translation translation(Index rank) const;
  // The best translation, for a document.
  TargetText target(Index rank = 0) const;
  std::vector<std::string> source_words() const;
  bool is_stored() const { return stored_.has_value(); }
  // Whether a raw job would have fed the model something else, or kept another output.
  bool differs_from_raw() const;

 private:
  void add_sentences(std::string_view text, const Codec& source, const JobOptions& options);
  void add_parts(const EncodedText& whole, Index max_tokens);

  std::optional<std::string> stored_;
  std::optional<Passage> passage_;  // Absent for a plain text.
  bool wants_words_ = false;
  bool is_prepared_ = false;
  std::vector<Segment> segments_;
};

}  // namespace onmt
