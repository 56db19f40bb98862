// The profiler behind ONMT_PROFILE.
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <map>

#include "onmt/base/error.h"
#include "onmt/base/stopwatch.h"
#include "onmt/cpu/backend.h"

namespace onmt::cpu {
namespace {

// A longer pause between kernels is loading, saving or idleness, and no part of a step.
constexpr double kLongestPause = 0.05;

class Profile {
 public:
  using Key = std::pair<std::string_view, std::string_view>;  // The kernel, and its number type.

  Profile(const std::string& path, Index threads)
      : file_(std::fopen(path.c_str(), "ae"), std::fclose), threads_(threads) {
    if (!file_)
      throw InputError("ONMT_PROFILE names '{}', which cannot be written: {}. Change or unset it.",
                       path, std::strerror(errno));
  }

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

class ProfiledBackend final : public CpuBackend {
 public:
  ProfiledBackend(const std::string& path, Index thread_count, Precision precision)
      : CpuBackend(thread_count, default_instruction_set(), precision), profile_(path, threads()) {}

#define ONMT_TIMED_KERNEL(name, Args)                                     \
  void name(const Args& args) override {                                  \
    profile_.time({#name, number_type(args)}, work_of(#name, args), [&] { \
      CpuBackend::name(args);                                             \
      return true;                                                        \
    });                                                                   \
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
    return profile_.time({"rnn_sequence", product_type(args.hidden_weight)}, args.work(),
                         [&] { return CpuBackend::rnn_sequence(args); });
  }
  bool rnn_sequence_backward(const RnnSequence& args) override {
    return profile_.time({"rnn_sequence_backward", product_type(args.hidden_weight)}, args.work(),
                         [&] { return CpuBackend::rnn_sequence_backward(args); });
  }
  bool top_k_of_product(const Gemm& product, const TopK& args) override {
    return profile_.time({"top_k_of_product", number_type(product)},
                         work_of("gemm", Gemm{product.a, product.weight}),
                         [&] { return CpuBackend::top_k_of_product(product, args); });
  }

 private:
  const char* product_type(const PackedWeight& weight) const {
    return weight.is_int8 ? "int8" : name_of(mode().precision);
  }
  const char* number_type(const Gemm& args) const { return product_type(args.weight); }
  const char* number_type(const WeightGradient& /*args*/) const {
    return name_of(mode().precision);
  }
  template <class Args>
  const char* number_type(const Args& /*args*/) const {
    return "fp32";
  }

  Work work_of(std::string_view /*kernel*/, const Gemm& args) const {
    return args.work(args.weight.is_int8 ? 1 : mode().precision == Precision::fp32 ? 4 : 2);
  }
  template <class Args>
  Work work_of(std::string_view kernel, const Args& args) const {
    if constexpr (requires { args.backward_work(); })
      if (kernel.ends_with("_backward")) return args.backward_work();
    return args.work();
  }

  Profile profile_;
};

}  // namespace

std::unique_ptr<Backend> make_profiled_backend(const std::string& path, Index threads,
                                               Precision precision) {
  return std::make_unique<ProfiledBackend>(path, threads, precision);
}

}  // namespace onmt::cpu
