#include "onmt/text/subword_learner.h"

#include <sentencepiece_trainer.h>
#include <unicode/uchar.h>

#include <atomic>
#include <map>

#include "onmt/base/error.h"
#include "onmt/base/log.h"
#include "onmt/base/stopwatch.h"
#include "onmt/base/unicode.h"
#include "onmt/text/bpe_learner.h"
#include "onmt/text/fields.h"
#include "onmt/text/vocabulary.h"

namespace onmt {
namespace {

constexpr Index kMaxPieceCharacters = 16;  // SentencePiece's default.
constexpr double kSecondsBetweenReports = 2;

// SentencePiece learns nothing from lines above 4,192 bytes, so longer ones are cut up.
constexpr std::size_t kMaxLearnedBytes = 4000;

std::string_view first_chunk(std::string_view text) {
  if (text.size() <= kMaxLearnedBytes) return text;
  const std::size_t space = text.rfind(' ', kMaxLearnedBytes);
  std::size_t length = space == std::string_view::npos ? kMaxLearnedBytes : space + 1;
  while (length > 1 && length < text.size() && !starts_a_character(text[length])) --length;
  return text.substr(0, length);
}

class Sentences : public sentencepiece::SentenceIterator {
 public:
  explicit Sentences(std::span<const std::string> lines) : lines_(lines) { advance(); }

  bool done() const override { return sentence_.empty(); }
  void Next() override { advance(); }
  const std::string& value() const override { return sentence_; }
  sentencepiece::util::Status status() const override { return {}; }

 private:
  void advance() {
    for (; rest_.empty() && !lines_.empty(); lines_ = lines_.subspan(1)) rest_ = lines_.front();
    const std::string_view start = first_chunk(rest_);
    sentence_ = SubwordModel::escaped(start);
    rest_.remove_prefix(start.size());
  }

