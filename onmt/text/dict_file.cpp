#include "onmt/text/dict_file.h"

#include <algorithm>

#include "onmt/base/error.h"
#include "onmt/text/line_reader.h"
#include "onmt/text/unicode.h"

namespace onmt {
namespace {

std::vector<std::string> fields_of(std::string line) {
  std::ranges::replace(line, '\t', ' ');
  std::vector<std::string> fields;
  for_each_part(line, ' ', [&](std::string_view field) { fields.emplace_back(field); });
  return fields;
}

std::string token_of(const std::string& line, Index id, const LineReader& reader) {
  // OpenNMT splits at ASCII spaces alone, so its tokens may hold no-break spaces.
  for (const std::string& spelling : {line, with_single_spaces(line)}) {
    const std::vector<std::string> fields = fields_of(spelling);
    if (fields.size() < 2 || fields.size() > 3 || fields[1] != std::to_string(id)) continue;
    if (id > std::ssize(kSpecialTokens) || fields[0] == kSpecialTokens.at(id - 1)) return fields[0];
  }
  throw InputError(
      "{}:{}: expected '{} {}'. A .dict file has a token and its id on each line, with ids that "
      "count up from 1. Name one that preprocess wrote.",
      reader.name(), reader.line_number(),
      id > std::ssize(kSpecialTokens) ? "TOKEN" : kSpecialTokens.at(id - 1), id);
}

// Text is looked up in NFC. A word whose NFC form is taken keeps its spelling, and so its id.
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

Vocabulary read_dict(const std::string& path) {
  LineReader reader(path);
  TokenTable tokens;
  for (std::string line; reader.next(line);) {
    if (is_blank(line)) continue;
    const Index id = tokens.size() + 1;
    const std::string token = token_of(line, id, reader);
    if (const Index first_id = tokens.insert(token) + 1; first_id != id)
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
