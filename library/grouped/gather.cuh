// SPDX-License-Identifier: MIT
/// @file
/// Loads a tile of tokens whose rows lie anywhere in a matrix. Hopper's TMA copies only boxes, so
/// the producer's 128 threads use cp.async, and write TMA's swizzle themselves.
#pragma once

#include <cuda_runtime.h>

#include "include/matrix.cuh"
#include "include/ptx/cp_async.cuh"
#include "include/tensor_map.cuh"

namespace gemm_steps::tuned {

/// One thread's part of a tile of kTokens rows. Eight threads copy the 128 bytes of a row.
///
/// Only four warps issue all the copies, and they must keep ahead of the tensor cores. So each copy
/// keeps its address in registers of its own, and no branch or multiplication comes between them.
template <typename T, int kTokens>
class Gather {
 public:
  /// Reads where the tile's `rows` rows are in `tokens`, whose rows must be aligned. The rest of
  /// the tile repeats the last of them.
  __device__ Gather(Matrix<const T> tokens, const int* sources, int rows)
      : left_(tokens.cols - col()) {
#pragma unroll
    for (int i = 0; i < kCopies; ++i) from_[i] = &tokens.at(sources[min(row(i), rows - 1)], col());
  }

  /// Starts to copy the next 64 columns. Past the last column come zeros.
  template <int kRows>
  __device__ void start_copies(Panel<T, kRows>& to) {
    // Each pointer advances first. An addition after the copy would stall until the copy had read
    // it.
    left_ -= step_;
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      from_[i] += step_;
      cp_async_16(&to.at(row(i), col()), from_[i], left_ > 0);
    }
    step_ = kPanelCols;
  }

 private:
  static constexpr int kCopies = kTokens / 16;

  __device__ static int row(int copy) { return 16 * copy + threadIdx.x % 128 / 8; }
  __device__ static int col() { return threadIdx.x % 8 * 8; }

  const T* from_[kCopies];
  int left_;      // the columns from there to the end of the row
  int step_ = 0;  // to the next copy's columns
};

}  // namespace gemm_steps::tuned
