#include "onmt/metrics/tag_scores.h"

#include <algorithm>
#include <map>

#include "onmt/base/error.h"
#include "onmt/text/fields.h"

namespace onmt {
namespace {

bool is_in_span(std::string_view tag) {
  return tag.size() > 2 && tag[1] == '-' && std::string_view("BIESLU").find(tag[0]) < 6;
}

struct LabelledSpan {
  std::string_view label;
  std::vector<Index> bounds;  // The first and last token of each of its pieces.

  auto operator<=>(const LabelledSpan&) const = default;
};

std::vector<LabelledSpan> spans_in(std::span<const std::string_view> tags) {
  std::vector<LabelledSpan> spans;
  bool is_open = false;
  for (Index t = 0; t < std::ssize(tags); ++t) {
    if (!is_in_span(tags[t])) {
      is_open = false;
      continue;
    }
    const char prefix = tags[t][0];
    const std::string_view label = tags[t].substr(2);
    if (is_open && (prefix == 'I' || prefix == 'E' || prefix == 'L') && spans.back().label == label)
      spans.back().bounds.back() = t;
    else
      spans.push_back({label, {t, t}});
    is_open = prefix == 'B' || prefix == 'I';
  }
  return spans;
}

std::vector<LabelledSpan> as_arguments(const std::vector<LabelledSpan>& spans) {
  std::vector<LabelledSpan> arguments;
  std::map<std::string_view, std::size_t> latest;
  for (const auto& [name, bounds] : spans) {
    const bool continues = name.starts_with("C-");
    const std::string_view label = name.substr(continues ? 2 : 0);
    if (label == "V") continue;
    if (!continues || !latest.contains(label)) {
      latest[label] = arguments.size();
      arguments.push_back({label});
    }
    for (const Index bound : bounds) arguments[latest[label]].bounds.push_back(bound);
  }
  return arguments;
}

}  // namespace

bool marks_spans(const Vocabulary& tags) {
  bool has_span_tag = false;
  for (TokenId id = kSpecialTokens.size(); id < tags.size(); ++id) {
    if (!is_in_span(tags.token(id)) && tags.token(id) != "O") return false;
    has_span_tag = has_span_tag || is_in_span(tags.token(id));
  }
  return has_span_tag;
}

void TagScores::add(std::string_view gold, std::string_view predicted) {
  const std::array tags = {split_at(gold, ' '), split_at(predicted, ' ')};
  require(tags[0].size() == tags[1].size(), "the tags differ in number");
  counts_[kTokens] += double(tags[0].size());
  for (std::size_t t = 0; t < tags[0].size(); ++t) counts_[kCorrect] += tags[0][t] == tags[1][t];

  std::array spans = {spans_in(tags[0]), spans_in(tags[1])};
  if (are_roles_) spans = {as_arguments(spans[0]), as_arguments(spans[1])};
  counts_[kGold] += double(spans[0].size());
  counts_[kPredicted] += double(spans[1].size());
  std::ranges::sort(spans[0]);
  for (const LabelledSpan& span : spans[1])
    counts_[kMatched] += std::ranges::binary_search(spans[0], span);
}

}  // namespace onmt
