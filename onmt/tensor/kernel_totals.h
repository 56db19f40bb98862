// The file behind ONMT_PROFILE, for every back end. docs/performance.md describes it.
#pragma once

#include <cstdio>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "onmt/tensor/backend.h"

namespace onmt {

class KernelTotals {
 public:
  using Key = std::pair<std::string_view, std::string_view>;  // The kernel, and its number type.

  // A longer pause between kernels is loading, saving or idleness, and no part of a step.
  static constexpr double kLongestPause = 0.05;
  static constexpr Key kPause = {"between_kernels", "fp32"};

  // Sets errno if the file cannot be opened.
  explicit KernelTotals(const std::string& path)
      : file_(std::fopen(path.c_str(), "ae"), std::fclose) {}
  KernelTotals(const KernelTotals&) = delete;
  KernelTotals& operator=(const KernelTotals&) = delete;

  // Each line is one write, so several back ends can share a file.
  ~KernelTotals() {
    for (const auto& [key, total] : totals_) {
      std::fprintf(file_.get(), "%s\t%s\t%lld\t%.6f\t%.0f\t%.0f\n", key.first.data(),
                   key.second.data(), total.calls, total.seconds, total.work.operations,
                   total.work.bytes);
      std::fflush(file_.get());
    }
  }

  bool is_open() const { return file_ != nullptr; }

  void add(const Key& key, double seconds, const Work& work) {
    Total& total = totals_[key];
    total = {total.calls + 1,
             total.seconds + seconds,
             {total.work.operations + work.operations, total.work.bytes + work.bytes}};
  }

  template <class Args>
  static Key key_of(std::string_view kernel, const Args& args, Precision precision) {
    if constexpr (std::is_same_v<Args, Gemm>)
      if (args.weight.is_int8) return {kernel, "int8"};
    if constexpr (std::is_same_v<Args, Product> || std::is_same_v<Args, TiledAttention>)
      return {kernel, "bf16"};
    const bool is_product = std::is_same_v<Args, Gemm> || std::is_same_v<Args, WeightGradient>;
    return {kernel, name_of(is_product ? precision : Precision::fp32)};
  }

  template <class Args>
  static Work work_of(std::string_view kernel, const Args& args, Precision precision) {
    if constexpr (std::is_same_v<Args, Gemm>) {
      return args.work(args.weight.is_int8                                            ? 1
                       : precision == Precision::fp32 || precision == Precision::tf32 ? 4
                                                                                      : 2);
    } else {
      if constexpr (requires { args.backward_work(); })
        if (kernel.ends_with("_backward")) return args.backward_work();
      return args.work();
    }
  }

 private:
  struct Total {
    long long calls = 0;
    double seconds = 0;
    Work work;
  };

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::map<Key, Total> totals_;
};

}  // namespace onmt
