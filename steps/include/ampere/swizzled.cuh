// SPDX-License-Identifier: MIT
/// @file
/// The layout of a 16-bit tile that steps 10 to 12 spell out.
#pragma once

#include <cuda_runtime.h>

namespace gemm_steps {

/// A tile with no padding. ldmatrix reads the same 16-byte chunk from 8 rows at once, so each
/// row's chunks are shuffled, by XOR, until those 8 fall in different banks.
template <typename T, int kRows, int kCols>
struct alignas(128) Swizzled {
  static_assert(kCols == 16 || kCols % 32 == 0,
                "a row must end after 8, 16 or all of the 32 banks");
  T values[kRows][kCols];  ///< In shuffled order.

  /// The element at (row, col).
  __device__ T& at(unsigned row, unsigned col) {
    constexpr unsigned kRowsInLine = kCols % 64 == 0 ? 1 : kCols == 16 ? 4 : 2;  // share the banks
    const unsigned shuffle = row / kRowsInLine % (8 / kRowsInLine);
    return values[row][col ^ (8 * shuffle)];
  }

  /// The element at (row + down, col + across). The shuffle repeats every 8 rows and 64 columns, so
  /// a move by multiples of those is a constant, which the compiler folds into the address.
  __device__ T& at(unsigned row, unsigned col, int down, int across) {
    return (&at(row + down % 8, col + across % 64))[down / 8 * 8 * kCols + across / 64 * 64];
  }
};

}  // namespace gemm_steps
