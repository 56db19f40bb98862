// LayerNorm for bf16 layers. A row is read once, and stays in the registers of a team of threads.
#include "cuda/backend.h"
#include "cuda/vectors.cuh"

namespace onmt::cuda {
namespace {

Teams teams_for(const MixedNorm& args) {
  return {int(round_up(args.norm.input.cols / kVectorCols, kWarp))};
}

struct NormalizeVectors : MixedNorm {
  Teams teams;

  __device__ void operator()(Index block) const {
    const Index row = block * teams.count() + teams.team(), col = teams.member() * kVectorCols;
    const bool has_work = row < norm.input.rows && col < norm.input.cols;
    const auto size = float(norm.input.cols);
    Vector x = has_work ? Vector::load(norm.input, row, col) : Vector{};
    const float mean = norm.is_rms ? 0.F : teams.sum_within_team(x.sum()) / size;
    if (has_work) Vector::each([&](int i) { x.at[i] -= mean; });
    const float scale = 1 / sqrtf(teams.sum_within_team(x.dot(x)) / size + norm.epsilon);
    if (!has_work) return;

    const Vector gain = Vector::load(norm.gain, 0, col);
    const Vector bias = norm.bias ? Vector::load(norm.bias, 0, col) : Vector{};
    Vector::each([&](int i) { x.at[i] = x.at[i] * scale * gain.at[i] + bias.at[i]; });
    x.store(bf16_output, row, col);
    if (norm.output) x.store(norm.output, row, col);
    if (col > 0) return;
    norm.statistics(row, 0) = mean;
    norm.statistics(row, 1) = scale;
  }
};

// A block takes one part of the rows, and sums their terms of the gain's and the bias's gradient.
struct NormalizeVectorsBackward : MixedNorm {
  Teams teams;

  __device__ void operator()(Index part) const {
    const Index col = teams.member() * kVectorCols, cols = norm.input.cols;
    const Vector gain = col < cols ? Vector::load(norm.gain, 0, col) : Vector{};
    Vector gain_sum, bias_sum;
    for (Index first = part * teams.count(); first < norm.input.rows;
         first += partial_sums.rows * teams.count()) {
      const Index row = first + teams.team();
      const bool has_work = row < norm.input.rows && col < cols;
      Vector x, grad, total;
      float scale = 0;
      if (has_work) {
        x = Vector::load(norm.input, row, col);
        grad = Vector::load(output_grad, row, col);
        total = Vector::load(norm.input_grad, row, col);
        scale = norm.statistics(row, 1);
        const float mean = norm.statistics(row, 0);
        Vector::each([&](int i) {
          x.at[i] = (x.at[i] - mean) * scale;
          gain_sum.at[i] += grad.at[i] * x.at[i];
          bias_sum.at[i] += grad.at[i];
          grad.at[i] *= gain.at[i];
        });
      }
      const float mean_grad = norm.is_rms ? 0.F : teams.sum_within_team(grad.sum()) / float(cols);
      const float mean_product = teams.sum_within_team(grad.dot(x)) / float(cols);
      Vector::each(
          [&](int i) { total.at[i] += (grad.at[i] - mean_grad - mean_product * x.at[i]) * scale; });
      if (has_work) total.store(norm.input_grad, row, col);
    }
    gain_sum = teams.sum_over_teams(gain_sum);
    bias_sum = teams.sum_over_teams(bias_sum);
    if (teams.team() > 0 || col >= cols) return;
    gain_sum.store(partial_sums, part, col);
    bias_sum.store(partial_sums, part, cols + col);
  }
};

}  // namespace

void CudaBackend::mixed_norm(const MixedNorm& args) {
  const Teams teams = teams_for(args);
  for_rows(queue_, "normalising a layer", ceil_div(args.norm.input.rows, teams.count()),
           teams.threads(), NormalizeVectors{args, teams});
}

void CudaBackend::mixed_norm_backward(const MixedNorm& args) {
  const Teams teams = teams_for(args);
  for_rows(queue_, "computing a normalisation's gradient", args.partial_sums.rows, teams.threads(),
           NormalizeVectorsBackward{args, teams}, teams.shared_bytes());
}

}  // namespace onmt::cuda
