// SPDX-License-Identifier: MIT
#include <cuda_fp16.h>

#include "include/blackwell/descriptors.cuh"
#include "include/ptx/tcgen05.cuh"
#include "include/ptx/tma.cuh"
#include "tcgen05_kernel.hpp"

namespace tcgen05_kernel {
namespace {

using namespace gemm_steps;  // NOLINT(google-build-using-namespace)

constexpr int kDepth = 16;
constexpr int kAllocated = 32;

struct Operands {
  Panel<__half, kRows> a;
  Panel<__half, kDepth> b;
};

__device__ void start_product(Bug bug, const Operands& operands, uint32_t sums) {
  const uint64_t a = bug == Bug::kDescriptorForWgmma ? describe(operands.a, 0, 0)
                                                     : describe_operand(operands.a, 0, 0);
  const uint64_t b = describe_operand(operands.b, 0, 0);
  const uint32_t product = bug == Bug::kTooFewRows ? describe_product<__half, 32, kCols>()
                                                   : describe_product<__half, kRows, kCols>();
  tcgen05_mma<1>(sums, a, b, product, bug == Bug::kAddsToNothing);
}

__global__ void multiply(Bug bug, float* product) {
  __shared__ Operands operands;
  __shared__ Mbarrier finished;
  __shared__ uint32_t sums;
  const int row = threadIdx.x;
  const int warp = row / 32;
  for (int k = 0; k < kDepth; ++k) {
    operands.a.at(row, k) = __int2half_rn(row - 64);
    if (row < kCols) operands.b.at(k, row) = __int2half_rn(row + 1);
  }
  if (row == 0) mbarrier_init(finished, 1);
  tma_fence();
  if (warp == 0) tmem_allocate<1>(sums, bug == Bug::kOddAllocation ? 48 : kAllocated);
  __syncthreads();

  if (row == 0) {
    tcgen05_fence_after_sync();
    start_product(bug, operands, sums);
    tcgen05_commit<1>(finished);
    if (bug == Bug::kOperandReused) operands.a.at(0, 0) = __int2half_rn(0);
  }
  __syncthreads();
  if (bug != Bug::kReadBeforeCommit) mbarrier_wait(finished, 0);
  if (bug != Bug::kNoFenceAfter) tcgen05_fence_after_sync();

  const int lane = bug == Bug::kOthersLanes ? 0 : 32 * warp;
  float values[kTmemLoadCols];
  tmem_load(values, tmem_at(sums, lane, bug == Bug::kPastTheAllocation ? kAllocated : 0));
  for (int col = 0; col < kCols; ++col) product[row * kCols + col] = values[col];
  if (bug == Bug::kStore)
    asm volatile("tcgen05.st.sync.aligned.32x32b.x1.b32 [%0], {%1};" ::"r"(sums), "r"(row));

  if (bug != Bug::kNoFenceBefore) tcgen05_fence_before_sync();
  if (bug != Bug::kFreedTooSoon) __syncthreads();
  if (warp == 0 && bug != Bug::kNoDealloc) tmem_free<1>(sums, kAllocated);
}

}  // namespace

void launch(Bug bug, float* product) { multiply<<<1, kRows>>>(bug, product); }

}  // namespace tcgen05_kernel
