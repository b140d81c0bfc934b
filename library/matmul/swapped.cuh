// SPDX-License-Identifier: MIT
/// @file
/// wgmma takes rows 64 at a time, but columns 8 at a time. So 130 rows cost as much as 192, where
/// 130 columns fit a narrower tile. A swapped kernel turns C's rows into columns: it computes C^T =
/// B^T * A^T, and transposes the result as it stores it.
///
/// Below, A and B are those of the swapped call: A holds the weights, and B the tokens. The tokens
/// must be K-major, and the layer must not be gated.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "include/hopper/fused_epilogue.cuh"
#include "include/hopper/layouts.cuh"
#include "include/hopper/matmul_maps.cuh"
#include "include/hopper/store.cuh"
#include "include/matmul.cuh"
#include "include/matmul/batch.cuh"
#include "include/matrix.cuh"
#include "include/ptx/mma.cuh"
#include "include/ptx/tma_batch.cuh"

namespace gemm_steps::tuned {

/// Describes a swapped call's operands. B's tile is one box, and `rest` is its short box.
template <typename T>
cudaError_t make_swapped_maps(MatmulMaps& maps, const Matmul<T>& args, const Operands<T>& operands,
                              int block_m, int block_n) {
  maps = {};
  const int a_rows = args.transpose_a ? kPanelCols : block_m;
  RETURN_IF_ERROR(make_batch_map(maps.a, operands.a, args.batch, a_rows));
  RETURN_IF_ERROR(make_batch_map(maps.b, operands.b, args.batch, block_n));
  return make_batch_map(maps.rest, operands.b, args.batch, args.n % block_n);
}

/// A Stage whose tile of B is not rounded up to whole panels.
template <typename T, int kBlockM, int kBlockN>
struct SwappedStage {
  Panel<T, 64> a[kBlockM / 64];  ///< The weights.
  Panel<T, kBlockN> b[1];        ///< The tokens.
};

/// As for a Stage.
template <typename T, int kBlockM, int kBlockN>
__device__ auto& tokens_of(SwappedStage<T, kBlockM, kBlockN>& stage) {
  return stage.b;
}

/// As for a Stage, but the short box is B's, and nothing is multicast.
template <typename L, int, typename T, int kBlockM, int kBlockN>
__device__ void start_loads(SwappedStage<T, kBlockM, kBlockN>& stage, const MatmulMaps& maps,
                            const Matmul<T>& args, BoxCorner at, int k0, Mbarrier& full) {
  const int cols = min(args.n - at.col, kBlockN);
  mbarrier_arrive_expect(full, (kBlockM + cols) * sizeof(stage.a[0].values[0]));
  const auto load = [&](void* to, auto& map, BoxCorner box) { tma_load_box(to, map, box, full); };
  for_each_box_of_a<L>(stage.a, kBlockM, maps, args, at, k0, load);
  load(stage.b, cols < kBlockN ? maps.rest : maps.b,
       {args.stride_b == 0 ? 0 : at.matrix, at.col, k0});
}

/// As for a Stage, but the weights are A.
template <typename L, typename T, int kBlockM, int kBlockN>
__device__ void prefetch_weights(SwappedStage<T, kBlockM, kBlockN>& stage, const MatmulMaps& maps,
                                 const Matmul<T>& args, BoxCorner at, int k0) {
  for_each_box_of_a<L>(stage.a, kBlockM, maps, args, at, k0,
                       [](void*, auto& map, BoxCorner box) { tma_prefetch_box(map, box); });
}

/// The part of C that mirrors C^T from `at` on, cut off after `width` rows.
template <typename Out, typename T>
__device__ Matrix<Out> mirrored_output(const Matmul<T>& args, BoxCorner at, int width) {
  Matrix<Out> c = output_of<Out>(args)[at.matrix];
  c = Matrix<Out>{c.data, c.cols, c.rows, c.ld}.window(at.col, at.row);
  c.rows = min(c.rows, width);
  return c;
}

/// c = sums^T + beta * c, one element at a time.
template <typename Out>
__device__ void store_elements(const PanelSums& sums, float beta, Matrix<Out> c) {
  const int lane = threadIdx.x % 32;
  const Matrix<Out> mine = c.window(lane % 4 * 2, lane / 4);
#pragma unroll
  for (int v = 0; v < 32; ++v) {
    const int row = v / 4 * 8 + v % 2;
    const int col = v % 4 / 2 * 8;
    if (!mine.contains(row, col)) continue;
    Out& to = mine.at(row, col);
    const float old = beta == 0 ? 0 : beta * static_cast<float>(to);  // C may hold NaN
    to = static_cast<Out>(sums[v / 4][v % 4] + old);
  }
}

/// C = sums^T + beta * C, for the first `width` columns of the sums. If it can, the warp transposes
/// them in `panel`, and stores 16 bytes at a time.
template <typename T>
__device__ void store_transposed(const PanelSums& sums, const Matmul<T>& args, BoxCorner at,
                                 int width, Panel<T, 16>& panel) {
  if (args.fp32_output) {
    return store_elements(sums, args.beta, mirrored_output<float>(args, at, width));
  }
  const Matrix<T> c = mirrored_output<T>(args, at, width);
  if (args.beta != 0 || !c.aligned()) return store_elements(sums, args.beta, c);

  const int lane = threadIdx.x % 32;
  auto& halves = reinterpret_cast<uint4(&)[2][kPanelCols]>(panel);  // of 64 rows of 16 elements
  __syncwarp();  // every lane has read what the panel last held
#pragma unroll
  for (int col = 0; col < kPanelCols; col += 16) {
    uint32_t pairs[4];
    round_square<T>(pairs, sums, col);
    stmatrix_x4_trans(&halves[lane / 8 % 2][col + lane / 16 * 8 + lane % 8], pairs);
  }
  __syncwarp();  // the panel is complete
#pragma unroll
  for (int first = 0; first < kPanelCols; first += 16) {
    const int row = first + lane / 2;
    const int col = lane % 2 * 8;
    if (c.contains(row, col)) reinterpret_cast<uint4&>(c.at(row, col)) = halves[lane % 2][row];
  }
}

/// What FusedEpilogue does, for 16 rows of C^T.
template <typename T, int kBlockN>
class SwappedEpilogue {
 public:
  using Accumulators = float[1][kBlockN / 8][4];  ///< A consumer has one piece of 64 rows.

