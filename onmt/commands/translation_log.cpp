#include "onmt/commands/translation_log.h"

#include <algorithm>
#include <cmath>

#include "onmt/base/log.h"

namespace onmt {

void TranslationLog::count(std::span<const Segment> sentences) {
  ++lines_;
  for (const Segment& sentence : sentences) {
    const EncodedText& encoded = sentence.source;
    source_tokens_ += std::ssize(encoded.ids);
    if (encoded.frames.empty()) unknown_tokens_ += std::ranges::count(encoded.ids, kUnknown);
  }
}

void TranslationLog::add_source(std::string_view line, std::span<const Segment> sentences) {
  count(sentences);
  if (shows_sentences_) log::info("SENT {}: {}", lines_, line);
}

void TranslationLog::add_scored(std::span<const Segment> sentences,
                                const std::optional<PairScore>& score) {
  count(sentences);
  if (score) gold_.add(*score);
}

void TranslationLog::add_gold(std::string_view reference, const PairScore& score) {
  gold_.add(score);
  log::info("GOLD {}: {}", lines_, reference);
  log::info("GOLD SCORE: {:.2f}", score.log_prob);
}

void TranslationLog::add_translations(std::span<const Translation> n_best) {
  const Translation& best = n_best.front();
  predicted_.score += best.log_prob;
  predicted_.words += best.tokens;
  if (best.is_truncated && truncated_++ == 0) first_truncated_line_ = lines_;
  if (best.hides_unknown && with_unknown_++ == 0) first_unknown_line_ = lines_;
  if (!shows_sentences_) return;

  if (n_best.size() == 1) {
    log::info("PRED {}: {}", lines_, best.text);
    log::info("PRED SCORE: {:.2f}", best.score);
    return;
  }
  log::info("BEST HYP:");
  for (const Translation& t : n_best)
    log::info("[{:.2f}] {}{}", t.score, t.text, t.is_truncated ? " (cut off)" : "");
}

// As in OpenNMT, the average is over words without </s>.
void TranslationLog::Total::log(std::string_view label) const {
  if (words == 0) return;
  const double average = score / double(words);
  log::info("{0} AVG SCORE: {1:.2f}, {0} PPL: {2:.2f}", label, average, std::exp(-average));
}

void TranslationLog::finish(double seconds, bool shows_mean_time, std::string_view verb) const {
  log::info("{} {} sentences ({} tokens) in {:.3f} s", verb, lines_,
            predicted_.words > 0 ? predicted_.words : gold_.words, seconds);
  if (shows_mean_time && lines_ > 0)
    log::info("Average sentence translation time (in seconds): {:.6f}", seconds / double(lines_));
  if (unknown_tokens_ > 0)
    log::info("{} of {} source tokens were unknown ({:.1f}%)", unknown_tokens_, source_tokens_,
              100.0 * double(unknown_tokens_) / double(source_tokens_));
  predicted_.log("PRED");
  gold_.log("GOLD");
  if (with_unknown_ > 0)
    log::warning(
        "{} of the translations lack a character that the model cannot write, first on line {}. "
        "Fine-tuning teaches it new characters.",
        with_unknown_, first_unknown_line_);
  if (truncated_ > 0)
    log::warning(
        "The length limit cut off {} of the translations, first on line {}. If they should be "
        "longer, raise -max_sent_length and -max_length_ratio.",
        truncated_, first_truncated_line_);
}

}  // namespace onmt
