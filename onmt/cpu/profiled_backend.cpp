#include "onmt/cpu/profiled_backend.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>

#include "onmt/base/error.h"
#include "onmt/base/stopwatch.h"
#include "onmt/cpu/backend.h"
#include "onmt/cpu/work.h"

namespace onmt::cpu {
namespace {

// A longer pause between kernels is loading, saving or idleness, and no part of a step.
constexpr double kLongestPause = 0.05;

class Profile {
 public:
  using Key = std::pair<std::string_view, std::string_view>;  // The kernel, and its numbers.

  Profile(const std::string& path, Index threads)
      : file_(std::fopen(path.c_str(), "ae"), std::fclose), threads_(threads) {
    if (!file_)
      throw InputError("ONMT_PROFILE names '{}', which cannot be written: {}. Change or unset it.",
                       path, std::strerror(errno));
  }
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;

  // Each line is one write, so several back ends can share a file.
  ~Profile() {
    for (const auto& [key, total] : totals_) {
      std::fprintf(file_.get(), "%s\t%s\t%lld\t%.6f\t%.0f\t%.0f\n", key.first.data(),
                   key.second.data(), total.calls, total.seconds * double(threads_),
                   total.work.operations, total.work.bytes);
      std::fflush(file_.get());
    }
  }

  // `call` returns whether it did the work. One kernel that calls another counts once.
  bool time(const Key& key, const Work& work, FunctionRef<bool()> call) {
    if (is_inside_) return call();
    const double start = clock_.seconds();
    if (start - last_end_ < kLongestPause) add({"between_kernels", "fp32"}, start - last_end_, {});
    is_inside_ = true;
    const bool is_done = call();
    is_inside_ = false;
    last_end_ = clock_.seconds();
    if (is_done) add(key, last_end_ - start, work);
    return is_done;
  }

 private:
  struct Total {
    long long calls = 0;
    double seconds = 0;
    Work work;
  };

  void add(const Key& key, double seconds, const Work& work) {
    Total& total = totals_[key];
    total = {total.calls + 1,
             total.seconds + seconds,
             {total.work.operations + work.operations, total.work.bytes + work.bytes}};
  }

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  Index threads_;
  Stopwatch clock_;
  double last_end_ = -kLongestPause;
  bool is_inside_ = false;
  std::map<Key, Total> totals_;
};

#define ONMT_TIMED_IN(numbers, kernel, Args, work) \
  void kernel(const Args& args) override {         \
    profile_.time({#kernel, numbers}, work, [&] {  \
      CpuBackend::kernel(args);                    \
      return true;                                 \
    });                                            \
  }
#define ONMT_TIMED(kernel, Args, work) ONMT_TIMED_IN("fp32", kernel, Args, work)

class ProfiledBackend final : public CpuBackend {
 public:
  ProfiledBackend(const std::string& path, Index thread_count, Precision precision)
      : CpuBackend(thread_count, default_instruction_set(), precision), profile_(path, threads()) {}

  ONMT_TIMED_IN(numbers_of(args.weight), gemm, Gemm, work_of(args, mode().precision))
  ONMT_TIMED_IN(name_of(mode().precision), weight_gradient, WeightGradient, work_of(args))
  ONMT_TIMED(layer_norm, LayerNorm, work_of(args, false))
  ONMT_TIMED(layer_norm_backward, LayerNorm, work_of(args, true))
  ONMT_TIMED(head_attention, MultiHeadAttention, work_of(args, false))
  ONMT_TIMED(head_attention_backward, MultiHeadAttention, work_of(args, true))
  ONMT_TIMED(pack, PackedWeight, work_of(args))
  ONMT_TIMED(move_rows, MoveRows, work_of(args))
  ONMT_TIMED(sum_groups, SumGroups, work_of(args))
  ONMT_TIMED(sum_rows, SumRows, work_of(args))
  ONMT_TIMED(sum_squares, SumSquares, work_of(args))
  ONMT_TIMED(blend, Blend, work_of(args))
  ONMT_TIMED(dropout, Dropout, work_of(args))
  ONMT_TIMED(activate, Activation, work_of(args))
  ONMT_TIMED(activate_backward, Activation, work_of(args))
  ONMT_TIMED(rnn_cell, RnnCell, work_of(args))
  ONMT_TIMED(rnn_cell_backward, RnnCell, work_of(args))
  ONMT_TIMED(attention, Attention, work_of(args))
  ONMT_TIMED(attention_backward, AttentionBackward, work_of(args))
  ONMT_TIMED(rotate, Rotation, work_of(args))
  ONMT_TIMED(crf_loss, CrfLoss, work_of(args))
  ONMT_TIMED(softmax_loss, SoftmaxLoss, work_of(args))
  ONMT_TIMED(sampled_loss, SampledLoss, work_of(args))
  ONMT_TIMED(top_k, TopK, work_of(args))
  ONMT_TIMED(update, Update, work_of(args))

  void clear(void* memory, Index bytes) override {
    profile_.time({"clear", "fp32"}, {0, double(bytes)}, [&] {
      CpuBackend::clear(memory, bytes);
      return true;
    });
  }
  bool rnn_sequence(const RnnSequence& args) override {
    return profile_.time({"rnn_sequence", numbers_of(args.hidden_weight)}, work_of(args),
                         [&] { return CpuBackend::rnn_sequence(args); });
  }
  bool rnn_sequence_backward(const RnnSequence& args) override {
    return profile_.time({"rnn_sequence_backward", numbers_of(args.hidden_weight)}, work_of(args),
                         [&] { return CpuBackend::rnn_sequence_backward(args); });
  }
  bool top_k_of_product(const Gemm& product, const TopK& args) override {
    return profile_.time({"top_k_of_product", numbers_of(product.weight)},
                         work_of({product.a, product.weight}, mode().precision),
                         [&] { return CpuBackend::top_k_of_product(product, args); });
  }

 private:
  const char* numbers_of(const PackedWeight& weight) const {
    return weight.is_int8 ? "int8" : name_of(mode().precision);
  }

  Profile profile_;
};

#undef ONMT_TIMED
#undef ONMT_TIMED_IN

}  // namespace

std::unique_ptr<Backend> make_profiled_backend(const std::string& path, Index threads,
                                               Precision precision) {
  return std::make_unique<ProfiledBackend>(path, threads, precision);
}

}  // namespace onmt::cpu
