#include "onmt/text/analysis.h"

#include <fmt/format.h>

#include "onmt/text/fields.h"

namespace onmt {

std::string Analysis::to_line() const {
  std::vector<std::string> tokens;
  tokens.reserve(3 * tags.size() + roles.size());
  for (Index i = 0; i < std::ssize(tags); ++i)
    tokens.push_back(fmt::format(
        "{}{}", std::ranges::binary_search(*predicates, i) ? kPredicateTag : kTag, tags[i]));
  for (Index i = 0; i < std::ssize(heads); ++i)
    tokens.push_back(fmt::format("{}{}", kHead, heads[i] - i));
  for (const std::string& relation : relations)
    tokens.push_back(fmt::format("{}{}", kRelation, relation));
  tokens.insert(tokens.end(), roles.begin(), roles.end());
  return fmt::to_string(fmt::join(tokens, " "));
}

Analysis Analysis::from_line(std::string_view line) {
  Analysis a{.predicates = std::vector<Index>()};
  std::size_t role_tags = 0;
  for_each_part(line, ' ', [&](std::string_view token) {
    const std::string_view value = token.substr(token.find('=') + 1);
    if (token.starts_with(kPredicateTag)) a.predicates->push_back(std::ssize(a.tags));
    if (token.starts_with(kPredicateTag) || token.starts_with(kTag))
      a.tags.emplace_back(value);
    else if (token.starts_with(kHead))
      a.heads.push_back(std::ssize(a.heads) + number_from<Index>(value).value_or(0));
    else if (token.starts_with(kRelation))
      a.relations.emplace_back(value);
    else if (role_tags++ % std::max<std::size_t>(a.tags.size(), 1) == 0)
      a.roles.emplace_back(token);
    else
      a.roles.back().append(" ").append(token);
  });
  return a;
}

std::optional<Index> first_word_in_cycle(std::span<const Index> heads) {
  constexpr Index kUnseen = -1;
  std::vector<Index> walk_of(heads.size(), kUnseen);
  for (Index start = 0; start < std::ssize(heads); ++start) {
    Index word = start;
    for (; walk_of[word] == kUnseen; word = heads[word]) walk_of[word] = start;
    if (walk_of[word] == start && heads[word] != word) return word;
  }
  return std::nullopt;
}

}  // namespace onmt
