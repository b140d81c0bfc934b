// SPDX-License-Identifier: MIT
// A reader's kernel for grouped products, which makes the mistake that SLIP names in the
// environment.
#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdlib>
#include <string>

#include "include/grouped.cuh"

namespace gemm_steps::grouped_slips {
namespace {

using T = __nv_bfloat16;
constexpr int kThreads = 32;

struct Slips {
  bool first_b, keeps_the_rest, ends_may_fall, masks_only_a, dense_groups;
};

// A thread has one element of C, or with transpose_a that element of each group's C.
__global__ void kernel(Grouped<T> x, Slips slips) {
  const int64_t row = blockIdx.y;
  const int64_t col = blockIdx.x * kThreads + threadIdx.x;
  if (col >= x.n) return;
  if (!x.transpose_a && !slips.keeps_the_rest) x.c[row * x.ldc + col] = 0.0F;
  const int64_t stride_b =
      slips.dense_groups ? int64_t{x.transpose_b ? x.n : x.k} * x.ldb : x.stride_b;
  for (int group = 0, start = 0; group < x.groups; ++group) {
    const int least = slips.ends_may_fall ? 0 : start;
    const int end = min(max(x.ends[group], least), x.transpose_a ? x.k : x.m);
    float sum = 0;
    if (x.transpose_a) {
      for (int64_t i = start; i < (slips.masks_only_a ? min(end + 1, x.k) : end); ++i) {
        sum += (i < end ? float{x.a[i * x.lda + row]} : 0.0F) * float{x.b[i * x.ldb + col]};
      }
      x.c[group * x.stride_c + row * x.ldc + col] = sum;
    } else if (row >= start && row < end) {
      const T* b = x.b + (slips.first_b ? 0 : group * stride_b);
      for (int64_t i = 0; i < x.k; ++i) {
        sum += float{x.a[row * x.lda + i]} *
               float{b[x.transpose_b ? col * x.ldb + i : i * x.ldb + col]};
      }
      x.c[row * x.ldc + col] = sum;
    }
    start = end;
  }
}

}  // namespace

cudaError_t grouped(const Grouped<__nv_bfloat16>& args, cudaStream_t stream) {
  const char* const chosen = std::getenv("SLIP");
  const std::string slip = chosen != nullptr ? chosen : "";
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (args.m == 0 || args.n == 0) return cudaSuccess;
  const Slips slips{slip == "one B for all", slip == "leaves the last rows",
                    slip == "lets ends fall", slip == "masks only A", slip == "ignores stride_b"};
  kernel<<<dim3((args.n + kThreads - 1) / kThreads, args.m), kThreads, 0, stream>>>(args, slips);
  return cudaGetLastError();
}

}  // namespace gemm_steps::grouped_slips
