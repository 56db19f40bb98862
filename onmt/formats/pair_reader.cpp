#include "onmt/formats/pair_reader.h"

#include <algorithm>
#include <unordered_map>

#include "onmt/base/error.h"
#include "onmt/io/line_reader.h"
#include "onmt/text/keyed_line.h"
#include "onmt/text/token_table.h"

namespace onmt {
namespace {

class TwoFiles : public PairStream {
 public:
  TwoFiles(const BySide<std::string>& paths, const ReadOptions& reading)
      : readers_{LineReader(paths[kSource], reading), LineReader(paths[kTarget], reading)} {}

 protected:
  BySide<LineReader> readers_;
};

class AlignedFiles : public TwoFiles {
 public:
  using TwoFiles::TwoFiles;

  bool next(SentencePair& pair) override {
    auto& [source, target] = readers_;
    const bool has_source = source.next(pair.text[kSource]);
    const bool has_target = target.next(pair.text[kTarget]);
    pair.line = source.line_number();
    pair.is_bad = source.was_skipped() || target.was_skipped();
    if (has_source == has_target) return has_source;

    const Side longer = has_source ? kSource : kTarget;
    bool has_extra_text = false;
    do {
      has_extra_text =
          has_extra_text || !is_blank(pair.text[longer]) || readers_[longer].was_skipped();
    } while (readers_[longer].next(pair.text[longer]));
    if (!has_extra_text) return false;
    throw InputError(
        "The line counts differ: {} in '{}', {} in '{}'. Line i of one must translate line i of "
        "the other. Look for a missing, split or extra line.",
        source.line_number(), source.name(), target.line_number(), target.name());
  }
};

class KeyedFiles : public TwoFiles {
 public:
  using TwoFiles::TwoFiles;

  bool next(SentencePair& pair) override {
    while (!has_ended_[kSource] || !has_ended_[kTarget]) {
      side_ = Side(1 - side_);
      std::string line;
      has_ended_[side_] = has_ended_[side_] || !readers_[side_].next(line);
      if (!is_blank(line) && take(KeyedLine(line), pair)) return true;
    }
    for (const Side side : kSides) reject_unmatched(side);
    return false;
  }

 private:
  struct Waiting {
    Index line;
    std::string text;
  };

  // True if the line completes a pair.
  bool take(KeyedLine line, SentencePair& pair) {
    LineReader& reader = readers_[side_];
    if (keys_[side_].find(line.key)) {
      reader.reject(fmt::format("the key '{}' comes twice. Give each line its own.", line.key));
      return false;
    }
    keys_[side_].insert(line.key);
    auto partner = waiting_[1 - side_].extract(line.key);
    if (partner.empty()) {
      waiting_[side_][line.key] = {reader.line_number(), std::move(line.text)};
      return false;
    }
    pair.line = side_ == kSource ? reader.line_number() : partner.mapped().line;
    pair.text[side_] = std::move(line.text);
    pair.text[1 - side_] = std::move(partner.mapped().text);
    return true;
  }

  void reject_unmatched(Side side) {
    std::vector<std::pair<Index, std::string>> unmatched;
    for (const auto& [key, waiting] : std::exchange(waiting_[side], {}))
      unmatched.emplace_back(waiting.line, key);
    std::ranges::sort(unmatched);
    for (const auto& [line, key] : unmatched)
      readers_[side].reject(fmt::format("'{}' has no line with the key '{}'. Add one.",
                                        readers_[1 - side].name(), key),
                            line);
  }

  BySide<TokenTable> keys_;
  BySide<std::unordered_map<std::string, Waiting>> waiting_;
  BySide<bool> has_ended_{};
  Side side_ = kTarget;
};

class OneFile : public PairStream {
 public:
  OneFile(const std::string& path, const ReadOptions& reading) : reader_(path, reading) {}

  bool next(SentencePair& pair) override {
    if (!reader_.next(pair.text[kTarget])) return false;
    pair.text[kSource] = pair.text[kTarget];
    pair.line = reader_.line_number();
    pair.is_bad = is_blank(pair.text[kTarget]);  // The caller drops a bad pair without a message.
    return true;
  }

 private:
  LineReader reader_;
};

}  // namespace

std::unique_ptr<PairStream> open_monolingual(const std::string& path, const ReadOptions& reading) {
  return std::make_unique<OneFile>(path, reading);
}

std::unique_ptr<PairStream> open_aligned(const BySide<std::string>& paths,
                                         const ReadOptions& reading) {
  return std::make_unique<AlignedFiles>(paths, reading);
}

std::unique_ptr<PairStream> open_keyed(const BySide<std::string>& paths,
                                       const ReadOptions& reading) {
  return std::make_unique<KeyedFiles>(paths, reading);
}

}  // namespace onmt
