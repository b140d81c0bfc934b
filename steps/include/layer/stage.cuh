// SPDX-License-Identifier: MIT
/// @file
/// ../stage.cuh's stage, with the layouts of step 23, the batches of step 24 and the two halves of
/// B of step 25.
#pragma once

#include <cuda_runtime.h>

#include "../descriptor.cuh"
#include "../matmul.cuh"
#include "../matrix.cuh"
#include "../ptx/mbarrier.cuh"
#include "../ptx/tma.cuh"
#include "../ptx/tma_batch.cuh"
#include "../ptx/wgmma_layouts.cuh"
#include "../tensor_map.cuh"
#include "maps.cuh"

namespace gemm_steps {

/// A tile of A and one of B, 64 deep, for kBlockM x kBlockN elements of C.
///
/// A panel holds 64 rows of A, or 64 columns of B, in the order in which they are stored. If that
/// is K-major, the panels follow each other as one tall box.
template <typename T, int kBlockM, int kBlockN>
struct LayerStage {
  static constexpr int kPanels = ceil_div(kBlockN, kPanelCols);  ///< The last may be partly used.

  Panel<T, kPanelCols> a[kBlockM / kPanelCols];  ///< A's tile.
  Panel<T, kPanelCols> b[kPanels];               ///< B's tile.

  /// One thread starts the copies for the tile of C at `at`, from k0 on. If two blocks are
  /// `stacked`, each sends every other box of B to both.
  __device__ void start_loads(const MatmulMaps& maps, const Matmul<T>& args, BoxCorner at, int k0,
                              int stacked, Mbarrier& full) {
    const int in_a = args.stride_a == 0 ? 0 : at.matrix;
    const int in_b = args.stride_b == 0 ? 0 : at.matrix;
    // TMA is slow to make up zeros, so a K-major A's last rows get a short box.
    const int rows = args.transpose_a ? kBlockM : min(max(args.m - at.row, 0), kBlockM);
    const int cols = args.transpose_b ? kBlockN : kPanels * kPanelCols;
    mbarrier_arrive_expect(full, (rows + cols) * sizeof(a[0].values[0]));
    if (args.transpose_a) {
#pragma unroll
      for (int i = 0; i < kBlockM / kPanelCols; ++i) {
        tma_load_box(&a[i], maps.a, {in_a, k0, at.row + i * kPanelCols}, full);
      }
    } else if (rows > 0) {
      tma_load_box(a, rows == kBlockM ? maps.a : maps.a_rest, {in_a, at.row, k0}, full);
    }

    const int boxes = args.transpose_b ? 2 : kPanels;
    const int box_cols = args.transpose_b ? kBlockN / 2 : kPanelCols;
#pragma unroll 1
    for (int j = stacked == 1 ? 0 : blockIdx.x % 2; j < boxes; j += stacked) {
      const bool up = args.gated && 2 * j >= boxes;
      const int col = at.col + j * box_cols - (up ? kBlockN / 2 : 0);
      tma_load_box(reinterpret_cast<T*>(b) + j * box_cols * kPanelCols, up ? maps.up : maps.b,
                   args.transpose_b ? BoxCorner{in_b, col, k0} : BoxCorner{in_b, k0, col}, full,
                   stacked);
    }
  }

  /// A warpgroup starts to multiply kPieces panels of A's tile, from `first` on, by B's tile.
  template <bool kAKMajor, bool kBKMajor, int kPieces>
  __device__ void start_multiply(float (&acc)[kPieces][kBlockN / 8][4], int first) const {
    wgmma_fence();
#pragma unroll
    for (int k = 0; k < kPanelCols; k += 16) {
#pragma unroll
      for (int i = 0; i < kPieces; ++i) {
        const int row = (first + i) * kPanelCols;
        wgmma_add<T, kAKMajor, kBKMajor>(
            acc[i], kAKMajor ? describe(a[0], row, k) : describe(a[0], row + k, 0),
            kBKMajor ? describe(b[0], 0, k) : describe(b[0], k, 0));
      }
    }
    wgmma_commit();
  }

  /// A short box leaves part of A's tile as it was, and wgmma reads it for the rows below C. So if
  /// any box will be short, the block's kThreads threads first call this, and synchronize.
  template <int kThreads>
  __device__ void clear_a() {
    for (int i = threadIdx.x; i < sizeof(a) / 16; i += kThreads)
      reinterpret_cast<uint4*>(a)[i] = {};
  }
};

}  // namespace gemm_steps
