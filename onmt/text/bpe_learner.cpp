#include "onmt/text/bpe_learner.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "onmt/base/error.h"
#include "onmt/base/unicode.h"

namespace onmt {

BpeMerger::Symbol BpeMerger::intern(std::string_view text) {
  const Index symbol = symbols_.insert(text);
  if (symbol == std::ssize(characters_))
    characters_.push_back(std::ranges::count_if(text, starts_a_character));
  return Symbol(symbol);
}

void BpeMerger::add_word(std::span<const std::string_view> symbols, Index count) {
  if (symbols.size() < 2) return;
  if (nodes_.size() + symbols.size() > INT32_MAX)
    throw InputError("There are too many distinct words to learn subwords from. Give less text.");
  const auto first = Position(nodes_.size());
  const auto last = Position(first + symbols.size() - 1);
  for (Position position = first; position <= last; ++position)
    nodes_.push_back({.symbol = intern(symbols[position - first]),
                      .previous = position > first ? position - 1 : kNone,
                      .next = position < last ? position + 1 : kNone,
                      .word_count = count});
  for (Position position = first; position < last; ++position) count_pair_at(position, +1);
}

// Counts (+1) or uncounts (-1) the pair that starts at `position`, if there is one.
void BpeMerger::count_pair_at(Position position, Index sign) {
  if (position == kNone || nodes_[position].next == kNone) return;
  const Node& node = nodes_[position];
  const Symbol right = nodes_[node.next].symbol;
  if (characters_[node.symbol] + characters_[right] > limits_.max_characters) return;

  const auto pair = pairs_.try_emplace(key_of(node.symbol, right)).first;
  Occurrences& occurrences = pair->second;
  occurrences.count += sign * node.word_count;
  if (occurrences.count == 0) {
    pairs_.erase(pair);
  } else if (sign > 0) {
    occurrences.positions.push_back(position);
    if (!occurrences.has_grown) grown_.push_back(pair->first);
    occurrences.has_grown = true;
  }
}

bool BpeMerger::ranks_below(const Candidate& a, const Candidate& b) const {
  if (a.count != b.count) return a.count < b.count;
  return a.left != b.left ? symbols_[a.left] < symbols_[b.left]
                          : symbols_[a.right] < symbols_[b.right];
}

void BpeMerger::enqueue(const Candidate& candidate) {
  if (candidate.count < limits_.min_count) return;
  heap_.push_back(candidate);
  std::ranges::push_heap(heap_, std::bind_front(&BpeMerger::ranks_below, this));
}

std::optional<BpeMerger::Candidate> BpeMerger::take_best() {
  for (const PairKey key : grown_) {
    const auto pair = pairs_.find(key);
    if (pair == pairs_.end() || !pair->second.has_grown) continue;
    pair->second.has_grown = false;
    enqueue({pair->second.count, Symbol(key >> 32), Symbol(key)});
  }
  grown_.clear();

  while (!heap_.empty()) {
    std::ranges::pop_heap(heap_, std::bind_front(&BpeMerger::ranks_below, this));
    const Candidate top = heap_.back();
    heap_.pop_back();
    const auto pair = pairs_.find(key_of(top.left, top.right));
    if (pair == pairs_.end()) continue;
    if (pair->second.count == top.count) return top;
    if (pair->second.count < top.count) enqueue({pair->second.count, top.left, top.right});
  }
  return std::nullopt;
}

void BpeMerger::merge_at(Position position, Symbol merged) {
  Node& left = nodes_[position];
  Node& right = nodes_[left.next];
  for (const Position old : {left.previous, position, left.next}) count_pair_at(old, -1);
  left.symbol = merged;
  left.next = right.next;
  right.symbol = kNone;
  if (left.next != kNone) nodes_[left.next].previous = position;
  for (const Position fresh : {left.previous, position}) count_pair_at(fresh, +1);
}

std::optional<BpeMerger::Merge> BpeMerger::merge_next() {
  const std::optional<Candidate> best = take_best();
  if (!best) return std::nullopt;
  Merge merge{std::string(symbols_[best->left]), std::string(symbols_[best->right])};
  const Symbol merged = intern(merge.left + merge.right);

  std::vector<Position> positions =
      std::exchange(pairs_.at(key_of(best->left, best->right)).positions, {});
  std::ranges::sort(positions);  // In "aaa", the first two are joined.
  for (const Position position : positions) {
    const Node& node = nodes_[position];
    if (node.symbol == best->left && node.next != kNone && nodes_[node.next].symbol == best->right)
      merge_at(position, merged);
  }
  return merge;
}

std::string learn_bpe(const std::unordered_map<std::string, Index>& word_counts, Index merges,
                      const BpeStyle& style) {
  BpeMerger merger({});
  for (const auto& [word, count] : word_counts) {
    const std::vector<std::string> symbols = style.symbols(word);
    merger.add_word(std::vector<std::string_view>(symbols.begin(), symbols.end()), count);
  }
  std::string text = style.header();
  for (Index done = 0; done < merges; ++done) {
    const std::optional<BpeMerger::Merge> merge = merger.merge_next();
    if (!merge) break;
    text += merge->left + " " + merge->right + "\n";
  }
  return text;
}

}  // namespace onmt
