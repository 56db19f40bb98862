#include "onmt/ops/attend.h"

namespace onmt {

Attended attend(Context& ctx, Var query, const Memory& memory, Ids sentences,
                const Parameter* score_vector, Var context) {
  require(query.cols() == memory.keys.cols() && query.cols() == memory.values.cols() &&
              query.rows() == sentences.rows,
          "a query of [{}, {}] does not fit its memory", query.rows(), query.cols());
  if (!context) context = ctx.make(query.rows(), query.cols());
  const Attention forward{
      .query = query.value,
      .keys = memory.keys.value,
      .values = memory.values.value,
      .score_vector = score_vector != nullptr ? score_vector->value() : Floats{},
      .sentences = sentences,
      .spans = memory.spans,
      .weights = ctx.scratch(query.rows(), memory.longest),
      .context = context.value};
  ctx.backend().attention(forward);
  ctx.observe("attention", context.value);

  const bool learns_vector = ctx.is_training() && score_vector != nullptr;
  const AttentionBackward backward{
      .forward = forward,
      .context_grad = context.grad,
      .query_grad = query.grad,
      .keys_grad = memory.keys.grad,
      .values_grad = memory.values.grad,
      .score_vector_grads = learns_vector ? ctx.scratch(query.rows(), query.cols()) : Floats{}};
  const Floats vector_grad = learns_vector ? ctx.gradient_of(*score_vector) : Floats{};
  ctx.on_backward([backward, vector_grad](Backend& backend) {
    backend.attention_backward(backward);
    if (vector_grad) backend.sum_rows({backward.score_vector_grads, vector_grad});
  });
  return {context, forward.weights};
}

}  // namespace onmt
