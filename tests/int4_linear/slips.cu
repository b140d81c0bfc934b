// SPDX-License-Identifier: MIT
// A reader's kernel for 4-bit weights, which makes the mistake that SLIP names in the environment.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdlib>
#include <string>

#include "include/int4_linear.cuh"

namespace gemm_steps::int4_slips {
namespace {

using T = __nv_bfloat16;
constexpr int kThreads = 32;

struct Slips {
  bool signed_nibbles, first_scale, short_scale, half_sums, rounded_weights, whole_strips, dense_a;
};

// A thread has one element of C.
__global__ void kernel(Int4Linear<T> x, Slips slips) {
  const int64_t strips = (x.n + kInt4Strip - 1) / kInt4Strip;
  const int64_t row = blockIdx.y;
  const int col = blockIdx.x * kThreads + threadIdx.x;
  if (col >= (slips.whole_strips ? strips * kInt4Strip : x.n)) return;
  const T* a = x.a + row * (slips.dense_a ? x.k : x.lda);
  const int lower = col / 8 % 2;
  float sum = 0;
  for (int group = 0; group < x.k / kInt4Group; ++group) {
    const int64_t piece = group * strips + col / kInt4Strip;
    const int64_t of_scale = slips.first_scale ? col / kInt4Strip : piece;
    float scale = x.scales[of_scale * kInt4Strip + col % 8 * 2 + lower];
    if (slips.short_scale) scale = __uint_as_float(__float_as_uint(scale) & 0xfffe0000);
    for (int k = 0; k < kInt4Group; ++k) {
      const int lane = col % 8 * 4 + k % 8 / 2;
      const uint32_t word = x.weights[piece * 256 + k / 64 * 128 + lane * 4 + k / 16 % 4];
      const int stored = word >> (16 * (k % 2) + 8 * (k / 8 % 2) + 4 * lower) & 15;
      float weight = scale * ((slips.signed_nibbles ? stored ^ 8 : stored) - 8);
      if (slips.rounded_weights) weight = T(weight);
      sum += weight * float{a[group * kInt4Group + k]};
      if (slips.half_sums && k % 16 == 15) sum = __half(sum);
    }
  }
  x.c[row * x.ldc + col] = sum;
}

}  // namespace

cudaError_t int4_linear(const Int4Linear<__nv_bfloat16>& args, cudaStream_t stream) {
  const char* const chosen = std::getenv("SLIP");
  const std::string slip = chosen != nullptr ? chosen : "";
  Int4Linear<T> x = args;
  if (slip == "drops a partial group") x.k -= x.k % kInt4Group;
  if (!valid_arguments(x)) return cudaErrorInvalidValue;
  if (x.m == 0 || x.n == 0) return cudaSuccess;
  const Slips slips{slip == "two's complement",    slip == "one scale for a row",
                    slip == "a scale loses a bit", slip == "sums in FP16",
                    slip == "rounds its weights",  slip == "writes whole strips",
                    slip == "ignores lda"};
  kernel<<<dim3((x.n + kThreads - 1) / kThreads, x.m), kThreads, 0, stream>>>(x, slips);
  return cudaGetLastError();
}

}  // namespace gemm_steps::int4_slips
