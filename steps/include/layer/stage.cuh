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
  if (!args.transpose_a) return action(Layout<true, true>{});
  if (!args.transpose_b) return action(Layout<false, false>{});
  action(Layout<false, true>{});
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

  /// One thread starts the copies for the tile of C at `at`, from k0 on. If kStacked is 2, each of
  /// the two blocks sends every other box of B to both.
  ///
  /// The layout and kStacked are constants, since a lone warp waits some 30 clocks at each branch.
  /// A dozen branches would take longer than a small tile's products.
  template <typename L, int kStacked>
  __device__ void start_loads(const MatmulMaps& maps, const Matmul<T>& args, BoxCorner at, int k0,
                              Mbarrier& full) {
    const int cols = L::kBKMajor ? kBlockN : kPanels * kPanelCols;
    mbarrier_arrive_expect(full, (rows_of_a<L>(args, at) + cols) * sizeof(a[0].values[0]));
    boxes_of_a<L>(maps, args, at, k0, [&](void* to, const CUtensorMap& map, BoxCorner box) {
      tma_load_box(to, map, box, full);
    });
    boxes_of_b<L, kStacked>(maps, args, at, k0, [&](void* to, auto& map, BoxCorner box) {
      tma_load_box(to, map, box, full, kStacked);
    });
  }

  /// One thread asks L2 for the weights that start_loads will want. They are B, or A if kSwapped.
  template <typename L, bool kSwapped>
  __device__ void prefetch_weights(const MatmulMaps& maps, const Matmul<T>& args, BoxCorner at,
                                   int k0) {
    const auto prefetch = [](void*, auto& map, BoxCorner box) { tma_prefetch_box(map, box); };
    if constexpr (kSwapped) boxes_of_a<L>(maps, args, at, k0, prefetch);
    if constexpr (!kSwapped) boxes_of_b<L, 1>(maps, args, at, k0, prefetch);
  }

  /// A warpgroup starts to multiply kPieces panels of A's tile, from `first` on, by B's tile.
  template <typename L, int kPieces>
  __device__ void start_multiply(float (&acc)[kPieces][kBlockN / 8][4], int first) const {
    wgmma_fence();
#pragma unroll
    for (int k = 0; k < kPanelCols; k += 16) {
#pragma unroll
      for (int i = 0; i < kPieces; ++i) {
        const int row = i * kPanelCols;
        wgmma_add<T, L::kAKMajor, L::kBKMajor>(
            acc[i], L::kAKMajor ? describe(a[first], row, k) : describe(a[first], row + k, 0),
            L::kBKMajor ? describe(b[0], 0, k) : describe(b[0], k, 0));
      }
    }
    wgmma_commit();
  }

  /// A short box leaves part of A's tile as it was, and wgmma reads it for the rows below C. So if
  /// any box will be short, the block's first kThreads threads call this, and all synchronize.
  template <int kThreads>
  __device__ void clear_a() {
    static_assert(sizeof(a) / 16 % kThreads == 0, "all threads take the same share");
#pragma unroll
    for (int i = 0; i < sizeof(a) / 16; i += kThreads) {
      reinterpret_cast<uint4*>(a)[i + threadIdx.x] = {};
    }
  }

 private:
  // TMA is slow to make up zeros, so a K-major A's last rows get a short box.
  template <typename L>
  __device__ static int rows_of_a(const Matmul<T>& args, BoxCorner at) {
    return L::kAKMajor ? min(max(args.m - at.row, 0), kBlockM) : kBlockM;
  }

  // Calls action(place in this stage, map, corner) for each box of A's tile.
  template <typename L, typename Action>
  __device__ void boxes_of_a(const MatmulMaps& maps, const Matmul<T>& args, BoxCorner at, int k0,
                             Action action) {
    const int matrix = args.stride_a == 0 ? 0 : at.matrix;
    if constexpr (L::kAKMajor) {
      const int rows = rows_of_a<L>(args, at);
      if (rows > 0) action(a, rows == kBlockM ? maps.a : maps.a_rest, {matrix, at.row, k0});
    } else {
#pragma unroll
      for (int i = 0; i < kBlockM / kPanelCols; ++i) {
        action(&a[i], maps.a, {matrix, k0, at.row + i * kPanelCols});
      }
    }
  }

  // The same for this block's share of B's tile. If the layer is gated, the right half of that tile
  // is the up projection.
  template <typename L, int kStacked, typename Action>
  __device__ void boxes_of_b(const MatmulMaps& maps, const Matmul<T>& args, BoxCorner at, int k0,
                             Action action) {
    constexpr int kWidth = L::kBKMajor ? kBlockN / 2 : kPanelCols;  // of a box, in columns of B
    const int matrix = args.stride_b == 0 ? 0 : at.matrix;
#pragma unroll
    for (int first = 0; first < kBlockN; first += kStacked * kWidth) {
      const int offset = first + blockIdx.x % kStacked * kWidth;
      if (offset >= kBlockN) break;
      const bool up = args.gated && offset >= kBlockN / 2;
      const int col = at.col + offset - (up ? kBlockN / 2 : 0);
      action(reinterpret_cast<T*>(b) + offset * kPanelCols, up ? maps.up : maps.b,
             L::kBKMajor ? BoxCorner{matrix, col, k0} : BoxCorner{matrix, k0, col});
    }
  }
};

}  // namespace gemm_steps
