// SPDX-License-Identifier: MIT
/// @file
/// A block's share of K, where several blocks add up one tile of C.
#pragma once

#include <cuda_runtime.h>

#include "include/matrix.cuh"

namespace gemm_steps::tuned {

/// A part of K, counted in stages.
struct KSlice {
  int first;  ///< Where it starts.
  int count;  ///< How long it is.
};

/// Number `index` of `slices` even shares of K, in stages of `depth`.
__device__ inline KSlice k_slice(int k, int depth, unsigned index, unsigned slices) {
  const unsigned stages = ceil_div(k, depth);
  if (slices == 1) return {0, static_cast<int>(stages)};
  const unsigned each = stages / slices;
  const unsigned longer = stages - each * slices;  // so many slices have one stage more
  return {static_cast<int>(index * each + min(index, longer)),
          static_cast<int>(each + (index < longer ? 1 : 0))};
}

/// K is shared among the rows of the grid and, within a row, among the `splits` blocks of a
/// cluster. With one row and no split, the slice is all of K.
__device__ inline KSlice k_slice_of(int k, int depth, unsigned splits = 1) {
  return k_slice(k, depth, blockIdx.y * splits + blockIdx.x % splits, gridDim.y * splits);
}

/// The matrix to which this block writes its sums for a product. If the grid has several rows, each
/// has a matrix of its own, and matmul/slices.cuh adds them up.
__device__ inline int output_index(int product) { return product * gridDim.y + blockIdx.y; }

}  // namespace gemm_steps::tuned
