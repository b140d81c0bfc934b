// SPDX-License-Identifier: MIT
/// @file
/// How a block's threads share the copying of a tile, whatever its size.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <numeric>

namespace gemm_steps {

/// The threads cover a patch that is kWidth elements wide, each with kVector neighbouring elements.
/// The patch then moves across a tile of kRows x kCols, and down it. A move across adds a constant
/// to an address, which is free. Each move down needs a pointer of its own.
template <int kThreads, int kVector, int kRows, int kCols, int kWidth>
struct Patch {
  static constexpr int kHeight = kThreads * kVector / kWidth;          ///< The patch's rows.
  static constexpr int kMoves = kRows * kCols / (kThreads * kVector);  ///< Copies for each thread.
  static_assert(kThreads * kVector % kWidth == 0 && kRows % kHeight == 0 && kCols % kWidth == 0,
                "the threads must share a tile's loads evenly");

  /// This thread's row in the patch.
  __device__ static unsigned thread_row() { return kVector * threadIdx.x / kWidth; }
  /// This thread's first column in the patch.
  __device__ static unsigned thread_col() { return kVector * threadIdx.x % kWidth; }
  /// The row of the tile at which the patch starts, after so many moves.
  __device__ static int row(int moves) { return moves / (kCols / kWidth) * kHeight; }
  /// Its column.
  __device__ static int col(int moves) { return moves % (kCols / kWidth) * kWidth; }
};

/// A patch of 16-bit elements in 16-byte vectors. It is one cache line wide, or part of one if the
/// tile has no whole number of them. A tile with too few rows for that gets a wider patch.
template <int kThreads, int kRows, int kCols>
using LinePatch =
    Patch<kThreads, 8, kRows, kCols, std::max(std::gcd(kCols, 64), 8 * kThreads / kRows)>;

}  // namespace gemm_steps
