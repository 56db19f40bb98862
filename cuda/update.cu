// The optimisers. Clipping and skipping are decided on the device, so the host never waits.
#include "cuda/backend.h"
#include "cuda/launch.cuh"
#include "onmt/tensor/formulas.h"
#include "onmt/tensor/update_rules.h"

namespace onmt::cuda {
namespace {

struct UpdateElement : Update {
  __device__ void operator()(Index i, Index col) const {
    const formulas::UpdatedRow row = formulas::updated_row(*this, i);
    float grad = 0;
    if (row.gradient != kNoRow) {
      grad = gradient(row.gradient, col) * formulas::gradient_factor(*this);
      gradient(row.gradient, col) = 0;
    }
    if (!formulas::is_finite(squared_norm[0])) return;

    apply_chosen_rule(grad, row.values, col);
  }

  // All threads take the same branch.
  template <int kNumber = 0>
  __device__ void apply_chosen_rule(float grad, Index row, Index col) const {
    if (settings.rule == UpdateRule(kNumber))
      optimizers::apply<UpdateRule(kNumber)>(settings, grad, values.row(row),
                                             mean.slice(row, 1).data, variance.slice(row, 1).data,
                                             col);
    else if constexpr (kNumber + 1 < optimizers::kCount)
      apply_chosen_rule<kNumber + 1>(grad, row, col);
  }
};

struct AdaptScale : AdaptLossScale {
  __device__ void operator()(Index /*row*/, Index /*col*/) const {
    formulas::adapt_loss_scale(*this);
  }
};

}  // namespace

void CudaBackend::update(const Update& args) {
  for_elements(queue_, "updating the weights", args.count(), args.values.cols, UpdateElement{args});
}

void CudaBackend::adapt_loss_scale(const AdaptLossScale& args) {
  for_elements(queue_, "adapting the loss scale", 1, 1, AdaptScale{args});
}

}  // namespace onmt::cuda
