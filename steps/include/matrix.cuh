// SPDX-License-Identifier: MIT
/// @file
/// The matrix view and the argument check that steps 01 to 09 each spell out for themselves.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <climits>
#include <cstddef>
#include <cstdint>

namespace gemm_steps {

constexpr int kMaxSize = 1 << 30;  ///< Leaves an int index room to run past the edge.

/// A row-major matrix in global memory.
template <typename T>
struct Matrix {
  T* data;   ///< The first element.
  int rows;  ///< The number of rows.
  int cols;  ///< The elements in a row.
  int ld;    ///< The elements from the start of one row to the start of the next.

  /// Whether (row, col) is inside the matrix. Neither may be negative.
  __device__ bool contains(int row, int col) const { return row < rows && col < cols; }
  /// The element at (row, col).
  __device__ T& at(int row, int col) const { return data[static_cast<size_t>(row) * ld + col]; }
  /// The part of the matrix below and to the right of (row, col).
  __device__ Matrix window(int row, int col) const {
    return {&at(row, col), rows - row, cols - col, ld};
  }
  /// Whether every row starts at a multiple of `bytes`.
  __host__ __device__ bool rows_aligned(size_t bytes) const {
    return reinterpret_cast<uintptr_t>(data) % bytes == 0 && ld * sizeof(T) % bytes == 0;
  }
  /// Whether every row is made of whole, aligned 16-byte vectors.
  __host__ __device__ bool aligned() const {
    return rows_aligned(16) && cols * sizeof(T) % 16 == 0;
  }
};

/// The number of tiles of `size` that cover `count`.
__host__ __device__ constexpr int ceil_div(int count, int size) {
  return (count + size - 1) / size;
}

/// Whether an `int` can count the tiles of an m x n C, however small a step's tiles are. A C that
/// fails has over 2^38 elements.
inline bool has_few_enough_tiles(int m, int n) {
  constexpr int kSmallestSide = 16;
  return int64_t{ceil_div(m, kSmallestSide)} * ceil_div(n, kSmallestSide) <= INT_MAX;
}

/// Whether the sizes are in range, and each leading dimension holds a row.
inline bool valid_shape(int m, int n, int k, int lda, int ldb, int ldc) {
  return std::min({m, n, k}) >= 0 && std::max({m, n, k}) <= kMaxSize && lda >= k && ldb >= n &&
         ldc >= n && has_few_enough_tiles(m, n);
}

}  // namespace gemm_steps
