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
// A value that only a recipe or config file holds gives way instead, in `given` too, and the log
// says so. The user's own config file gives way only if a flag for the model or its training is
// given beside it.
TrainOptions resolve_options(const TrainOptions& base, Settings& given,
                             const BySide<Codec>& codecs);

}  // namespace onmt
