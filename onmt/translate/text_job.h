#pragma once

#include <optional>
#include <string>
#include <vector>

#include "onmt/documents/passage.h"
#include "onmt/translate/segment.h"

namespace onmt {

// The options that may differ from text to text.
struct JobOptions {
  PassageOptions passage;
  std::shared_ptr<const Direction>
      direction;             // From Pipeline::direction(). Null takes its default.
  bool wants_words = false;  // Whether to fill Translation::words.
  Index n_best = 0;          // As in Segment.
  Index seed = 0;
  Index max_source_length = INT64_MAX;  // Unless the text is plain, longer sentences are divided.
};

// One text in the pipeline: its segments, and what is needed to join their translations.
class TextJob {
 public:
  // Samples depend only on the seed and `number`. `encoded` is the text, if the caller has its ids.
  TextJob(std::string_view text, const Codec& source, const JobOptions& options, Index number,
          std::string prefix = {}, std::optional<EncodedText> encoded = {});

  const std::vector<Segment>& segments() const { return segments_; }
  // The segments that have no translations yet.
  std::vector<Segment*> unanswered();

  // Joins the segments' translations of that rank, and restores the markup.
  Translation translation(Index rank) const;
  std::vector<std::string> source_words() const;

 private:
  std::optional<Passage> passage_;  // Absent for a plain text, which is one segment.
  bool wants_words_;
  std::vector<Segment> segments_;
};

}  // namespace onmt
