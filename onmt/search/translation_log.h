#pragma once

#include <span>
#include <string_view>

#include "onmt/search/translator.h"

namespace onmt {

// What onmt-translate logs, in OpenNMT's words.
class TranslationLog {
 public:
  explicit TranslationLog(bool shows_sentences) : shows_sentences_(shows_sentences) {}

  // For each line, in this order.
  void add_source(std::string_view line, const EncodedText& encoded);
  void add_gold(std::string_view reference, const PairScore& score);
  void add_translations(std::span<const Translation> n_best);

  void finish(double seconds, bool shows_mean_time) const;

 private:
  struct Total {
    double score = 0;
    Index words = 0;

    void log(std::string_view label) const;
  };

  bool shows_sentences_;
  Index lines_ = 0;
  Index source_tokens_ = 0;
  Index unknown_tokens_ = 0;
  Index truncated_ = 0;
  Index first_truncated_line_ = 0;
  Total predicted_;
  Total gold_;
};

}  // namespace onmt
