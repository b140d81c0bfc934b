// SPDX-License-Identifier: MIT
/// @file
/// Reductions of a warp's integers in one instruction. Needs compute capability 8.0.
#pragma once

#include "target.cuh"

namespace gemm_steps {

/// The least of the 32 lanes' values, which every lane gets. All of them must call it.
__device__ inline int warp_min(int value) {
  if constexpr (kTarget >= 80) {
    asm volatile("redux.sync.min.s32 %0, %0, 0xffffffff;" : "+r"(value));
  } else {
    __trap();
  }
  return value;
}

/// The same for the greatest.
__device__ inline int warp_max(int value) {
  if constexpr (kTarget >= 80) {
    asm volatile("redux.sync.max.s32 %0, %0, 0xffffffff;" : "+r"(value));
  } else {
    __trap();
  }
  return value;
}

}  // namespace gemm_steps