  std::span<const std::string> lines_;
  std::string_view rest_;
  std::string sentence_;
};

SubwordModel learn_with_library(const std::vector<std::string>& lines, SubwordKind kind,
                                Index size) {
  const std::unordered_map<std::string, std::string> settings = {
      {"model_type", kind == SubwordKind::unigram ? "unigram" : "char"},
      {"vocab_size", std::to_string(size)},
      {"hard_vocab_limit", "false"},
      {"character_coverage", "1"},
      {"normalization_rule_name", "identity"},
      {"pad_id", std::to_string(kPad)},
      {"unk_id", std::to_string(kUnknown)},
      {"bos_id", std::to_string(kBegin)},
      {"eos_id", std::to_string(kEnd)},
      {"num_threads", "1"},  // Unigram scores depend on the order of their sums.
      {"minloglevel", "3"}};
  Sentences sentences(lines);
  std::string serialized;
  const auto status = sentencepiece::SentencePieceTrainer::Train(settings, &sentences, &serialized);
  if (!status.ok())
    throw InputError(
        "Cannot learn subwords from this text: {}. Give more text, or use -subword none.",
        status.message());
  return SubwordModel(std::move(serialized));
}

// As in SentencePiece, no piece mixes scripts. Digits and punctuation count as one script.
void add_runs_of_one_script(std::span<const std::string_view> word, Index count,
                            BpeMerger& merger) {
  std::size_t start = 0;
  Script script = kAnyScript;
  for (std::size_t i = 0; i < word.size(); ++i) {
    const std::string_view text =
        word[i].substr(word[i].starts_with(kWordMark) ? kWordMark.size() : 0);
    const Script own = text.empty() ? kAnyScript : script_of(text);
    if (own == kAnyScript) continue;
    if (script != kAnyScript && own != script) {
      merger.add_word(word.subspan(start, i - start), count);
      start = i;
    }
    script = own;
  }
  merger.add_word(word.subspan(start), count);
}

SubwordModel learn_bpe_pieces(const std::vector<std::string>& lines, Index size,
                              std::atomic<Index>& learned) {
  CountedTokens words;
  for (const std::string& line : lines)
    for_each_part(SubwordModel::escaped(line), ' ',
                  [&](std::string_view word) { words.add(word); });

  BpeMerger merger({.max_characters = kMaxPieceCharacters});
  TokenTable characters;
  characters.insert(kWordMark);
  std::vector<std::string_view> symbols;
  for (Index w = 0; w < words.tokens.size(); ++w) {
    symbols = {kWordMark};
    for_each_character(words.tokens[w], [&](std::string_view character) {
      characters.insert(character);
      symbols.push_back(character);
    });
    add_runs_of_one_script(symbols, words.counts[w], merger);
  }

  TokenTable merged;  // Two different pairs can make the same piece.
  const Index fixed = std::ssize(kSpecialTokens) + characters.size();
  for (learned = fixed; learned < size; learned = fixed + merged.size()) {
    const std::optional<BpeMerger::Merge> merge = merger.merge_next();
    if (!merge) break;
    merged.insert(merge->left + merge->right);
  }
  std::vector<SubwordModel::Piece> pieces;
  for (const TokenTable* table : {&merged, &characters})
    for (Index i = 0; i < table->size(); ++i)
      pieces.push_back({std::string((*table)[i]), -float(pieces.size())});
  return SubwordModel::of_bpe_pieces(pieces);
}

// Counts the words, each written as its pieces with spaces between them.
CountedTokens split_words(const SubwordModel& model, const std::vector<std::string>& lines) {
  CountedTokens words;
  const std::string boundary = fmt::format(" {}", kWordMark);
  for (const std::string& line : lines) {
    const std::string pieces = model.split(line);
    for (std::size_t start = 0; start < pieces.size();) {
      const std::size_t end = std::min(pieces.find(boundary, start), pieces.size());
      words.add(std::string_view(pieces).substr(start, end - start));
      start = end + 1;
    }
  }
  return words;
}

}  // namespace

Index smallest_subword_size(const std::vector<std::string>& lines) {
  std::vector<bool> is_seen(UCHAR_MAX_VALUE + 1);
  is_seen[' '] = true;
  for (const std::string& line : lines)
    for (const char32_t character : code_points(line)) is_seen[character] = true;
  return std::ssize(kSpecialTokens) + std::ranges::count(is_seen, true);
}

SubwordModel learn_subwords(std::vector<std::string> lines, SubwordKind kind, Index size,
                            const std::string& name, const CallerStop* stop) {
  if (std::ranges::all_of(lines, is_blank))
    throw InputError("There is no text to learn {} from. Check the files and the filters.", name);
  if (const Index smallest = smallest_subword_size(lines); size < smallest)
    throw InputError(
        "-subword_size {} is too small: the characters of the text and the special tokens alone "
        "take {}. Raise it to at least that.",
        size, smallest);

  struct Job {
    std::atomic<Index> learned = 0;
    std::optional<SubwordModel> model;
  };
  const auto job = std::make_shared<Job>();
  const Stopwatch stopwatch;
  double next_report = kSecondsBetweenReports;
  run_unless_stopped(
      stop,
      [job, lines = std::move(lines), kind, size] {
        job->model = kind == SubwordKind::bpe ? learn_bpe_pieces(lines, size, job->learned)
                                              : learn_with_library(lines, kind, size);
      },
      [&] {
        if (stopwatch.seconds() < next_report) return;
        next_report += std::max(kSecondsBetweenReports, next_report / 4);
        if (const Index learned = job->learned; learned > 0)
          log::info("... {} of {} {} learned", learned, size, name);
        else
          log::info("... learning the {}, for {:.0f} s now", name, stopwatch.seconds());
      });
  return std::move(*job->model);
}

SubwordModel extend_subwords(const SubwordModel& model, const std::vector<std::string>& lines,
                             Index max_merges, Index min_count) {
  std::map<std::string, float, std::less<>> scores;
  float lowest = 0;
  for (const SubwordModel::Piece& piece : model.pieces()) {
    scores[piece.text] = piece.score;
    lowest = std::min(lowest, piece.score);
  }
  std::vector<SubwordModel::Piece> added;
  const auto add = [&](std::string_view text, float score) {
    if (scores.emplace(text, score).second) added.push_back({std::string(text), score});
  };

  const CountedTokens words = split_words(model, lines);
  BpeMerger merger({.min_count = min_count, .max_characters = kMaxPieceCharacters});
  for (Index w = 0; w < words.tokens.size(); ++w) {
    const std::vector<std::string_view> symbols = split_at(words.tokens[w], ' ');
    if (std::ranges::any_of(symbols, SubwordModel::is_byte)) continue;
    for (const std::string_view symbol : symbols) add(symbol, lowest);
    add_runs_of_one_script(symbols, words.counts[w], merger);
  }

  // In BPE a new merge ranks after all old merges. In a unigram model a new piece must outscore the
  // sum of its two parts.
  const bool is_unigram = model.is_unigram();
  for (Index done = 0; done < max_merges; ++done) {
    const std::optional<BpeMerger::Merge> merge = merger.merge_next();
    if (!merge) break;
    add(merge->left + merge->right,
        is_unigram ? scores[merge->left] + scores[merge->right] + 1 : lowest - float(done + 1));
  }
  return model.with_pieces(added);
}

}  // namespace onmt
