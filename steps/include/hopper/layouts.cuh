// SPDX-License-Identifier: MIT
/// @file
/// How stage.cuh's Stage is filled and multiplied for a Matmul: with the layouts of step 23, the
/// batches of step 24, and the two halves of B of step 25.
///
/// A panel holds 64 rows of A, or 64 columns of B, in the order in which they are stored. If that
/// is K-major, the panels follow each other as one tall box.
#pragma once

#include <cuda_runtime.h>

#include "../descriptor.cuh"
#include "../matmul.cuh"
#include "../ptx/mbarrier.cuh"
#include "../ptx/tma_batch.cuh"
#include "../ptx/wgmma_layouts.cuh"
#include "../tensor_map.cuh"
#include "matmul_maps.cuh"
#include "stage.cuh"

namespace gemm_steps {

/// The order in which each operand is stored, as a type.
template <bool kA, bool kB>
struct Layout {
  static constexpr bool kAKMajor = kA;  ///< Whether A's rows run along K.
  static constexpr bool kBKMajor = kB;  ///< The same for B.
};

/// Calls `action` with the call's Layout, so that a loop in it need not test the layout.
template <typename T, typename Action>
__device__ void with_layout(const Matmul<T>& args, Action action) {
  if (!args.transpose_a && !args.transpose_b) return action(Layout<true, false>{});
  if (!args.transpose_b) return action(Layout<false, false>{});
  if (!args.transpose_a) return action(Layout<true, true>{});
  action(Layout<false, true>{});
}

/// Calls action(destination, map, corner) for each box of A's tile, for the tile of C at `at`. Only
/// its first `rows` rows are wanted.
template <typename L, typename T, int kPanels, typename Action>
__device__ void for_each_box_of_a(Panel<T, 64> (&tile)[kPanels], int rows, const MatmulMaps& maps,
                                  const Matmul<T>& args, BoxCorner at, int k0, Action action) {
  const int matrix = args.stride_a == 0 ? 0 : at.matrix;
  if constexpr (L::kAKMajor) {
    if (rows > 0) action(tile, rows == 64 * kPanels ? maps.a : maps.rest, {matrix, at.row, k0});
  } else {
#pragma unroll
    for (int i = 0; i < kPanels; ++i) {
      if (i * kPanelCols < rows) action(&tile[i], maps.a, {matrix, k0, at.row + i * kPanelCols});
    }
  }
}

/// The same for B's tile. If kMulticast is 2, each of the two blocks takes every other box. If the
/// layer is gated, the right half of the tile is the up projection.
template <typename L, int kMulticast, typename T, int kBlockM, int kBlockN, typename Action>
__device__ void for_each_box_of_b(Stage<T, kBlockM, kBlockN>& stage, const MatmulMaps& maps,
                                  const Matmul<T>& args, BoxCorner at, int k0, Action action) {
  constexpr int kWidth = L::kBKMajor ? kBlockN / 2 : kPanelCols;  // of a box, in columns of B
  const int matrix = args.stride_b == 0 ? 0 : at.matrix;
#pragma unroll
  for (int first = 0; first < kBlockN; first += kMulticast * kWidth) {
    const int offset = first + blockIdx.x % kMulticast * kWidth;
    if (offset >= kBlockN) break;
    const bool up = args.gated && offset >= kBlockN / 2;
    const int col = at.col + offset - (up ? kBlockN / 2 : 0);
    action(reinterpret_cast<T*>(stage.b) + offset * kPanelCols, up ? maps.up : maps.b,
           L::kBKMajor ? BoxCorner{matrix, col, k0} : BoxCorner{matrix, k0, col});
  }
}

/// One thread starts the copies for the tile of C at `at`, from k0 on.
///
/// The layout and kMulticast are constants, since a lone warp waits some 30 clocks at each branch.
/// A dozen branches would take longer than a small tile's products.
template <typename L, int kMulticast, typename T, int kBlockM, int kBlockN>
__device__ void start_loads(Stage<T, kBlockM, kBlockN>& stage, const MatmulMaps& maps,
                            const Matmul<T>& args, BoxCorner at, int k0, Mbarrier& full) {
  const int inside = min(max(args.m - at.row, 0), kBlockM);
  const int rows = L::kAKMajor ? inside : ceil_div(inside, kPanelCols) * kPanelCols;
  const int cols = L::kBKMajor ? kBlockN : ceil_div(kBlockN, kPanelCols) * kPanelCols;
  mbarrier_arrive_expect(full, (rows + cols) * sizeof(stage.a[0].values[0]));
  for_each_box_of_a<L>(stage.a, rows, maps, args, at, k0, [&](void* to, auto& map, BoxCorner box) {
    tma_load_box(to, map, box, full);
  });
  for_each_box_of_b<L, kMulticast>(stage, maps, args, at, k0, [&](void* to, auto& map, auto box) {
    tma_load_box(to, map, box, full, kMulticast);
  });
}

/// A warpgroup starts to multiply kPieces panels of A's tile, from `first_panel` on, by B's tile.
template <typename L, typename T, typename Tiles, int kPieces, int kFragments>
__device__ void start_multiply(float (&acc)[kPieces][kFragments][4], const Tiles& stage,
                               int first_panel) {
  const auto& a = stage.a[first_panel];
  wgmma_fence();
#pragma unroll
  for (int k = 0; k < kStageK; k += 16) {
#pragma unroll
    for (int i = 0; i < kPieces; ++i) {
      const int row = i * kPanelCols;
      wgmma_add<T, L::kAKMajor, L::kBKMajor>(
          acc[i], L::kAKMajor ? describe(a, row, k) : describe(a, row + k, 0),
          L::kBKMajor ? describe(stage.b[0], 0, k) : describe(stage.b[0], k, 0));
    }
  }
  wgmma_commit();
}

/// The fragments of all of a warp's pieces, as the one list that wgmma_wait takes.
template <int kPieces, int kFragments>
__device__ auto& flat(float (&acc)[kPieces][kFragments][4]) {
  return reinterpret_cast<float (&)[kPieces * kFragments][4]>(acc);
}

}  // namespace gemm_steps
