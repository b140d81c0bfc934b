// SPDX-License-Identifier: MIT
/// @file
/// Programmatic dependent launch: a kernel sets itself up while the one before it in the stream is
/// finishing. It has to be launched with cudaLaunchAttributeProgrammaticStreamSerialization, and
/// needs compute capability 9.0.
#pragma once

#include "target.cuh"

namespace gemm_steps {

/// Waits until earlier kernels have finished. It must come before any access to global memory.
__device__ inline void wait_for_earlier_kernels() {
  if constexpr (kTarget >= 90) asm volatile("griddepcontrol.wait;" ::: "memory");
}

/// Once a thread of every block has called this, the next kernel may start, if it asked to.
__device__ inline void let_next_kernel_start() {
  if constexpr (kTarget >= 90) asm volatile("griddepcontrol.launch_dependents;");
}

}  // namespace gemm_steps
