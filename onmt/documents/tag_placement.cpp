#include "onmt/documents/tag_placement.h"

#include <algorithm>
#include <limits>
#include <span>
#include <tuple>

#include "onmt/documents/characters.h"

namespace onmt {
namespace {

// A target word goes inside a pair of tags if more than this share of its alignment lies inside.
constexpr float kShareToJoin = 0.4F;
constexpr float kNoScore = -std::numeric_limits<float>::infinity();

// A pair of tags, or a lone one.
struct TagNode {
  std::size_t code = InlineCode::kNone;
  TextSpan source;  // The source text between a pair.
  TextSpan words;   // A range of target words. An empty range lies between two words.
  std::vector<std::size_t> children;
};

class TagPlacer {
 public:
  TagPlacer(std::string_view source, const std::vector<InlineCode>& codes, const WordLinks& links)
      : source_(source), codes_(codes), links_(links), owners_(links.size(), 0) {
    build_tree();
    for (std::size_t parent = 0; parent < nodes_.size(); ++parent) place_children(parent);
  }

  std::vector<PlacedTag> in_order() const {
    std::vector<PlacedTag> tags;
    const auto put = [&](std::size_t code, std::size_t position) {
      tags.push_back({code, std::max(position, tags.empty() ? 0 : tags.back().position)});
    };
    std::vector<std::pair<std::size_t, std::size_t>> path = {{0, 0}};  // Node, next child.
    while (!path.empty()) {
      const TagNode& node = nodes_[path.back().first];
      if (const std::size_t next = path.back().second++; next < node.children.size()) {
        const TagNode& child = nodes_[node.children[next]];
        put(child.code, start_of(child, node));
        path.emplace_back(node.children[next], 0);
        continue;
      }
      path.pop_back();
      if (!path.empty() && codes_[node.code].partner != InlineCode::kNone)
        put(codes_[node.code].partner,
            node.words.size() > 0 ? links_.word(node.words.end - 1).end : 0);
    }
    return tags;
  }

 private:
  void build_tree() {
    nodes_.push_back({.source = {0, source_.size()}, .words = {0, links_.size()}});
    std::vector<std::size_t> open = {0};
    for (std::size_t m = 0; m < codes_.size(); ++m) {
      const InlineCode& code = codes_[m];
      const bool is_paired = code.partner != InlineCode::kNone;
      if (is_paired && code.partner < m) open.pop_back();
      if (code.is_term() || (is_paired && code.partner < m)) continue;
      nodes_[open.back()].children.push_back(nodes_.size());
      if (is_paired) open.push_back(nodes_.size());
      const std::size_t end = is_paired ? codes_[code.partner].span.begin : code.span.begin;
      nodes_.push_back({m, {code.span.begin, end}});
    }
  }

  // A start or end tag whose partner is in another sentence, or nowhere.
  bool divides(const TagNode& node) const {
    const InlineCode& code = codes_[node.code];
    return code.partner == InlineCode::kNone &&
           (code.kind == InlineCode::Kind::start_tag || code.kind == InlineCode::Kind::end_tag);
  }

  void place_children(std::size_t parent) {
    std::vector<std::size_t>& children = nodes_[parent].children;
    TextSpan rest = nodes_[parent].words;
    auto zone = children.begin();
    for (auto child = zone; child != children.end(); ++child) {
      if (!divides(nodes_[*child])) continue;
      place_between_words(nodes_[*child], parent, rest);
      const std::size_t place = nodes_[*child].words.begin;
      place_siblings({zone, child}, parent, {rest.begin, place});
      rest.begin = place;
      zone = child + 1;
    }
    place_siblings({zone, children.end()}, parent, rest);
    std::ranges::sort(children, {}, [&](std::size_t child) {
      return std::tuple(nodes_[child].words.begin, nodes_[child].words.end, child);
    });
  }

  // The pair with the strongest alignment chooses its words first.
  void place_siblings(std::span<const std::size_t> siblings, std::size_t parent, TextSpan room) {
    std::vector<std::pair<float, std::size_t>> peaks;
    for (const std::size_t node : siblings) {
      float peak = 0;
      for (std::size_t t = room.begin; t < room.end; ++t)
        peak = std::max(peak, links_.share(t, nodes_[node].source));
      peaks.emplace_back(-peak, node);
    }
    std::ranges::sort(peaks);
    for (const auto& [peak, node] : peaks) place_around_words(node, parent, room);
    for (const std::size_t node : siblings)
      if (nodes_[node].words.size() == 0) place_between_words(nodes_[node], parent, room);
  }

