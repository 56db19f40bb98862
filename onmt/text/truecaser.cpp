#include "onmt/text/truecaser.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <map>
#include <vector>

#include <utility>
#include "onmt/base/unicode.h"

namespace onmt {
namespace {

std::string without_case(std::string_view word) { return replaced(to_lower(word), "ß", "ss"); }

}  // namespace

// A sentence's first word does not count, since it always has a capital.
void Truecaser::Learner::add(std::string_view line) {
  constexpr Index kMaxBytes = 4 << 20;
  constexpr std::size_t kLongestWord = 64;
  bytes_ += std::ssize(line);
  if (bytes_ > kMaxBytes) return;
  std::string word;
  bool is_first = true;
  for (const char32_t c : code_points(to_nfc(line) + " ")) {
    if (u_hasBinaryProperty(UChar32(c), UCHAR_CASED) != 0) {
      append_utf8(c, word);
      continue;
    }
    if (!word.empty() && !std::exchange(is_first, false) && word.size() <= kLongestWord)
      ++counts_[word];
    is_first = is_first || c == '.' || c == '!' || c == '?' || c == ':';
    word.clear();
  }
}

Truecaser Truecaser::Learner::finish() const {
  constexpr std::size_t kMaxWords = 30'000;
  std::vector<std::pair<Index, std::string_view>> by_count;
  by_count.reserve(counts_.size());
  for (const auto& [word, count] : counts_) by_count.emplace_back(count, word);
  std::ranges::sort(by_count, std::greater());
  std::map<std::string, std::string_view> usual;
  for (const auto& [count, word] : by_count)
    if (usual.size() < kMaxWords) usual.try_emplace(without_case(word), word);
  std::string words;
  for (const auto& [key, word] : usual) words.append(word).append("\n");
  return Truecaser(std::move(words));
}

std::string_view Truecaser::usual_form(std::string_view word) const {
  const std::string wanted = without_case(word);
  for (std::string_view rest = words_; !rest.empty();) {
    const std::size_t begin = rest.substr(0, rest.size() / 2).rfind('\n') + 1;
    const std::size_t end = std::min(rest.find('\n', begin), rest.size());
    const std::string_view found = rest.substr(begin, end - begin);
    const std::string key = without_case(found);
    if (key == wanted) return found;
    rest = wanted < key ? rest.substr(0, begin) : rest.substr(std::min(end + 1, rest.size()));
  }
  return "";
}

}  // namespace onmt
