// The unit that travels through the pipeline, and its translations.
#pragma once

#include <string>
#include <vector>

#include <set>
#include "onmt/base/random.h"
#include "onmt/documents/sentence.h"
#include "onmt/text/direction.h"

namespace onmt {

// The names of checks, such as "number". docs/translation.md lists them.
using FailedChecks = std::set<std::string_view>;

// Of a segment, or of a whole text. A text's has summed scores, and neither spans nor attention.
struct Translation : AlignedText {
  struct Word {
    std::string text;
    float confidence = 1;  // The product of its tokens' probabilities.
    Index source = 0;      // The index of the source word that it is aligned with.
  };

  struct FailedSentence {
    TextSpan span;  // In `text`.
    FailedChecks checks;
  };

  double score = 0;  // With the length and coverage penalties.
  double log_prob = 0;
  Index tokens = 0;  // Without </s>.
  bool is_truncated = false;
  bool hides_unknown = false;  // The model wrote <unk>, which its tokenizer leaves out of the text.
  std::string attention;       // For -save_attention: OpenNMT's record, without the line number.
  double fluency = 0;          // The mean log-probability of the tokens that search did not force.
  FailedChecks failed_checks;
  std::vector<FailedSentence> failed_sentences;  // Only of a whole text.
  std::vector<Word> words;                       // Only with an alignment.
};

// One sentence of a text, which the model translates on its own.
struct Segment {
  EncodedText source;
  Sentence sentence;   // The source as text; needed only for terms and alignment.
  std::string prefix;  // The translation must start with this text.
  std::shared_ptr<const Direction> direction;  // Null if the model needs no prompt.
  Random random{0};                            // For sampling.
  Index n_best = 0;             // At most the beam size. 0 means DecodingOptions::n_best.
  bool is_checked = false;      // Whether a translation that fails a check is searched again.
  bool is_in_capitals = false;  // Its text is in the usual case, and the user's was in capitals.
  bool is_corrected = false;    // A later search replaced the first one's translations.
  std::vector<Translation> translations;  // Best first. Empty until a stage answers the segment.
};

}  // namespace onmt
