// SPDX-License-Identifier: MIT
/// @file
/// TMA's copy of plain bytes, which needs no tensor map. Needs sm_90a.
#pragma once

#include "mbarrier.cuh"
#include "target.cuh"

namespace gemm_steps {

/// Starts to copy `bytes` from global to shared memory, and credits `barrier` with them. Both
/// pointers and the size must be multiples of 16 bytes.
__device__ inline void bulk_load(void* to, const void* from, int bytes, Mbarrier& barrier) {
  if constexpr (kTargetHasWgmma) {
    asm volatile(
        "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];"
        :
        : "r"(shared_address(to)), "l"(from), "r"(bytes), "r"(shared_address(&barrier))
        : "memory");
  } else {
    __trap();
  }
}

}  // namespace gemm_steps
