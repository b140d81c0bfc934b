// SPDX-License-Identifier: MIT
/// @file
/// sums.hpp's sums, on a GPU.
#pragma once

#include "common/gpu/runtime.hpp"
#include "common/ops/gemm/sums.hpp"

namespace harness::gemm {

constexpr int kSide = 16;                  ///< A block is kSide x kSide threads.
constexpr int kPerThread = 4;              ///< A thread has kPerThread x kPerThread results.
constexpr int kThreads = kSide * kSide;    ///< In a block.
constexpr int kTile = kSide * kPerThread;  ///< The side of a block's results.

/// The tiles along a side of the result.
HARNESS_PORTABLE inline int64_t tiles_in(int64_t size) { return (size + kTile - 1) / kTile; }

/// Each block takes one tile of one product.
template <typename Products>
__global__ void __launch_bounds__(kThreads) add_up_kernel(const __grid_constant__ Products p) {
  __shared__ float a_tile[kTile][kSide];
  __shared__ float b_tile[kSide][kTile];
  const Extents size = p.extents();
  const int64_t product = blockIdx.x / (tiles_in(size.m) * tiles_in(size.n));
  const int y = static_cast<int>(threadIdx.x / kSide);
  const int x = static_cast<int>(threadIdx.x % kSide);
  const int64_t first_row = blockIdx.x / tiles_in(size.n) % tiles_in(size.m) * kTile + y;
  const int64_t first_col = blockIdx.x % tiles_in(size.n) * kTile + x;

  double sums[kPerThread][kPerThread] = {};
  float magnitudes[kPerThread][kPerThread] = {};
  for (int64_t k0 = 0; k0 < size.k; k0 += kSide) {
    for (int i = 0; i < kTile; i += kSide) {
      const Position in_a{first_row + i, k0 + x};
      const Position in_b{k0 + y, first_col + i};
      a_tile[y + i][x] = in_a.row < size.m && in_a.col < size.k ? p.left(product, in_a) : 0;
      b_tile[y][x + i] = in_b.row < size.k && in_b.col < size.n ? p.right(product, in_b) : 0;
    }
    __syncthreads();
    for (int k = 0; k < kSide; ++k) {
      for (int i = 0; i < kPerThread; ++i) {
        for (int j = 0; j < kPerThread; ++j) {
          const float from_a = a_tile[y + i * kSide][k];
          const float from_b = b_tile[k][x + j * kSide];
          sums[i][j] += static_cast<double>(from_a) * from_b;
          magnitudes[i][j] += fabsf(from_a) * fabsf(from_b);
        }
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
#pragma unroll
    for (int j = 0; j < kPerThread; ++j) {
      const Position at{first_row + int64_t{i} * kSide, first_col + int64_t{j} * kSide};
      if (at.row < size.m && at.col < size.n) p.store(product, at, sums[i][j], magnitudes[i][j]);
    }
  }
}

/// As add_up_on_cpu, for tensors in device memory.
template <typename Products>
void add_up_on_gpu(const Products& p) {
  const Extents size = p.extents();
  const int64_t tiles = size.batch * tiles_in(size.m) * tiles_in(size.n);
  if (tiles != 0) add_up_kernel<<<static_cast<unsigned>(tiles), kThreads>>>(p);
  finish("computing the FP64 product");
}

}  // namespace harness::gemm
