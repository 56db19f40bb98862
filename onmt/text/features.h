// Word features, as OpenNMT writes them: "word￨f1￨f2", with as many on every token of a side.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onmt/base/index.h"

namespace onmt {

inline constexpr std::string_view kFeatureSeparator = "￨";
inline constexpr Index kMaxFeatures = 64;

// The word and then its features: always 1 + `count` parts, of which missing ones are empty.
std::vector<std::string_view> split_features(std::string_view token, Index count);

// The number of features on each token of a raw line, or 0 if the tokens disagree.
Index features_in(std::string_view line);

// An error message, or empty if every token of the raw line has `count` features. If `count` is 0,
// the separator is ordinary text.
std::string feature_problem(std::string_view line, Index count);

}  // namespace onmt
