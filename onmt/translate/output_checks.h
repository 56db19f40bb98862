// Checks that a sentence's translation has what must survive, and says how to search again if not.
#pragma once

#include "onmt/translate/segment.h"

namespace onmt {

struct Findings {
  FailedChecks failed;
  Index faults = 0;           // The fewer, the better the translation.
  std::vector<Term> missing;  // Numbers and symbols, as terms to require.
  Index repeated_tokens = 0;  // If not 0, runs of this many tokens should not come twice.
  Index min_length = 0;
  Index max_length = 0;
};

// The segment has a direction.
Findings check_translation(const Segment& segment, const Translation& translation);

}  // namespace onmt
