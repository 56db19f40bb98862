// The profiler behind ONMT_PROFILE.
#include <cerrno>
#include <cstring>

#include "onmt/base/error.h"
#include "onmt/base/stopwatch.h"
#include "onmt/cpu/backend.h"
#include "onmt/tensor/kernel_totals.h"

namespace onmt::cpu {
namespace {

class Profile {
 public:
  Profile(const std::string& path, Index threads) : totals_(path), threads_(double(threads)) {
    if (!totals_.is_open())
      throw InputError("ONMT_PROFILE names '{}', which cannot be written: {}. Change or unset it.",
                       path, std::strerror(errno));
  }

  // `call` returns whether it did the work. One kernel that calls another counts once.
  bool time(const KernelTotals::Key& key, const Work& work, FunctionRef<bool()> call) {
    if (is_inside_) return call();
    const double start = clock_.seconds();
    if (start - last_end_ < KernelTotals::kLongestPause)
      totals_.add(KernelTotals::kPause, (start - last_end_) * threads_, {});
    is_inside_ = true;
    const bool is_done = call();
    is_inside_ = false;
    last_end_ = clock_.seconds();
    if (is_done) totals_.add(key, (last_end_ - start) * threads_, work);
    return is_done;
  }

 private:
  KernelTotals totals_;
  double threads_;
  Stopwatch clock_;
  double last_end_ = -KernelTotals::kLongestPause;
  bool is_inside_ = false;
};

class ProfiledBackend final : public CpuBackend {
 public:
  ProfiledBackend(const std::string& path, Index thread_count, Precision precision)
      : CpuBackend(thread_count, default_instruction_set(), precision), profile_(path, threads()) {}

#define ONMT_TIMED_KERNEL(name, Args)                                                              \
  void name(const Args& args) override {                                                           \
    profile_.time(key_of(#name, args), KernelTotals::work_of(#name, args, mode().precision), [&] { \
      CpuBackend::name(args);                                                                      \
      return true;                                                                                 \
    });                                                                                            \
  }
  ONMT_KERNELS(ONMT_TIMED_KERNEL)
#undef ONMT_TIMED_KERNEL

  void clear(void* memory, Index bytes) override {
    profile_.time({"clear", "fp32"}, {0, double(bytes)}, [&] {
      CpuBackend::clear(memory, bytes);
      return true;
    });
  }
  bool rnn_sequence(const RnnSequence& args) override {
    return profile_.time({"rnn_sequence", number_type(args.hidden_weight)}, args.work(),
                         [&] { return CpuBackend::rnn_sequence(args); });
  }
  bool rnn_sequence_backward(const RnnSequence& args) override {
    return profile_.time({"rnn_sequence_backward", number_type(args.hidden_weight)}, args.work(),
                         [&] { return CpuBackend::rnn_sequence_backward(args); });
  }
  bool top_k_of_product(const Gemm& product, const TopK& args) override {
    return profile_.time(
        {"top_k_of_product", number_type(product.weight)},
        KernelTotals::work_of("gemm", Gemm{product.a, product.weight}, mode().precision),
        [&] { return CpuBackend::top_k_of_product(product, args); });
  }

 private:
  KernelTotals::Key key_of(const char* name, const Gemm& args) const {
    return {name, number_type(args.weight)};
  }
  KernelTotals::Key key_of(const char* name, const WeightGradient& args) const {
    return {name, number_type({.source = args.weight_grad, .is_backward = true})};
  }
  template <class Args>
  KernelTotals::Key key_of(const char* name, const Args& args) const {
    return KernelTotals::key_of(name, args, mode().precision);
  }

  Profile profile_;
};

}  // namespace

std::unique_ptr<Backend> make_profiled_backend(const std::string& path, Index threads,
                                               Precision precision) {
  return std::make_unique<ProfiledBackend>(path, threads, precision);
}

}  // namespace onmt::cpu
