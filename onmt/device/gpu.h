// Finds out, before any work, whether a GPU can be used, and if not, why.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "onmt/base/error.h"
#include "onmt/device/cuda_module.h"

namespace onmt {

// what() describes the problem, and remedy() says what to do about it.
class GpuUnavailable : public Error {
 public:
  GpuUnavailable(const std::string& finding, std::string remedy, bool is_wrong_option = false)
      : Error("{}", finding), remedy_(std::move(remedy)), is_wrong_option_(is_wrong_option) {}

  const std::string& remedy() const { return remedy_; }
  bool is_wrong_option() const { return is_wrong_option_; }

 private:
  std::string remedy_;
  bool is_wrong_option_;
};

// For example "sm_80 sm_90 compute_90". Empty in a build without CUDA.
std::string_view built_architectures();

// 13000 as "13.0".
std::string cuda_version_text(int version);

// lib/libonmt_cuda.so beside the program's folder, or $ONMT_CUDA_MODULE. This function, the next
// two and open_gpu throw GpuUnavailable.
std::string cuda_module_path();
const CudaModule& cuda_module();
// The result has at least one GPU.
CudaModule::Inventory list_gpus();

bool has_precision(const CudaModule::Gpu& gpu, Precision precision);

// Resolves an automatic precision, and turns off the fast paths that the precision rules out.
ExecutionMode mode_on(const CudaModule::Gpu& gpu, ExecutionMode mode);

// `gpuid` counts from 1. A fast path that is checked and fails is turned off, with a warning.
std::unique_ptr<Backend> open_gpu(Index gpuid, ExecutionMode mode, Index needed_bytes,
                                  bool checks_fast_paths = false);

}  // namespace onmt
