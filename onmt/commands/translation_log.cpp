#include "onmt/commands/translation_log.h"

#include <algorithm>
#include <cmath>

#include <fmt/ranges.h>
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

void TranslationLog::add_source(std::string_view text, Index line, const TextJob& job) {
  count(job.segments());
  line_ = line;
  stored_ += job.is_stored() ? 1 : 0;
  changed_ += job.differs_from_raw() ? 1 : 0;
  if (shows_sentences_) log::info("SENT {}: {}", lines_, text);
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
  FailedChecks failed = best.failed_checks;
  if (best.is_truncated) failed.insert("truncated");
  if (best.hides_unknown) failed.insert("character");
  for (const std::string_view check : failed) failed_lines_[check].push_back(line_);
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
  if (stored_ > 0) log::info("{} of the translations came from a memory.", stored_);
  if (changed_ > 0)
    log::info(
        "Splitting, protection and checks changed {} of the {} texts. -raw gives the bare model's "
        "output.",
        changed_, lines_);
  log_failed_checks();
}

void TranslationLog::log_failed_checks() const {
  constexpr std::size_t kMaxListed = 20;
  static const std::map<std::string_view, std::pair<std::string_view, std::string_view>> wording = {
      {"number", {"A number is lost or invented in", ""}},
      {"symbol", {"A symbol is lost in", ""}},
      {"character",
       {"The model could not read or write a character in",
        " Fine-tuning teaches it new characters."}},
      {"empty", {"There are no words in", ""}},
      {"repetition", {"Words repeat in", ""}},
      {"too_short", {"Much of the source is missing from", ""}},
      {"truncated",
       {"The length limit cut off",
        " If they should be longer, raise -max_sent_length and -max_length_ratio."}}};
  for (const auto& [check, lines] : failed_lines_) {
    const auto& [fault, remedy] = wording.at(check);
    log::warning("{} {} of the translations, on line{} {}{}.{}", fault, lines.size(),
                 lines.size() > 1 ? "s" : "",
                 fmt::join(std::span(lines).first(std::min(lines.size(), kMaxListed)), ", "),
                 lines.size() > kMaxListed ? " and more, which -output_format jsonl marks" : "",
                 remedy);
  }
}

}  // namespace onmt
