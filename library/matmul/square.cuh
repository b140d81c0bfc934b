// SPDX-License-Identifier: MIT
/// @file
/// The unit in which the FP32 kernels hold their operands in shared memory. A square keeps the
/// order in which its operand is stored, so one kind of copy serves every layout.
#pragma once

#include <cuda_runtime.h>

#include "include/matrix.cuh"
#include "include/ptx/cp_async.cuh"
#include "include/ptx/cp_async_word.cuh"
#include "product.cuh"

namespace gemm_steps::tuned {

constexpr int kSquare = 32;  ///< The side of a square, and so the depth of a stage along K.

/// A warp goes over the square at the corner of `from`, kCount rows at a time. Each lane calls
/// action(row, down, col, source, inside) for its vectors of kCount elements. They are at
/// (row + down, col), where `down` is a constant.
template <int kCount, typename T, typename Action>
__device__ void for_each_vector(Matrix<const T> from, Action action) {
  constexpr int kAcross = kSquare / kCount;
  const int row = threadIdx.x % 32 / kAcross;
  const int col = threadIdx.x % kAcross * kCount;
  const int rows = col < from.cols ? from.rows - row : 0;  // that this lane has, from `row` on
  const T* source = &from.at(row, col);
#pragma unroll
  for (int down = 0; down < kSquare; down += kCount, source += size_t{kCount} * from.ld) {
    action(row, down, col, source, down < rows);
  }
}

/// 32 lines of an operand by 32 values of k, as `float`.
struct alignas(1024) Square {
  float values[kSquare][kSquare];  ///< Swizzled: use at().

  /// The element at (row, col). The 16-byte chunks of a row are shuffled as TMA shuffles them.
  __device__ float& at(unsigned row, unsigned col) { return values[row][col ^ row % 8 * 4]; }

  /// The four elements from (row, col) on, where `col` is a multiple of 4.
  __device__ Vector<float, 4>& four_at(unsigned row, unsigned col) {
    return reinterpret_cast<Vector<float, 4>&>(at(row, col));
  }

  /// A warp starts to copy the corner of `from`, with zeros for what lies outside it. With
  /// `vectors`, its rows are made of aligned vectors of 4 elements. Turing has no cp.async, so
  /// there kAsync is false, and the warp waits for its loads.
  template <bool kAsync = true>
  __device__ void start_copy(Matrix<const float> from, bool vectors) {
    if (vectors) return start_copy_by<kAsync, 4>(from);
    start_copy_by<kAsync, 1>(from);
  }

 private:
  template <bool kAsync, int kCount>
  __device__ void start_copy_by(Matrix<const float> from) {
    using Floats = Vector<float, kCount>;
    for_each_vector<kCount>(from, [&](int row, int down, int col, auto* source, bool inside) {
      float* to = &at(row + down % 8, col) + down / 8 * 8 * kSquare;  // the swizzle repeats
      if constexpr (!kAsync) {
        *reinterpret_cast<Floats*>(to) =
            inside ? *reinterpret_cast<const Floats*>(source) : Floats{};
      } else if constexpr (kCount == 4) {
        cp_async_16(to, source, inside);
      } else {
        cp_async_4_or_zero(to, source, inside);
      }
    });
  }
};

}  // namespace gemm_steps::tuned
