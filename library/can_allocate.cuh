// SPDX-License-Identifier: MIT
/// @file
/// A plan that takes scratch memory only to be faster must not fail on a GPU without memory pools.
#pragma once

#include <cuda_runtime.h>

#include "include/allocator.cuh"
#include "include/check.cuh"

namespace gemm_steps::tuned {

/// Whether a Scratch with this allocator, which may be null, has anywhere to take memory from.
inline cudaError_t can_allocate(bool& can, const Allocator* allocator) {
  can = true;
  if (allocator != nullptr) return cudaSuccess;
  int device = 0;
  int has_pools = 0;
  RETURN_IF_ERROR(cudaGetDevice(&device));
  RETURN_IF_ERROR(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device));
  can = has_pools != 0;
  return cudaSuccess;
}

}  // namespace gemm_steps::tuned
