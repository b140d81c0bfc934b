// SPDX-License-Identifier: MIT
/// @file
/// Barriers for some of a block's warps. A block has 16, of which __syncthreads() is number 0.
#pragma once

namespace gemm_steps {

/// Arrives at barrier `number`, and waits until `kThreads` threads have. A whole warp calls this.
template <int kThreads>
__device__ void named_barrier_sync(int number) {
  asm volatile("bar.sync %0, %1;" ::"r"(number), "n"(kThreads) : "memory");
}

/// The same, without the wait.
template <int kThreads>
__device__ void named_barrier_arrive(int number) {
  asm volatile("bar.arrive %0, %1;" ::"r"(number), "n"(kThreads) : "memory");
}

}  // namespace gemm_steps
