// The optimisers. Clipping and skipping are decided on the device, so the host never waits.
#include "cuda/backend.h"
#include "cuda/launch.cuh"
#include "onmt/tensor/formulas.h"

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

    const UpdateSettings& s = settings;
    if (s.rule == UpdateRule::adam) {
      float& m = mean(row.values, col);
      float& v = variance(row.values, col);
      m = s.beta1 * m + (1 - s.beta1) * step;
      v = s.beta2 * v + (1 - s.beta2) * step * step;
      step = m * s.correction1 / (sqrtf(v * s.correction2) + s.epsilon);
    }
    values(row.values, col) -= s.rate * step;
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
