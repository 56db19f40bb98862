#pragma once

#include <span>
#include <string_view>

#include <map>
#include "onmt/models/model.h"
#include "onmt/translate/text_job.h"

namespace onmt {

// The log lines and closing statistics of onmt-translate, in OpenNMT's format.
class TranslationLog {
 public:
  explicit TranslationLog(bool shows_sentences) : shows_sentences_(shows_sentences) {}

  // Call these three for each translated line, in this order.
  void add_source(std::string_view text, Index line, const TextJob& job);
  void add_gold(std::string_view reference, const PairScore& score);
  void add_translations(std::span<const Translation> n_best);
  // Call this instead for a line of -score_only.
  void add_scored(std::span<const Segment> sentences, const std::optional<PairScore>& score);

  void finish(double seconds, bool shows_mean_time, std::string_view verb) const;

 private:
  struct Total {
    double score = 0;
    Index words = 0;

    void add(const PairScore& pair) {
      score += pair.log_prob;
      words += pair.tokens - 1;
    }
    void log(std::string_view label) const;
  };

  void log_failed_checks() const;
  void count(std::span<const Segment> sentences);

  bool shows_sentences_;
  Index lines_ = 0;
  Index source_tokens_ = 0;
  Index unknown_tokens_ = 0;
  Index line_ = 0;  // Of the last source, in its file.
  Index stored_ = 0;
  Index changed_ = 0;
  std::map<std::string_view, std::vector<Index>> failed_lines_;  // By check.
  Total predicted_;
  Total gold_;
};

}  // namespace onmt
