#include "onmt/text/features.h"

#include <fmt/core.h>

#include <algorithm>

#include "onmt/base/unicode.h"

namespace onmt {
namespace {

Index separators_in(std::string_view token) {
  Index count = 0;
  for (std::size_t at = 0; (at = token.find(kFeatureSeparator, at)) != std::string_view::npos; ++at)
    ++count;
  return count;
}

}  // namespace

std::vector<std::string_view> split_features(std::string_view token, Index count) {
  std::vector<std::string_view> parts(1 + count);
  for (Index i = count; i > 0; --i) {
    const std::size_t at = token.rfind(kFeatureSeparator);
    if (at == std::string_view::npos) break;
    parts[i] = token.substr(at + kFeatureSeparator.size());
    token = token.substr(0, at);
  }
  parts[0] = token;
  return parts;
}

Index features_in(std::string_view line) {
  const std::string text = with_single_spaces(line);
  const Index count = separators_in(std::string_view(text).substr(0, text.find(' ')));
  return count <= kMaxFeatures && feature_problem(line, count).empty() ? count : 0;
}

std::string feature_problem(std::string_view line, Index count) {
  std::string problem;
  if (count == 0) return problem;
  for_each_part(with_single_spaces(line), ' ', [&](std::string_view token) {
    const auto parts = split_features(token, count);
    if (problem.empty() && (separators_in(token) != count || std::ranges::count(parts, "") > 0))
      problem = fmt::format(
          "'{:.80}' is not a word with {} feature{}, as the first training line has them. Give "
          "every token as many, each after {}.",
          token, count, count > 1 ? "s" : "", kFeatureSeparator);
  });
  return problem;
}

}  // namespace onmt
