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
    float step = 0;
    if (row.gradient != kNoRow) {
      step = gradient(row.gradient, col) * formulas::gradient_factor(*this);
      gradient(row.gradient, col) = 0;
    }
    if (!formulas::is_finite(squared_norm[0])) return;

    formulas::apply(settings.rule, settings, step, values.row(row.values),
                    mean.slice(row.values, 1).data, variance.slice(row.values, 1).data, col);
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
