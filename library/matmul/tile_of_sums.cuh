// SPDX-License-Identifier: MIT
/// @file
/// The end of fma.cu's and mma.cu's kernels. A block's sums go through shared memory, so that
/// neighbouring threads finish neighbouring elements of C, whichever thread added them up.
#pragma once

#include <cuda_runtime.h>

#include "../k_slice.cuh"
#include "finish.cuh"
#include "include/matmul.cuh"
#include "include/ptx/tma_batch.cuh"
#include "square.cuh"

namespace gemm_steps::tuned {

/// kBlock x kBlock sums, in a block of kThreads threads.
template <int kBlock, int kThreads>
struct TileOfSums {
  Square squares[kBlock / kSquare][kBlock / kSquare];  ///< Row-major.

  /// The sum at (row, col).
  __device__ float& at(unsigned row, unsigned col) {
    return squares[row / kSquare][col / kSquare].at(row % kSquare, col % kSquare);
  }

  /// Once each thread has put its sums here, they all finish the tile of C at `corner`.
  template <typename T>
  __device__ void finish(const Matmul<T>& args, BoxCorner corner) {
    __syncthreads();  // the tile is complete
    with_output(args, output_index(corner.matrix), [&](auto c) {
      const auto window = c.window(corner.row, corner.col);
      if (has_output_vectors(args)) return finish_by<4>(args, window, corner.col);
      finish_by<1>(args, window, corner.col);
    });
  }

 private:
  template <int kCount, typename T, typename Out>
  __device__ void finish_by(const Matmul<T>& args, Matrix<Out> c, int first_col) {
    constexpr int kAcross = kBlock / kCount;
    constexpr int kDown = kThreads / kAcross;
    const int col = threadIdx.x % kAcross * kCount;
    const int rows = col < c.cols ? min(c.rows, kBlock) : 0;
    const auto sums_at = [&](int row) {
      return reinterpret_cast<Vector<float, kCount>&>(at(row, col));
    };
    if (args.bias == nullptr && args.activation == Activation::kNone && args.beta == 0) {
#pragma unroll 4
      for (int row = threadIdx.x / kAcross; row < rows; row += kDown) {
        auto sums = sums_at(row);
        for (float& sum : sums.values) sum *= args.alpha;
        write(c.at(row, col), sums, 0);
      }
      return;
    }
#pragma unroll 1
    for (int row = threadIdx.x / kAcross; row < rows; row += kDown) {
      auto sums = sums_at(row);
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        sums.values[i] = activated(args, sums.values[i], first_col + col + i);
      }
      write(c.at(row, col), sums, args.beta);
    }
  }
};

}  // namespace gemm_steps::tuned
