// SPDX-License-Identifier: MIT
/// @file
/// cp.async for single words, which need no alignment beyond their own, and its way to report to an
/// mbarrier. Needs compute capability 8.0.
#pragma once

#include "mbarrier.cuh"
#include "target.cuh"

namespace gemm_steps {

/// Starts to copy 4 bytes from global to shared memory. Their cache line stays in L1.
__device__ inline void cp_async_4(void* to, const void* from) {
  if constexpr (kTarget >= 80) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;"
                 :
                 : "r"(shared_address(to)), "l"(from)
                 : "memory");
  } else {
    __trap();
  }
}

/// The same if `inside`. Otherwise it fills the 4 bytes with zeros, and reads nothing.
__device__ inline void cp_async_4_or_zero(void* to, const void* from, bool inside) {
  if constexpr (kTarget >= 80) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4, %2;"
                 :
                 : "r"(shared_address(to)), "l"(from), "r"(inside ? 4 : 0)
                 : "memory");
  } else {
    __trap();
  }
}

/// Arrives at the barrier once the copies that this thread has started have landed. It does not
/// wait.
__device__ inline void cp_async_arrive(Mbarrier& barrier) {
  if constexpr (kTarget >= 80) {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared.b64 [%0];"
                 :
                 : "r"(shared_address(&barrier))
                 : "memory");
  }
}

}  // namespace gemm_steps
