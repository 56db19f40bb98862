#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "tests/emulator/self/support.h"

namespace onmt::emulator {
namespace {

// [1 2 3; 4 5 6] times [1 0; 0 1; 2 2], stored by columns, unless a test changes it.
struct Product {
  Product() {
    EXPECT_EQ(cublasCreate(&handle), CUBLAS_STATUS_SUCCESS);
    EXPECT_EQ(cublasSetStream(handle, gpu.stream), CUBLAS_STATUS_SUCCESS);
  }
  ~Product() { cublasDestroy(handle); }

  template <class T>
  void store_as(cudaDataType new_type) {
    type = new_type;
    a = gpu.copy_of<T>({1.F, 4.F, 2.F, 5.F, 3.F, 6.F});
    b = gpu.copy_of<T>({1.F, 0.F, 2.F, 0.F, 1.F, 2.F});
  }

  cublasStatus_t submit() const {
    return cublasGemmEx(handle, operation, operation, 2, 2, 3, &alpha, a, type, lda, b, type, ldb,
                        &beta, c, CUDA_R_32F, 2, compute, CUBLAS_GEMM_DEFAULT);
  }

  Floats result() const {
    EXPECT_EQ(submit(), CUBLAS_STATUS_SUCCESS);
    return gpu.read(c, 4);
  }

  Gpu gpu;
  cublasHandle_t handle = nullptr;
  cublasOperation_t operation = CUBLAS_OP_N;
  cudaDataType type = CUDA_R_32F;
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  const void* a = gpu.copy_of({1, 4, 2, 5, 3, 6});
  const void* b = gpu.copy_of({1, 0, 2, 0, 1, 2});
  float* c = gpu.allocate(4);
  int lda = 2;
  int ldb = 3;
  float alpha = 1;
  float beta = 0;
};

const Floats kExpected{7, 16, 8, 17};

TEST(EmulatedCublas, IgnoresTheOldResultUnlessBetaIsSet) {
  Product product;
  EXPECT_EQ(product.result(), kExpected);
  product.alpha = 2;
  product.beta = 1;
  EXPECT_EQ(product.result(), (Floats{21, 48, 24, 51}));
}

TEST(EmulatedCublas, TransposesOperandsWithGaps) {
  Product product;
  product.operation = CUBLAS_OP_T;
  product.a = product.gpu.copy_of({1, 2, 3, NAN, 4, 5, 6});
  product.b = product.gpu.copy_of({1, 0, NAN, 0, 1, NAN, 2, 2});
  product.lda = 4;
  EXPECT_EQ(product.result(), kExpected);
}

TEST(EmulatedCublas, ReadsBothSixteenBitTypes) {
  Product product;
  product.store_as<__half>(CUDA_R_16F);
  EXPECT_EQ(product.result(), kExpected);
  product.store_as<__nv_bfloat16>(CUDA_R_16BF);
  EXPECT_EQ(product.result(), kExpected);
}

TEST(EmulatedCublas, Tf32KeepsTenBitsOfTheMantissa) {
  Product product;
  product.a = product.gpu.copy_of({1 + 0x1p-12F, 1 + 0x3p-12F, 0, 0, 0, 0});
  EXPECT_EQ(product.result(), (Floats{1 + 0x1p-12F, 1 + 0x3p-12F, 0, 0}));
  product.compute = CUBLAS_COMPUTE_32F_FAST_TF32;
  EXPECT_EQ(product.result(), (Floats{1, 1 + 0x1p-10F, 0, 0}));
}

TEST(EmulatedCublas, Bf16NeedsCapabilityEight) {
  EXPECT_WITH_SETTING("CAPABILITY", "7.5", [] {
    Product product;
    product.store_as<__nv_bfloat16>(CUDA_R_16BF);
    EXPECT_EQ(product.submit(), CUBLAS_STATUS_NOT_SUPPORTED);
  });
}

TEST(EmulatedCublas, BadLeadingDimensionsAreCaught) {
  Product product;
  product.lda = 1;
  EXPECT_EQ(product.submit(), CUBLAS_STATUS_INVALID_VALUE);
  product.lda = 3;
  EXPECT_DEATH(product.submit(), "matrix A of a GEMM");
}

TEST(EmulatedCublas, CaptureFreezesTheScalars) {
  Product product;
  product.gpu.begin_capture();
  EXPECT_EQ(product.submit(), CUBLAS_STATUS_SUCCESS);
  cudaGraphExec_t graph = product.gpu.end_capture();
  product.alpha = 5;
  EXPECT_OK(cudaGraphLaunch(graph, product.gpu.stream));
  EXPECT_EQ(product.gpu.read(product.c, 4), kExpected);
}

}  // namespace
}  // namespace onmt::emulator
