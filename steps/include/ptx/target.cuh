// SPDX-License-Identifier: MIT
/// @file
/// What the compiler is building for, and how a launcher finds that out at run time.
///
/// A wrapper whose instruction the target lacks compiles to a trap, so every step builds for every
/// GPU. Launchers ask the functions below first, and return an error instead of reaching the trap.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace gemm_steps {

#ifdef __CUDA_ARCH__
constexpr int kTarget = __CUDA_ARCH__ / 10;  ///< The compute capability being compiled for, as 86.
#else
constexpr int kTarget = 0;
#endif

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
constexpr bool kTargetHasWgmma = true;  ///< True for sm_90a alone: plain sm_90 has no wgmma.
#else
constexpr bool kTargetHasWgmma = false;
#endif

#ifdef __CUDA_ARCH_FEAT_SM100_ALL
constexpr bool kTargetHasTcgen05 = true;  ///< True for sm_100a alone, in the same way.
#else
constexpr bool kTargetHasTcgen05 = false;
#endif

/// Never launched. Each source file gets its own copy, built with that file's flags, and the host
/// can read the copy's attributes. The launch bound carries the facts that have no attribute.
template <typename = void>
static __global__ void __launch_bounds__(kTargetHasWgmma     ? 64
                                         : kTargetHasTcgen05 ? 96
                                                             : 32) target_probe() {}

/// Fails unless the code that this GPU will run was compiled for `capability` (as 80) or later.
/// Asking the device is not enough: a new GPU will happily run code that was built for an old one.
template <typename Tag = void>
static cudaError_t require_target(int capability) {
  cudaFuncAttributes probe{};
  if (cudaFuncGetAttributes(&probe, target_probe<Tag>) != cudaSuccess) return cudaGetLastError();
  return probe.ptxVersion >= capability ? cudaSuccess : cudaErrorNoKernelImageForDevice;
}

/// Fails unless the probe that this GPU will run has this launch bound.
template <typename Tag>
static cudaError_t require_probe(int bound) {
  cudaFuncAttributes probe{};
  if (cudaFuncGetAttributes(&probe, target_probe<Tag>) != cudaSuccess) return cudaGetLastError();
  return probe.maxThreadsPerBlock == bound ? cudaSuccess : cudaErrorNoKernelImageForDevice;
}

/// Fails unless the code that this GPU will run was compiled for sm_90a.
template <typename Tag = void>
static cudaError_t require_wgmma() {
  return require_probe<Tag>(64);
}

/// The same for sm_100a.
template <typename Tag = void>
static cudaError_t require_tcgen05() {
  return require_probe<Tag>(96);
}

/// PTX names a place in shared memory by its 32-bit offset, not by a pointer.
__device__ inline uint32_t shared_address(const void* pointer) {
  return static_cast<uint32_t>(__cvta_generic_to_shared(pointer));
}

}  // namespace gemm_steps
