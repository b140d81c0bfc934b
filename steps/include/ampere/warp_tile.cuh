// SPDX-License-Identifier: MIT
/// @file
/// What step 22 spells out around its mainloop: the choice of a tile and its constants, a warp's
/// outer product of fragments, and the way of a 16-bit C through shared memory.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "../fragments.cuh"
#include "../matmul.cuh"
#include "../matrix.cuh"
#include "../ptx/mma.cuh"
#include "../tiles/patch.cuh"
#include "slices.cuh"
#include "swizzled.cuh"

namespace gemm_steps {

/// One way to cut up a product among blocks and warps.
struct WarpTiling {
  int block_m;  ///< A block computes this many rows of C,
  int block_n;  ///< and this many columns,
  int block_k;  ///< and moves along K by this much at a time.
  int warp_m;   ///< A warp computes this many rows,
  int warp_n;   ///< and this many columns.
  int slices;   ///< Warps that compute the same elements, each from a part of K.
  int stages;   ///< Pairs of tiles in shared memory.
  int bursts;   ///< In which a stage's copies are started, between the products.
  int speed;    ///< Fitted: of a busy SM in the mainloop, in percent of the best tile's.
  int ends;     ///< Fitted: the time before and after the mainloop, as so many more values of K.
};

/// Step 21's rule, for a batch and for any K: the tiling with which the busiest SM finishes first.
template <typename T, size_t kCount>
int choose_tiling(const WarpTiling (&tilings)[kCount], const Matmul<T>& args, int sm_count) {
  const auto time = [&](const WarpTiling& tile) {
    const double count = 1.0 * args.batch * ceil_div(args.m, tile.block_m) *
                         ceil_div(args.n, tile.block_n >> args.gated);
    const int depth = ceil_div(args.k, tile.block_k) * tile.block_k + tile.ends;
    return std::ceil(count / sm_count) * tile.block_m * tile.block_n * depth / tile.speed;
  };
  const auto is_faster = [&](const WarpTiling& a, const WarpTiling& b) {
    return time(a) < time(b);
  };
  return static_cast<int>(std::min_element(tilings, tilings + kCount, is_faster) - tilings);
}

/// The constants that follow from entry kIndex of a list of tilings.
template <typename Element, const auto& kList, int kIndex>
struct WarpConfig {
  /// @cond
  using T = Element;
  static constexpr int kBlockM = kList[kIndex].block_m;
  static constexpr int kBlockN = kList[kIndex].block_n;
  static constexpr int kBlockK = kList[kIndex].block_k;
  static constexpr int kWarpM = kList[kIndex].warp_m;
  static constexpr int kWarpN = kList[kIndex].warp_n;
  static constexpr int kSlices = kList[kIndex].slices;
  static constexpr int kStages = kList[kIndex].stages;
  static constexpr int kBursts = kList[kIndex].bursts;
  static constexpr int kWarpsAcross = kBlockN / kWarpN;
  static constexpr int kSliceThreads = kBlockM / kWarpM * kWarpsAcross * 32;
  static constexpr int kThreads = kSlices * kSliceThreads;
  static constexpr int kSteps = kBlockK / (16 * kSlices);  // of 16 along K, for a warp in a stage
  /// @endcond

  /// The bursts in a layout. A burst takes as long as it has lines of cache to fetch, whole or
  /// not, so a stage with more than 256 of them gets more bursts than the list gives it.
  __host__ __device__ static constexpr int bursts(bool transpose_a, bool transpose_b) {
    const auto lines = [](int rows, int cols) { return rows * ((cols + 63) / 64); };
    const int of_a = transpose_a ? lines(kBlockK, kBlockM) : lines(kBlockM, kBlockK);
    const int of_b = transpose_b ? lines(kBlockN, kBlockK) : lines(kBlockK, kBlockN);
    return kBursts + (of_a + of_b > 256 * kBursts && kBursts < kSteps);
  }

  static_assert(kThreads <= 1024, "a block has at most 1024 threads");
  static_assert(kBlockM % kWarpM == 0 && kBlockN % kWarpN == 0,
                "warp tiles must fill the block's tile");
  static_assert(kWarpM % 16 == 0 && kWarpN % 16 == 0 && kBlockK % (16 * kSlices) == 0,
                "tensor cores work on pieces of 16 x 16");
  static_assert(kBursts <= kSteps, "at most one burst follows each step");
  static_assert(kStages >= 2, "one stage is multiplied while another loads");

  /// A warp's sums. Each lane holds 4 values of a 16 x 8 fragment.
  using Accumulators = float[kWarpM / 16][kWarpN / 8][4];

  /// What a warp needs from A and from B for 16 values of k. Each register holds two elements.
  struct Fragments {
    uint32_t a[kWarpM / 16][4];  ///< 16 rows each.
    uint32_t b[kWarpN / 16][4];  ///< 16 columns each.
  };

