// Changes training pairs at random, so that a model meets the text that people really type.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "onmt/base/random.h"

namespace onmt {

class Augmentation {
 public:
  // Takes the values of -augment.
  explicit Augmentation(const std::vector<std::string>& kinds);

  // What happens to one pair. Most draws change nothing.
  struct Draw {
    bool capitals = false;
    bool title_case = false;
    bool typos = false;
    bool punctuation = false;
    bool symbols = false;

    bool any() const { return capitals || title_case || typos || punctuation || symbols; }
  };
  Draw draw(Random& random) const;

  // `pair` is a source and its target.
  static void apply(const Draw& draw, std::array<std::string, 2>& pair, Random& random);

 private:
  Draw enabled_;
};

}  // namespace onmt
