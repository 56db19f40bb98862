// Prints the seconds that GPU 1 takes for one LSTM layer, forward and backward, in fp32. That is
// the work of PyTorch's nn.LSTM: the input's projection and every gradient are included.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "onmt/autograd/parameter_store.h"
#include "onmt/base/random.h"
#include "onmt/base/stopwatch.h"
#include "onmt/device/gpu.h"
#include "onmt/ops/linear.h"
#include "onmt/ops/recurrent.h"

namespace onmt {
namespace {

class Layer {
 public:
  Layer(Backend& backend, Index units, Index batch, Index steps)
      : layout_(Layout::rectangular(batch, steps)),
        store_(backend),
        input_weight_(store_.weight("input_weight", 4 * units, units)),
        hidden_weight_(store_.weight("hidden_weight", 4 * units, units)),
        bias_(store_.bias("bias", 4 * units)),
        inputs_(backend),
        input_{uniform(layout_.rows(), units), uniform(layout_.rows(), units)},
        output_grad_(uniform(layout_.rows(), units)),
        ctx_(backend, Context::Mode::training) {
    store_.initialize(1 / std::sqrt(double(units)), 1);
    store_.allocate_gradients(0);
  }

  // rnn_sequence would go step by step without a word.
  bool fits_persistent_kernel() {
    const Index units = hidden_weight_.cols();
    const Index slots = layout_.slots();
    const Layout one_step = layout_.piece(0, 1);
    return ctx_.backend().rnn_sequence({.cells = {.gates = uniform(slots, 4 * units),
                                                  .cell = uniform(slots, units),
                                                  .hidden = uniform(slots, units)},
                                        .hidden_weight = {hidden_weight_.value()},
                                        .layout = &one_step});
  }

  double seconds_per_pass(Index passes) {
    const Stopwatch stopwatch;
    for (Index i = 0; i < passes; ++i) pass();
    if (!std::isfinite(download(ctx_.backend(), hidden_weight_.grad().slice(0, 1)).front()))
      throw Error("The gradient is not finite.");
    return stopwatch.seconds() / double(passes);
  }

 private:
  Floats uniform(Index rows, Index cols) {
    std::vector<float> values(rows * cols);
    for (float& value : values) value = random_.uniform(-1, 1);
    const Floats tensor = inputs_.make(rows, cols);
    upload(store_.backend(), tensor, values);
    return tensor;
  }

  void pass() {
    ctx_.reset();
    const Var gates = ctx_.make_overwritten(layout_.rows(), input_weight_.rows());
    linear_into(ctx_, gates, input_, input_weight_, &bias_);
    const Var output = rnn_sequence(ctx_, {CellType::lstm, &hidden_weight_}, gates, layout_).hidden;
    ctx_.on_backward(
        [&](Backend& backend) { backend.move_rows({.from = output_grad_, .to = output.grad}); });
    ctx_.backward();
  }

  Layout layout_;
  ParameterStore store_;
  const Parameter& input_weight_;
  const Parameter& hidden_weight_;
  const Parameter& bias_;
  Arena inputs_;
  Random random_{1};
  Var input_;
  Floats output_grad_;
  Context ctx_;
};

Index positive(const char* text) {
  char* end = nullptr;
  const Index value = std::strtol(text, &end, 10);
  if (value < 1 || *end != '\0') throw InputError("'{}' is not a whole number above 0.", text);
  return value;
}

double median_seconds(Layer& layer, Index passes) {
  layer.seconds_per_pass(passes);  // Warms up.
  std::vector<double> rounds(5);
  for (double& seconds : rounds) seconds = layer.seconds_per_pass(passes);
  std::ranges::sort(rounds);
  return rounds[rounds.size() / 2];
}

}  // namespace
}  // namespace onmt

int main(int argc, char** argv) try {
  using namespace onmt;
  const std::string_view path = argc == 6 ? argv[5] : "";
  const bool is_persistent = path == "persistent";
  if (!is_persistent && path != "plain")
    throw InputError("Usage: lstm_speed UNITS BATCH STEPS PASSES plain|persistent");

  const std::unique_ptr<Backend> gpu = open_gpu(1, {.uses_persistent_kernels = is_persistent}, 0);
  Layer layer(*gpu, positive(argv[1]), positive(argv[2]), positive(argv[3]));
  if (is_persistent && !layer.fits_persistent_kernel())
    throw InputError("The persistent kernel does not take this size. Use fewer units or rows.");
  fmt::print("{:.9f} seconds per pass\n", median_seconds(layer, positive(argv[4])));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return dynamic_cast<const onmt::InputError*>(&error) != nullptr ? 2 : 1;
}
