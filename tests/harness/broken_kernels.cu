// SPDX-License-Identifier: MIT
// One plain GEMM, and versions of it with one fault each, which the verifier must catch.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cmath>
#include <cstdint>

namespace gemm_steps {
namespace {

enum class Fault {
  kNone,
  kWritesNothing,
  kWritesOneNan,
  kTransposes,
  kDropsLastK,
  kIgnoresBeta,
  kAlwaysReadsC,
  kWritesPastRow,
  kWritesToA,
  kRoundsToTf32,
  kAccumulatesInFp16,
  kNeedsNanInScratch,
};

__device__ float to_tf32(float x) {
  return __uint_as_float((__float_as_uint(x) + 0x1000) & 0xffffe000);
}

template <typename T>
__global__ void kernel(Fault fault, int m, int n, int k, float alpha, const T* a, int lda,
                       const T* b, int ldb, float beta, T* c, int ldc, const float* scratch) {
  const int64_t row = blockIdx.x;
  const int64_t col = threadIdx.x;
  const bool last = row == m - 1 && col == n - 1;
  float sum = scratch == nullptr || isnan(*scratch) ? 0 : *scratch;
  for (int i = 0; i < (fault == Fault::kDropsLastK ? k - 1 : k); ++i) {
    const float x = a[row * lda + i];
    const float y = b[int64_t{i} * ldb + col];
    sum += fault == Fault::kRoundsToTf32 ? to_tf32(x) * to_tf32(y) : x * y;
    if (fault == Fault::kAccumulatesInFp16) sum = __half2float(__float2half(sum));
  }
  T* out = fault == Fault::kTransposes ? c + col * ldc + row : c + row * ldc + col;
  float result = alpha * sum;
  if (fault == Fault::kAlwaysReadsC || (beta != 0 && fault != Fault::kIgnoresBeta)) {
    result += beta * static_cast<float>(*out);
  }
  if (fault == Fault::kWritesOneNan && last) result = NAN;
  if (fault != Fault::kWritesNothing) *out = T(result);
  if (fault == Fault::kWritesPastRow && row == 0 && col == n - 1) out[1] = T(result);
  if (fault == Fault::kWritesToA && last) const_cast<T*>(a)[-1] = T(result);
}

// One block for each row, so n is at most 1024.
template <typename T>
cudaError_t launch(Fault fault, int m, int n, int k, float alpha, const T* a, int lda, const T* b,
                   int ldb, float beta, T* c, int ldc, cudaStream_t stream) {
  float* scratch = nullptr;
  if (fault == Fault::kNeedsNanInScratch) cudaMallocAsync(&scratch, sizeof(float), stream);
  kernel<T><<<m, n, 0, stream>>>(fault, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, scratch);
  if (scratch != nullptr) cudaFreeAsync(scratch, stream);
  return cudaGetLastError();
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DEFINE_GEMM(fault, T)                                                                  \
  cudaError_t gemm(int m, int n, int k, float alpha, const T* a, int lda, const T* b, int ldb, \
                   float beta, T* c, int ldc, cudaStream_t stream) {                           \
    return launch(Fault::fault, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, stream);         \
  }
#define DEFINE_STEP(name, fault)    \
  namespace name {                  \
  DEFINE_GEMM(fault, float)         \
  DEFINE_GEMM(fault, __half)        \
  DEFINE_GEMM(fault, __nv_bfloat16) \
  }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_STEP(right, kNone)
DEFINE_STEP(writes_nothing, kWritesNothing)
DEFINE_STEP(writes_one_nan, kWritesOneNan)
DEFINE_STEP(transposes, kTransposes)
DEFINE_STEP(drops_last_k, kDropsLastK)
DEFINE_STEP(ignores_beta, kIgnoresBeta)
DEFINE_STEP(always_reads_c, kAlwaysReadsC)
DEFINE_STEP(writes_past_row, kWritesPastRow)
DEFINE_STEP(writes_to_a, kWritesToA)
DEFINE_STEP(rounds_to_tf32, kRoundsToTf32)
DEFINE_STEP(accumulates_in_fp16, kAccumulatesInFp16)
DEFINE_STEP(needs_nan_in_scratch, kNeedsNanInScratch)

}  // namespace gemm_steps
