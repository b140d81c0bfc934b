// SPDX-License-Identifier: MIT
/// @file
/// Lets cp.async report to an mbarrier, as TMA does. Needs compute capability 9.0.
#pragma once

#include "mbarrier.cuh"
#include "target.cuh"

namespace gemm_steps {

/// Arrives at `barrier` once all the copies that this thread has started have landed. The thread
/// itself does not wait.
__device__ inline void cp_async_arrive(Mbarrier& barrier) {
  if constexpr (kTarget >= 90) {
    asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];"
                 :
                 : "r"(shared_address(&barrier))
                 : "memory");
  }
}

}  // namespace gemm_steps
