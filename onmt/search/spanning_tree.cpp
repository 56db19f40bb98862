#include "onmt/search/spanning_tree.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace onmt {
namespace {

// The words come first among the nodes, then the node above the root, and then the contracted
// cycles.
class Contraction {
 public:
  explicit Contraction(std::span<const float* const> scores)
      : words_(std::ssize(scores)), nodes_(words_ + 1), outermost_(words_ + 1) {
    // An arc from above costs more than any choice of the others can gain, so the tree has only
    // one.
    constexpr double kLimit = 1e4;
    const double root_cost = 4 * kLimit * double(words_);
    for (Index to = 0; to < words_; ++to)
      for (Index from = 0; from <= words_; ++from) {
        const double score = scores[to][from == words_ ? to : from];
        const double finite = std::isnan(score) ? -kLimit : std::clamp(score, -kLimit, kLimit);
        nodes_[to].arcs.push_back({finite - (from == words_ ? root_cost : 0), from, to});
      }
    nodes_[words_].is_attached = true;
    std::iota(outermost_.begin(), outermost_.end(), 0);
    for (Index word = 0; word < words_; ++word) attach(outermost_[word]);
  }

  // An arc into a cycle replaces the arcs of all nodes that it enters.
  std::vector<Index> heads() const {
    std::vector<Index> heads(words_);
    std::vector<bool> is_replaced(nodes_.size());
    for (Index node = std::ssize(nodes_) - 1; node >= 0; --node) {
      if (node == words_ || is_replaced[node]) continue;
      const Arc& arc = nodes_[node].chosen;
      heads[arc.to] = arc.from == words_ ? arc.to : arc.from;
      for (Index inner = arc.to; inner != node; inner = nodes_[inner].cycle)
        is_replaced[inner] = true;
    }
    return heads;
  }

 private:
  struct Arc {
    double score = -HUGE_VAL;
    Index from = 0;
    Index to = 0;
  };
  struct Node {
    std::vector<Arc> arcs;  // The best arc into this node from each word, and from above.
    Arc chosen;
    Index cycle = 0;  // The node that it was contracted into.
    bool is_attached = false;
  };

  // Follows the best arcs up from `node`, and contracts each cycle on the way.
  void attach(Index node) {
    std::vector<Index> path;
    while (!nodes_[node].is_attached) {
      path.push_back(node);
      Arc& best = nodes_[node].chosen;
      for (const Arc& arc : nodes_[node].arcs)
        if (outermost_[arc.from] != node && arc.score > best.score) best = arc;
      node = outermost_[best.from];
      if (const auto start = std::ranges::find(path, node); start != path.end()) {
        node = contract({start, path.end()});
        path.erase(start, path.end());
      }
    }
    for (const Index passed : path) nodes_[passed].is_attached = true;
  }

  Index contract(std::span<const Index> members) {
    const Index number = std::ssize(nodes_);
    Node cycle{std::vector<Arc>(words_ + 1)};
    for (const Index member : members) {
      Node& node = nodes_[member];
      node.cycle = number;
      for (Arc arc : std::exchange(node.arcs, {})) {
        arc.score -= node.chosen.score;
        if (arc.score > cycle.arcs[arc.from].score) cycle.arcs[arc.from] = arc;
      }
      std::ranges::replace(outermost_, member, number);
    }
    nodes_.push_back(std::move(cycle));
    return number;
  }

  Index words_;
  std::vector<Node> nodes_;
  std::vector<Index> outermost_;  // For each word, the largest cycle that holds it, or itself.
};

}  // namespace

std::vector<Index> best_tree(std::span<const float* const> scores) {
  return Contraction(scores).heads();
}

}  // namespace onmt
