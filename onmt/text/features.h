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

// Of a raw line. 0 unless every token has as many.
Index features_in(std::string_view line);

// Empty if every token of the raw line has that many. With none expected, the separator is text.
std::string feature_problem(std::string_view line, Index count);

}  // namespace onmt