  /// A warp keeps one of these for all its tiles.
  __device__ SwappedEpilogue(const Matmul<T>& args, const MatmulMaps&, StoreBuffers<T>& buffers)
      : args_(args), buffers_(buffers) {}

  /// Takes the corner of the warp's rows, and starts to load the bias of this lane's two.
  __device__ void prepare(BoxCorner at) {
    at_ = at;
    const auto* bias = reinterpret_cast<const uint16_t*>(args_.bias);
    const int lane = threadIdx.x % 32;
    const int row = at.row + lane / 4;
    const auto read = [&](int i) -> uint32_t { return bias[min(i, args_.m - 1)]; };
    bias_ = bias == nullptr ? 0 : read(row) | read(row + 8) << 16;
  }

  /// C^T = activation(alpha * acc + bias) + beta * C^T.
  __device__ void finish(Accumulators& acc) {
    constexpr int kPanels = ceil_div(kBlockN, kPanelCols);
    auto& sums = reinterpret_cast<PanelSums&>(acc);  // the first panel lends its registers
#pragma unroll 1
    for (int j = 0; j < kPanels; ++j) {
      const BoxCorner at{at_.matrix, at_.row, at_.col + kPanelCols * j};
      if (at.row >= args_.m || at.col >= args_.n) break;
      with_constant<0, kPanels>(j, [&](auto panel) { copy_panel<panel.value>(sums, acc[0]); });
      const float2 bias = unpack<T>(bias_);
#pragma unroll
      for (int v = 0; v < 32; ++v) {
        sums[v / 4][v % 4] = args_.alpha * sums[v / 4][v % 4] + (v % 4 < 2 ? bias.x : bias.y);
      }
      activate(sums, args_.activation);
      const bool whole = kBlockN % kPanelCols == 0 || j + 1 < kPanels;
      store_transposed(sums, args_, at, whole ? kPanelCols : kBlockN % kPanelCols,
                       buffers_.panels[0]);
    }
  }

 private:
  const Matmul<T>& args_;
  StoreBuffers<T>& buffers_;
  BoxCorner at_{};
  uint32_t bias_ = 0;
};

}  // namespace gemm_steps::tuned
