// SPDX-License-Identifier: MIT
/// @file
/// The epilogue that step 17 spells out: a warp lays out its rows of a 16-bit C in shared memory,
/// and TMA writes them while the warp goes on to its next tile.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdint>

#include "../fragments.cuh"
#include "../matrix.cuh"
#include "../ptx/mma.cuh"
#include "../ptx/tma.cuh"
#include "../tensor_map.cuh"

namespace gemm_steps {

using PanelSums = float[kPanelCols / 8][4];  ///< A lane's share of 16 rows and 64 columns.

/// Rounds the 16 columns from `col` on, as the four 8x8 matrices that stmatrix takes.
template <typename T, int kFragments>
__device__ void round_square(uint32_t (&pairs)[4], const float (&sums)[kFragments][4], int col) {
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const float* pair = &sums[col / 8 + i / 2][i % 2 * 2];
    pairs[i] = pack<T>(pair[0], pair[1]);
  }
}

/// Describes C for StoreBuffers. A C that TMA cannot write gets a blank map.
template <typename T>
cudaError_t make_store_map(CUtensorMap& map, Matrix<T> c) {
  map = {};
  return c.aligned() ? make_tensor_map(map, c, 16) : cudaSuccess;
}

/// One warp's part of shared memory, in which it lays out pieces of C.
template <typename T>
struct StoreBuffers {
  Panel<T, 16> panels[2];  ///< The warp fills one while TMA reads the other.

  /// Rounds the 64 columns of `sums` from `first` on into one of the panels. The warp's newest
  /// kPending stores must be from the other one.
  template <int kPending = 1, int kFragments>
  __device__ void lay_out(int panel, const float (&sums)[kFragments][4], int first = 0) {
    const int lane = threadIdx.x % 32;
    if (lane == 0) tma_store_wait<kPending>();  // TMA has read what this panel last held
    __syncwarp();                               // and now every lane knows it
#pragma unroll
    for (int col = 0; col < kPanelCols; col += 16) {
      uint32_t pairs[4];
      round_square<T>(pairs, sums, first + col);
      stmatrix_x4(&panels[panel].at(lane % 16, col + lane / 16 * 8), pairs);
    }
    tma_fence();
    __syncwarp();  // the panel is complete
  }

  /// C = acc, for a warp's row of 16x8 fragments that starts at (row, col). It goes one panel at a
  /// time, and does not wait for the last ones.
  template <int kFragments>
  __device__ void write(const float (&acc)[kFragments][4], Matrix<T> c, const CUtensorMap& c_map,
                        int row, int col) {
    constexpr int kPanels = 8 * kFragments / kPanelCols;
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int j = 0; j < kPanels; ++j) {
      Panel<T, 16>& panel = panels[j % 2];
      // After an odd number of panels, the next tile's first takes the place of the newest.
      lay_out<kPanels % 2 == 0 ? 1 : 0>(j % 2, acc, j * kPanelCols);
      if (!c.aligned()) {
        store_panel(c, row, col + j * kPanelCols, panel);
      } else if (lane == 0) {
        tma_store_box(c_map, row, col + j * kPanelCols, &panel);
      }
    }
    // Fragments that make no whole panel go straight to C: a box would reach into the next tile.
    constexpr int kRest = kFragments % (kPanelCols / 8);
    if constexpr (kRest > 0) {
      float rest[kRest][4];
#pragma unroll
      for (int i = 0; i < 4 * kRest; ++i) {
        rest[i / 4][i % 4] = acc[kFragments - kRest + i / 4][i % 4];
      }
      store_fragments(rest, 1.0f, 0.0f, c, row, col + kPanels * kPanelCols);
    }
  }

  /// As write(), but C = alpha * acc + beta * C.
  template <int kFragments>
  __device__ void store(float (&acc)[kFragments][4], float alpha, float beta, Matrix<T> c,
                        const CUtensorMap& c_map, int row, int col) {
    if (holds_whole_pairs(c, row, col, 16, 8 * kFragments)) {
      scale_fragments<true>(acc, alpha, beta, c, row, col);
    } else {
      scale_fragments<false>(acc, alpha, beta, c, row, col);
    }
    write(acc, c, c_map, row, col);
  }

  /// The warp calls this before it ends: shared memory must outlive the copies that read it.
  __device__ void drain() const { tma_store_wait<0>(); }
};

}  // namespace gemm_steps
