// Every kernel, as its name and the struct of its arguments. The methods of all back ends, dry runs
// and the profiler are generated from this list.
#pragma once

#include "onmt/tensor/crf.h"
#include "onmt/tensor/gpu_kernels.h"
#include "onmt/tensor/recurrent.h"
#include "onmt/tensor/transformer.h"

namespace onmt {

// The CPU runs these a row at a time, on any thread: onmt/cpu/simd/ has a function
// `name(args, row)`, which is called for each of args.count() rows.
#define ONMT_ROW_KERNELS(KERNEL)                \
  KERNEL(blend, Blend)                          \
  KERNEL(multiply, Multiply)                    \
  KERNEL(dropout, Dropout)                      \
  KERNEL(activate, Activation)                  \
  KERNEL(activate_backward, Activation)         \
  KERNEL(attention, Attention)                  \
  KERNEL(attention_backward, AttentionBackward) \
  KERNEL(layer_norm, LayerNorm)                 \
  KERNEL(rotate, Rotation)                      \
  KERNEL(softmax_loss, SoftmaxLoss)             \
  KERNEL(twin_loss, TwinLoss)                   \
  KERNEL(arc_scores, ArcScores)                 \
  KERNEL(arc_scores_backward, ArcScores)        \
  KERNEL(ssru, Ssru)                            \
  KERNEL(ssru_backward, Ssru)                   \
  KERNEL(update, Update)

#define ONMT_KERNELS(KERNEL)                          \
  ONMT_ROW_KERNELS(KERNEL)                            \
  KERNEL(pack, PackedWeight)                          \
  KERNEL(gemm, Gemm)                                  \
  KERNEL(weight_gradient, WeightGradient)             \
  KERNEL(move_rows, MoveRows)                         \
  KERNEL(sum_groups, SumGroups)                       \
  KERNEL(sum_rows, SumRows)                           \
  KERNEL(sum_squares, SumSquares)                     \
  KERNEL(rnn_cell, RnnCell)                           \
  KERNEL(rnn_cell_backward, RnnCell)                  \
  KERNEL(layer_norm_backward, LayerNorm)              \
  KERNEL(head_attention, MultiHeadAttention)          \
  KERNEL(head_attention_backward, MultiHeadAttention) \
  KERNEL(crf_loss, CrfLoss)                           \
  KERNEL(sampled_loss, SampledLoss)                   \
  KERNEL(top_k, TopK)                                 \
  KERNEL(adapt_loss_scale, AdaptLossScale)

// Only a back end whose mode has a fast path is asked for that path's kernels.
#define ONMT_GPU_KERNELS(KERNEL)                   \
  KERNEL(product, Product)                         \
  KERNEL(pointwise, Pointwise)                     \
  KERNEL(pointwise_backward, Pointwise)            \
  KERNEL(mixed_norm, MixedNorm)                    \
  KERNEL(mixed_norm_backward, MixedNorm)           \
  KERNEL(sum_rows_of_each, SumRowsOfEach)          \
  KERNEL(tiled_attention, TiledAttention)          \
  KERNEL(tiled_attention_backward, TiledAttention) \
  KERNEL(mixed_rotate, MixedRotation)              \
  KERNEL(mixed_loss, MixedLoss)                    \
  KERNEL(cell_with_copy, CellWithCopy)             \
  KERNEL(cell_with_copy_backward, CellWithCopy)

// A back end declares all its kernels with ONMT_KERNELS(ONMT_OVERRIDE_KERNEL).
#define ONMT_OVERRIDE_KERNEL(name, Args) void name(const Args& args) override;

}  // namespace onmt
