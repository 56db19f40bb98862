// What a Translator is asked, and what it answers.
#pragma once

#include <string>
#include <vector>

#include "onmt/base/random.h"
#include "onmt/documents/sentence.h"
#include "onmt/text/codec.h"

namespace onmt {

struct Request {
  EncodedText source;
  Sentence sentence;   // The source as text; needed only for terms and alignment.
  std::string prefix;  // The translation starts with it.
  Random random{0};    // For sampling.
  Index n_best = 0;    // At most the beam size; 0: as the options say.
};

struct Translation : AlignedText {
  double score = 0;  // Normalised as the options say.
  double log_prob = 0;
  Index tokens = 0;  // Without </s>.
  bool is_truncated = false;
  std::string attention;           // If asked for: OpenNMT's record, without the line's number.
  std::vector<float> confidences;  // With an alignment: each target word's probability.
};

}  // namespace onmt
