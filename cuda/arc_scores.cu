// A parser's scores. A line of threads takes one place in the table of sentences.
#include "cuda/backend.h"
#include "cuda/reduce.cuh"

namespace onmt::cuda {
namespace {

struct ScoreArc : ArcScores {
  __device__ void operator()(Index place, Index j) const {
    const Index sentence = place / sentences.cols;
    const Index row = sentences(sentence, place % sentences.cols), head = sentences(sentence, j);
    if (row == kNoRow) return;
    scores(row, j) =
        head == kNoRow ? kMasked : Block::dot(dependents.row(row), heads.row(head), heads.cols);
  }
};

struct ScoreArcBackward : ArcScores {
  __device__ void operator()(Index place, Index col) const {
    const Index sentence = place / sentences.cols, i = place % sentences.cols;
    const Index row = sentences(sentence, i);
    if (row == kNoRow) return;
    float as_dependent = 0, as_head = 0;
    for (Index j = 0; j < sentences.cols && sentences(sentence, j) != kNoRow; ++j) {
      as_dependent += scores_grad(row, j) * heads(sentences(sentence, j), col);
      as_head += scores_grad(sentences(sentence, j), i) * dependents(sentences(sentence, j), col);
    }
    dependents_grad(row, col) += as_dependent;
    heads_grad(row, col) += as_head;
  }
};

}  // namespace

void CudaBackend::arc_scores(const ArcScores& args) {
  for_elements(queue_, "scoring arcs", args.sentences.size(), args.sentences.cols, ScoreArc{args});
}

void CudaBackend::arc_scores_backward(const ArcScores& args) {
  for_elements(queue_, "computing the arcs' gradient", args.sentences.size(), args.heads.cols,
               ScoreArcBackward{args});
}

}  // namespace onmt::cuda
