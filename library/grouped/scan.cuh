// SPDX-License-Identifier: MIT
/// @file
/// Inclusive scans over the lanes of a warp, all of which must call them.
#pragma once

#include <cuda_runtime.h>

namespace gemm_steps::tuned {

/// The sum of `value` over this lane and those before it.
__device__ inline int running_sum(int value) {
#pragma unroll
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    const int before = __shfl_up_sync(~0u, value, distance);
    if (threadIdx.x % 32 >= distance) value += before;
  }
  return value;
}

/// The same for the largest value. A lane that has none before it gets its own value back.
__device__ inline int running_max(int value) {
#pragma unroll
  for (unsigned distance = 1; distance < 32; distance *= 2) {
    value = max(value, __shfl_up_sync(~0u, value, distance));
  }
  return value;
}

}  // namespace gemm_steps::tuned
