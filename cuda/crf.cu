// The CRF of tensor/crf.h: a block for each sentence, and then for each row of the transitions.
#include "cuda/backend.h"
#include "cuda/reduce.cuh"

namespace onmt::cuda {
namespace {

struct CrfFactor : CrfLoss {
  __device__ void operator()(Index row, Index col) const { exponentiate(row, col); }
};

struct CrfSentence : CrfLoss {
  __device__ void operator()(Index sentence) const { run_sentence(Block(), sentence); }
};

struct CrfTransitions : CrfLoss {
  __device__ void operator()(Index from) const { add_transitions_grad(Block(), from); }
};

}  // namespace

void CudaBackend::crf_loss(const CrfLoss& args) {
  constexpr const char* kDoing = "computing the CRF's loss";
  for_elements(queue_, kDoing, args.factors.rows, args.tags(), CrfFactor{args});
  for_rows(queue_, kDoing, args.sentences.rows, args.tags(), CrfSentence{args});
  if (args.scores_grad)
    for_rows(queue_, kDoing, args.transitions.rows, args.tags(), CrfTransitions{args});
}

}  // namespace onmt::cuda