  // Finds the best run of words that no sibling has taken, as a maximum subarray (Kadane).
  void place_around_words(std::size_t index, std::size_t parent, TextSpan room) {
    TagNode& node = nodes_[index];
    if (node.source.size() == 0 || node.source.of(source_) == " ") return;
    const bool fills_parent =
        trimmed(source_, node.source) == trimmed(source_, nodes_[parent].source);
    // Tags around part of a word need some alignment, or else they stay empty.
    const bool is_part =
        is_inside_word(source_, node.source.begin) || is_inside_word(source_, node.source.end);
    float best = is_part ? 0.1F - kShareToJoin : kNoScore;
    float sum = 0;
    for (std::size_t start = room.begin, t = start; t < room.end; ++t) {
      if (owners_[t] != parent) {
        sum = 0;
        continue;
      }
      if (sum <= 0) start = t;
      sum = std::max(sum, 0.0F) + (fills_parent ? 1 : links_.share(t, node.source) - kShareToJoin);
      // Ties go to the word at the same relative position in its sentence.
      const float drift = std::abs(float(t) / float(links_.size()) -
                                   float(node.source.begin) / float(source_.size()));
      if (const float score = sum - 0.001F * drift; score > best) {
        best = score;
        node.words = {start, t + 1};
      }
    }
    std::fill_n(owners_.begin() + Index(node.words.begin), node.words.size(), index);
  }

  // Places a tag next to its source neighbours' translations, so that few words change sides.
  void place_between_words(TagNode& node, std::size_t parent, TextSpan room) const {
    const std::size_t at = node.source.begin;
    const TextSpan left{at - std::min<std::size_t>(at, has_space_before(at) ? 2 : 1), at};
    const TextSpan right{at, at + (character_at(source_, at) == ' ' ? 2 : 1)};
    const bool is_space = codes_[node.code].kind == InlineCode::Kind::space;
    std::size_t place = at >= nodes_[parent].source.end ? room.end : room.begin;
    const bool is_at_an_end = at <= nodes_[parent].source.begin || at >= nodes_[parent].source.end;
    float best = kNoScore;
    float sides = 0;
    for (std::size_t p = room.begin; p <= room.end && !is_at_an_end; ++p) {
      const bool has_left = p > room.begin;
      const bool has_right = p < room.end;
      if (has_left) sides += links_.share(p - 1, {0, at}) - 0.5F;
      if (has_left && has_right && owners_[p] != parent && owners_[p] == owners_[p - 1]) continue;
      const bool has_gap = has_left && has_right && links_.word(p - 1).end < links_.word(p).begin;
      const float score = sides + (has_left ? links_.share(p - 1, left) : 0) +
                          (has_right ? links_.share(p, right) : 0) +
                          (is_space && has_gap ? 100.0F : 0);
      if (score <= best) continue;
      best = score;
      place = p;
    }
    node.words = {place, place};
  }

  bool has_space_before(std::size_t at) const { return at > 0 && source_[at - 1] == ' '; }

  // A tag without words touches the word on the same side as in the source.
  std::size_t start_of(const TagNode& node, const TagNode& parent) const {
    const std::size_t place = node.words.begin;
    if (node.words.size() > 0) return links_.word(place).begin;
    const InlineCode& code = codes_[node.code];
    const bool touches_next = divides(node) ? code.kind == InlineCode::Kind::start_tag
                                            : has_space_before(code.span.begin);
    if (touches_next && place < parent.words.end) return links_.word(place).begin;
    return place > 0 ? links_.word(place - 1).end : 0;
  }

  std::string_view source_;
  const std::vector<InlineCode>& codes_;
  const WordLinks& links_;
  std::vector<TagNode> nodes_;       // Parents come first; node 0 is the sentence.
  std::vector<std::size_t> owners_;  // The innermost node, so far, around each word.
};

}  // namespace

std::vector<PlacedTag> place_tags(std::string_view source, const std::vector<InlineCode>& codes,
                                  const WordLinks& links) {
  return TagPlacer(source, codes, links).in_order();
}

}  // namespace onmt
