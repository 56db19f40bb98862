#include "onmt/text/dict_file.h"

#include <optional>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"
#include "onmt/io/line_reader.h"
#include "onmt/text/fields.h"

namespace onmt {
namespace {

// The token of a line "token id".
std::string token_with_id(const std::string& line, Index id, const LineReader& reader) {
  const bool is_word = id > std::ssize(kSpecialTokens);
  const std::string_view expected = is_word ? "TOKEN" : kSpecialTokens.at(id - 1);
  // OpenNMT splits at ASCII spaces alone, so its tokens may hold no-break spaces.
  for (const std::string& variant : {line, with_single_spaces(line)}) {
    const std::vector<std::string_view> fields = split_at_blanks(variant);
    if (fields.size() < 2 || fields.size() > 3 || fields[1] != std::to_string(id)) continue;
    if (is_word || fields[0] == expected) return std::string(fields[0]);
  }
  throw InputError(
      "{}:{}: expected '{} {}'. A .dict file has a token and its id on each line, with ids that "
      "count up from 1. Name one that preprocess wrote.",
      reader.name(), reader.line_number(), expected, id);
}

std::string token_in_list(const std::string& line, const LineReader& reader) {
  // A line "token" or "token count". A token may itself be white space if a tab follows it.
  const bool is_space = is_blank(line.substr(0, line.find('\t')));
  for (const std::string& variant : {is_space ? line : with_single_spaces(line), line}) {
    const std::vector<std::string_view> fields = split_at_blanks(variant);
    if (fields.size() == 1 ||
        (fields.size() == 2 && fields[1].find_first_not_of("0123456789.-e") == std::string::npos))
      return std::string(fields[0]);
  }
  throw InputError("{}:{}: expected a token, and at most its count. Name a vocabulary file.",
                   reader.name(), reader.line_number());
}

// Text is looked up in NFC. A word whose NFC form is already listed stays unnormalised, so that no
// id moves.
std::vector<std::string> words_in_nfc(TokenTable tokens) {
  std::vector<std::string> words;
  for (Index id = kSpecialTokens.size(), count = tokens.size(); id < count; ++id) {
    const std::string nfc = to_nfc(tokens[id]);
    words.emplace_back(tokens.find(nfc) ? tokens[id] : nfc);
    tokens.insert(nfc);
  }
  return words;
}

}  // namespace

Vocabulary read_dict(const std::string& path, const ReadOptions& options) {
  LineReader reader(path, options.strict());
  TokenTable tokens;
  std::optional<bool> has_ids;
  for (std::string line; reader.next(line);) {
    if (is_blank(line)) continue;
    if (!has_ids) {
      has_ids = (with_single_spaces(line) + " ").starts_with("<blank> 1 ");
      if (!*has_ids)
        for (const std::string_view special : kSpecialTokens) tokens.insert(special);
    }
    const Index id = tokens.size() + 1;
    const std::string token =
        *has_ids ? token_with_id(line, id, reader) : token_in_list(line, reader);
    const Index first_id = tokens.insert(token) + 1;
    if (first_id != id && (*has_ids || first_id > std::ssize(kSpecialTokens)))
      throw InputError("{}:{}: '{}' already has id {}. List each token once.", reader.name(),
                       reader.line_number(), token, first_id);
  }
  if (tokens.size() <= std::ssize(kSpecialTokens))
    throw InputError("'{}' lists no words. Name a .dict file that preprocess wrote.",
                     reader.name());
  return Vocabulary(words_in_nfc(std::move(tokens)));
}

void write_dict(const Vocabulary& vocabulary, OutputFile& file) {
  for (TokenId id = 0; id < vocabulary.size(); ++id)
    file.write(fmt::format("{} {}\n", vocabulary.token(id), id + 1));
}

}  // namespace onmt
