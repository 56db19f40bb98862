#include "onmt/models/embeddings.h"

#include <algorithm>
#include <unordered_map>

#include "onmt/base/log.h"
#include "onmt/base/unicode.h"

namespace onmt {
namespace {

enum class Match { exact, unmarked, lower_case, none };  // Best first.

struct TokenMatch {
  TokenId id;
  Match match;
};

std::unordered_multimap<std::string, TokenMatch> tokens_by_word(const Codec& codec) {
  std::unordered_multimap<std::string, TokenMatch> tokens;
  for (TokenId id = 0; id < codec.vocabulary().size(); ++id) {
    std::string_view word = codec.vocabulary().token(id);
    tokens.emplace(word, TokenMatch{id, Match::exact});
    if (codec.tokenizer().has_subwords()) {
      if (!word.starts_with(kWordMark)) continue;
      word.remove_prefix(kWordMark.size());
      tokens.emplace(word, TokenMatch{id, Match::unmarked});
    }
    if (const std::string lower = to_lower(word); lower != word)
      tokens.emplace(lower, TokenMatch{id, Match::lower_case});
  }
  return tokens;
}

}  // namespace

void load_pretrained(Backend& backend, const std::string& path, const ReadOptions& reading,
                     const Codec& codec, const Parameter& table) {
  const auto tokens = tokens_by_word(codec);
  std::vector matches(table.rows(), Match::none);
  Index dimension = 0;
  bool has_pieces = false;
  const auto too_wide = [&] {
    return InputError("'{0}' has vectors of {1}, and {2} only {3} columns. Set -word_vec_size {1}.",
                      path, dimension, table.name(), table.cols());
  };
  read_word_vectors(path, reading, [&](std::string_view word, std::span<const float> vector) {
    dimension = std::ssize(vector);
    has_pieces = has_pieces || word.starts_with(kWordMark);
    if (dimension > table.cols()) {
      if (!codec.tokenizer().has_subwords() || has_pieces) throw too_wide();
      return;
    }
    const auto [first, end] = tokens.equal_range(std::string(word));
    for (const auto& [key, token] : std::ranges::subrange(first, end)) {
      if (matches[token.id] <= token.match) continue;
      matches[token.id] = token.match;
      upload(backend, table.value().slice(token.id, 1).columns(0, dimension), vector);
    }
  });

  if (codec.tokenizer().has_subwords() && !has_pieces)
    throw InputError(
        "'{}' has vectors of words, and the data is split into subwords. Prepare the data with "
        "-subword none.",
        path);

  const auto of_words = std::span(matches).subspan(kSpecialTokens.size());
  const Index found = std::ssize(of_words) - std::ranges::count(of_words, Match::none);
  if (found == 0)
    throw InputError("'{}' has none of the words of {}. Check its language.", path, table.name());
  log::info("'{}' covers {} of the {} words of {} ({:.1f}%), {} of them in lower case", path, found,
            of_words.size(), table.name(), 100.0 * double(found) / double(of_words.size()),
            std::ranges::count(of_words, Match::lower_case));
  if (dimension < table.cols())
    log::warning("Those vectors fill {} of the {} columns. -word_vec_size {} would fit them.",
                 dimension, table.cols(), dimension);
}

Index pretrained_size(const std::string& path, const ReadOptions& reading) {
  struct Found {
    Index size;
  };
  try {
    read_word_vectors(path, reading, [](std::string_view, std::span<const float> vector) {
      throw Found{std::ssize(vector)};
    });
  } catch (const Found& found) {
    return found.size;
  }
  return 0;
}

}  // namespace onmt
