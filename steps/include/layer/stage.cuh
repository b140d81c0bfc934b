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

/// The fragments of all of a warp's pieces, as the one list that wgmma_wait takes.
template <int kPieces, int kFragments>
__device__ auto& flat(float (&acc)[kPieces][kFragments][4]) {
  return reinterpret_cast<float (&)[kPieces * kFragments][4]>(acc);
}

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
    const int cols = args.transpose_b ? kBlockN : kPanels * kPanelCols;
    mbarrier_arrive_expect(full, (rows_of_a(args, at) + cols) * sizeof(a[0].values[0]));
    boxes_of_a(maps, args, at, k0, [&](int, void* to, const CUtensorMap& map, BoxCorner box) {
      tma_load_box(to, map, box, full);
    });
    boxes_of_b(maps, args, at, k0, [&](int j, void* to, const CUtensorMap& map, BoxCorner box) {
      if (stacked == 1 || j % 2 == blockIdx.x % 2) tma_load_box(to, map, box, full, stacked);
    });
  }

  /// One thread asks L2 for the weights that start_loads will want. They are B, or A if kSwapped.
  template <bool kSwapped>
  __device__ void prefetch_weights(const MatmulMaps& maps, const Matmul<T>& args, BoxCorner at,
                                   int k0) {
    const auto prefetch = [](int, void*, const CUtensorMap& map, BoxCorner box) {
      tma_prefetch_box(map, box);
    };
    if constexpr (kSwapped) boxes_of_a(maps, args, at, k0, prefetch);
    if constexpr (!kSwapped) boxes_of_b(maps, args, at, k0, prefetch);
  }

  /// A warpgroup starts to multiply kPieces panels of A's tile, from `first` on, by B's tile.
  template <bool kAKMajor, bool kBKMajor, int kPieces>
  __device__ void start_multiply(float (&acc)[kPieces][kBlockN / 8][4], int first) const {
    wgmma_fence();
#pragma unroll
    for (int k = 0; k < kPanelCols; k += 16) {
#pragma unroll
      for (int i = 0; i < kPieces; ++i) {
        const int row = i * kPanelCols;
        wgmma_add<T, kAKMajor, kBKMajor>(
            acc[i], kAKMajor ? describe(a[first], row, k) : describe(a[first], row + k, 0),
            kBKMajor ? describe(b[0], 0, k) : describe(b[0], k, 0));
      }
    }
    wgmma_commit();
  }

  /// A short box leaves part of A's tile as it was, and wgmma reads it for the rows below C. So if
  /// any box will be short, the block's first kThreads threads call this, and all synchronize.
  template <int kThreads>
  __device__ void clear_a() {
    for (int i = threadIdx.x; i < sizeof(a) / 16; i += kThreads)
      reinterpret_cast<uint4*>(a)[i] = {};
  }

 private:
  // TMA is slow to make up zeros, so a K-major A's last rows get a short box.
  __device__ static int rows_of_a(const Matmul<T>& args, BoxCorner at) {
    return args.transpose_a ? kBlockM : min(max(args.m - at.row, 0), kBlockM);
  }

  // Calls action(number, place in this stage, map, corner) for each box of A's tile.
  template <typename Action>
  __device__ void boxes_of_a(const MatmulMaps& maps, const Matmul<T>& args, BoxCorner at, int k0,
                             Action action) {
    const int matrix = args.stride_a == 0 ? 0 : at.matrix;
    const int rows = rows_of_a(args, at);
    if (args.transpose_a) {
#pragma unroll
      for (int i = 0; i < kBlockM / kPanelCols; ++i) {
        action(i, &a[i], maps.a, {matrix, k0, at.row + i * kPanelCols});
      }
    } else if (rows > 0) {
      action(0, a, rows == kBlockM ? maps.a : maps.a_rest, {matrix, at.row, k0});
    }
  }

  // The same for B's tile. If the layer is gated, the right half of it is the up projection.
  template <typename Action>
  __device__ void boxes_of_b(const MatmulMaps& maps, const Matmul<T>& args, BoxCorner at, int k0,
                             Action action) {
    const int matrix = args.stride_b == 0 ? 0 : at.matrix;
    const CUtensorMap& right = args.gated ? maps.up : maps.b;
    const int middle = at.col + (args.gated ? 0 : kBlockN / 2);
    if (args.transpose_b) {
      action(0, b, maps.b, {matrix, at.col, k0});
      action(1, reinterpret_cast<T*>(b) + kBlockN / 2 * kPanelCols, right, {matrix, middle, k0});
      return;
    }
#pragma unroll
    for (int j = 0; j < kPanels; ++j) {
      const int col = j * kPanelCols;
      if (col < kBlockN / 2) action(j, &b[j], maps.b, {matrix, k0, at.col + col});
      if (col >= kBlockN / 2) action(j, &b[j], right, {matrix, k0, middle + col - kBlockN / 2});
    }
  }
};

}  // namespace gemm_steps
