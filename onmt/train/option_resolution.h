#pragma once

#include "onmt/data/side.h"
#include "onmt/train/train_options.h"

namespace onmt {

struct OptionChange {
  std::string name;
  std::string was;
  std::string is;
};

// The options whose values differ, sorted by name. A missing value reads "its default".
std::vector<OptionChange> changes_between(const Settings& before, const Settings& after);

// Applies `given` to the architecture, recipe and decoding of `base`, and refuses options that
// conflict or would do nothing.
//
// A conflicting value from a recipe is dropped or changed instead, in `given` too, and the log says
// so. The same holds for the user's own config file, but only if the command line also has a model
// or training flag.
TrainOptions resolve_options(const TrainOptions& base, Settings& given,
                             const BySide<Codec>& codecs);

}  // namespace onmt