  /// What takes the place of the stages once the mainloop is over.
  struct Output {
    Swizzled<T, kBlockM, kBlockN> c;                                     ///< The rounded tile.
    Handover<kSlices, kSliceThreads, kWarpM / 16, kWarpN / 8> handover;  ///< The slices' sums.
  };

  /// The shared memory that a block needs.
  static constexpr int kBytes =
      std::max(sizeof(Output), sizeof(T) * kStages * (kBlockM + kBlockN) * kBlockK);
  static_assert(kBytes <= 99 * 1024, "RTX cards give a block 99 KiB at most");

  /// Which part of K this warp takes.
  __device__ static int slice() { return threadIdx.x / kSliceThreads % kSlices; }
  /// This warp's first row within the block's tile.
  __device__ static int warp_row() {
    return threadIdx.x % kSliceThreads / 32 / kWarpsAcross * kWarpM;
  }
  /// Its first column.
  __device__ static int warp_col() { return threadIdx.x / 32 % kWarpsAcross * kWarpN; }
};

/// An outer product of fragments. Odd rows run backwards, so that every mma shares an operand with
/// the one before it.
template <typename C>
__device__ void multiply_fragments(typename C::Accumulators& acc,
                                   const typename C::Fragments& frags) {
#pragma unroll
  for (int i = 0; i < C::kWarpM / 16; ++i) {
#pragma unroll
    for (int step = 0; step < C::kWarpN / 8; ++step) {
      const int j = i % 2 == 0 ? step : C::kWarpN / 8 - 1 - step;
      const uint32_t* b = &frags.b[j / 2][j % 2 * 2];
      mma_16x8x16<typename C::T>(acc[i][j], frags.a[i], b[0], b[1]);
    }
  }
}

/// Rounds a warp's row of fragments, and puts it at (row, col) of the tile of C.
template <typename T, int kRows, int kCols, int kFragments>
__device__ void lay_out(Swizzled<T, kRows, kCols>& staged, const float (&acc)[kFragments][4],
                        int row, int col) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int j = 0; j < 2 * kFragments; ++j) {
    const float* pair = &acc[j / 2][j % 2 * 2];
    T& to = staged.at(lane / 4, col + lane % 4 * 2, row + j % 2 * 8, j / 2 * 8);
    reinterpret_cast<uint32_t&>(to) = pack<T>(pair[0], pair[1]);
  }
}

/// The block's threads write the tile to the corner of `c`, in whole cache lines.
/// With kStopsEarly, the loop for an unaligned C ends at its last row. That costs a register.
template <int kThreads, bool kStopsEarly = false, typename T, int kRows, int kCols>
__device__ void store_tile(Matrix<T> c, Swizzled<T, kRows, kCols>& staged) {
  if (!c.aligned()) {
    for (int i = threadIdx.x; i < (kStopsEarly ? min(c.rows, kRows) : kRows) * kCols;
         i += kThreads) {
      const int row = i / kCols;
      const int col = i % kCols;
      if (c.contains(row, col)) c.at(row, col) = staged.at(row, col);
    }
    return;
  }
  constexpr int kVectors = kRows * kCols / 8;  // a small tile has fewer of them than threads
  if (kVectors < kThreads && threadIdx.x >= kVectors) return;
  using P = LinePatch<(kVectors < kThreads ? kVectors : kThreads), kRows, kCols>;
  const Matrix<T> to = c.window(P::thread_row(), P::thread_col());
#pragma unroll
  for (int i = 0; i < P::kMoves; ++i) {
    const T& from = staged.at(P::thread_row(), P::thread_col(), P::row(i), P::col(i));
    const uint4 vector = reinterpret_cast<const uint4&>(from);
    auto* target = reinterpret_cast<uint4*>(&to.at(P::row(i), 0) + P::col(i));
    if (to.contains(P::row(i), P::col(i))) *target = vector;
  }
}

/// Step 22's whole epilogue: the block writes alpha * acc + beta * C to the corner of `c`.
template <typename C>
__device__ void store_results(typename C::Output& out, typename C::Accumulators& acc, float alpha,
                              float beta, Matrix<typename C::T> c) {
  out.handover.add_up(acc, C::slice());
  if (C::slice() == 0) {
#pragma unroll
    for (int i = 0; i < C::kWarpM / 16; ++i) {
      scale_fragments<false>(acc[i], alpha, beta, c, C::warp_row() + 16 * i, C::warp_col());
      lay_out(out.c, acc[i], C::warp_row() + 16 * i, C::warp_col());
    }
  }
  __syncthreads();  // the tile of C is complete
  store_tile<C::kThreads>(c, out.c);
}

}  // namespace gemm_steps
