#include "onmt/translate/input_check.h"

#include <algorithm>
#include <array>

#include "onmt/base/log.h"
#include "onmt/text/features.h"
#include "onmt/text/language_tag.h"

namespace onmt {
namespace {

constexpr std::array<std::string_view, 4> kSubwordMarkers = {kWordMark, "@@", kJoiner,
                                                             kFeatureSeparator};
constexpr Index kEnoughTokens = 10;
// Shares of unknown tokens that cause a warning. A word vocabulary always misses some words.
constexpr double kSuspectSubwordShare = 0.05;
constexpr double kSuspectWordShare = 0.25;

}  // namespace

void InputCheck::add(std::string_view line, const EncodedText& encoded) {
  check_language_tag(line);
  lines_ += encoded.ids.empty() ? 0 : 1;
  tokens_ += std::ssize(encoded.ids);
  for (std::size_t i = 0; i < encoded.ids.size(); ++i) {
    // A character that byte fallback splits into several tokens counts once.
    const bool is_continuation_byte = encoded.ids[i] != kUnknown &&
                                      codec_.is_fallback(encoded.ids[i]) &&
                                      encoded.tokens[i] >= "<0x80>" && encoded.tokens[i] < "<0xC0>";
    if (is_continuation_byte)
      --tokens_;
    else if (codec_.is_fallback(encoded.ids[i]))
      ++unknown_;
  }
  for (const std::string_view marker : kSubwordMarkers) {
    if (line.find(marker) == std::string_view::npos ||
        (marker == kFeatureSeparator && codec_.tokenizer().parts().given_features > 0))
      continue;
    marker_ = marker;
    ++segmented_lines_;
    break;
  }
}

void InputCheck::check_language_tag(std::string_view line) {
  const bool has_own_tags = !codec_.tokenizer().tags().empty();
  const std::string_view tag =
      has_own_tags ? leading_tag(line) : language_tag_in(line, codec_.tokenizer());
  if (has_warned_of_tag_ || tag.empty() || codec_.vocabulary().id(tag) != kUnknown) return;
  has_warned_of_tag_ = true;
  log::warning("{}", unknown_language_tag(tag, codec_));
}

// The subword marker in the vocabulary, if the user segmented the training text beforehand.
std::string_view InputCheck::markers_in_vocabulary() const {
  if (codec_.tokenizer().has_subwords() || codec_.tokenizer().has_rules()) return "";
  const auto size = TokenId(std::min<Index>(codec_.vocabulary().size(), 2000));
  for (const std::string_view marker : kSubwordMarkers) {
    Index marked = 0;
    for (TokenId id = 0; id < size; ++id)
      marked += codec_.vocabulary().token(id).find(marker) != std::string_view::npos ? 1 : 0;
    if (marked > size / 200) return marker;
  }
  return "";
}

void InputCheck::warn() {
  if (!has_warned_of_markers_ && 4 * segmented_lines_ > lines_ && markers_in_vocabulary().empty()) {
    has_warned_of_markers_ = true;
    log::warning(
        "The input looks already segmented ({}), and the model was not trained on such text. Give "
        "it the text as onmt-preprocess got it.",
        marker_);
  }
  const double share = double(unknown_) / double(std::max<Index>(tokens_, 1));
  if (has_warned_of_unknown_ || tokens_ < kEnoughTokens ||
      share < (codec_.tokenizer().has_subwords() ? kSuspectSubwordShare : kSuspectWordShare))
    return;
  has_warned_of_unknown_ = true;
  const std::string_view marker = markers_in_vocabulary();
  log::warning(
      "{:.0f}% of the input's tokens are unknown to the model. {}", 100 * share,
      marker.empty()
          ? "Check its language, and that it is tokenized and cased as the training text was."
          : fmt::format("Its training text was segmented with {}: split the input the same way.",
                        marker));
}

}  // namespace onmt
