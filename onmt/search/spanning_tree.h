#pragma once

#include <span>
#include <vector>

#include "onmt/base/index.h"

namespace onmt {

// The heads of the best dependency tree with one root, in quadratic time (Chu, Liu and Edmonds).
// scores[i][j] is the score of word j as the head of word i, and scores[i][i] that of i as the
// root, which is its own head in the result. Any scores give a tree, even NaN.
std::vector<Index> best_tree(std::span<const float* const> scores);

}  // namespace onmt
