// SPDX-License-Identifier: MIT
/// @file
/// Attention's tiles in shared memory: step 15's ring for each input, and step 17's way out.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>

#include "../attention.cuh"
#include "../hopper/ring.cuh"
#include "../ptx/mma.cuh"
#include "../ptx/tma.cuh"
#include "../ptx/tma_heads.cuh"
#include "../tensor_map.cuh"
#include "heads.cuh"
#include "jobs.cuh"
#include "maps.cuh"
#include "softmax.cuh"

namespace gemm_steps {

/// Has a producer warp fill the next stage of a ring.
template <typename Tile, int kStages>
__device__ void fill_stage(Tile (&tiles)[kStages], Ring<kStages>& ring,
                           typename Ring<kStages>::PipelineState& state, const HeadsMap& from,
                           HeadCorner at) {
  ring.wait_until_empty(state);
  from.start_load(tiles[state.stage], at, ring.full[state.stage]);
  state.advance();
}

/// Loads 16 rows of a tile, from `row` on, as A operands. With `negate`, it flips their signs.
template <typename T, int kRows, int kPanels>
__device__ void load_rows(uint32_t (&a)[4 * kPanels][4], Panel<T, kRows> (&tile)[kPanels], int row,
                          bool negate) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < 4 * kPanels; ++i) {
    ldmatrix_x4(a[i], &tile[i / 4].at(row + lane % 16, i % 4 * 16 + lane / 16 * 8));
#pragma unroll
    for (uint32_t& pair : a[i]) pair ^= negate ? 0x80008000 : 0;
  }
  tma_fence();
  __syncwarp();  // TMA may now overwrite the rows
}

/// One warp's part of shared memory, in which it lays out its 16 rows of the output.
template <typename T, int kDepth>
struct OutputRows {
  Panel<T, 16> panels[kDepth / kPanelCols];  ///< Side by side.

  /// Writes `out` times `inverse_sums` to a job's rows from `row` on, and does not wait for TMA.
  __device__ void store(float (&out)[kDepth / 8][4], RowFactors inverse_sums,
                        const Attention<T>& args, const AttentionMaps& maps, Job job, int row) {
    const int lane = threadIdx.x % 32;
    uint32_t pairs[kDepth / 16][4];
    inverse_sums.apply(out);
    round_to_operands<T>(pairs, out);
    if (lane == 0) tma_store_wait<0>();  // TMA has read the last job's rows
    __syncwarp();                        // and now every lane knows it
#pragma unroll
    for (int i = 0; i < kDepth / 16; ++i) {
      stmatrix_x4(&panels[i / 4].at(lane % 16, i % 4 * 16 + lane / 16 * 8), pairs[i]);
    }
    tma_fence();
    __syncwarp();  // the rows are complete
#pragma unroll 1
    for (int i = 0; i < kDepth / kPanelCols; ++i) {
      const HeadCorner at{job.sequence, job.head, job.query0 + row, i * kPanelCols};
      if (!maps.stores_out) {
        const Matrix<T> to = head_of(args.out, at.sequence, at.head, args.queries, kDepth);
        store_panel(to, at.row, at.col, panels[i]);
      } else if (lane == 0) {
        tma_store_head(maps.out.map, at, &panels[i]);
      }
    }
  }

  /// The warp calls this before it ends: shared memory must outlive the copies that read it.
  __device__ void drain() const { tma_store_wait<0>(); }
};

/// Sets all `rows` rows of the output to 0. A block takes a row at a time.
template <typename T>
static __global__ void clear_output_kernel(Attention<T> args, int64_t rows) {
  for (int64_t row = blockIdx.x; row < rows; row += gridDim.x) {
    const int64_t index = row / args.queries;
    const Matrix<T> head = head_of(args.out, static_cast<int>(index / args.heads),
                                   static_cast<int>(index % args.heads), args.queries, args.depth);
    head.at(static_cast<int>(row % args.queries), threadIdx.x) = T{};
  }
}

/// The result of a call with no keys, for which TMA has no map.
template <typename T>
static cudaError_t clear_output(const Attention<T>& args, cudaStream_t stream) {
  const int64_t rows = int64_t{args.batch} * args.heads * args.queries;
  const auto grid = static_cast<int>(std::min<int64_t>(rows, 65535));
  cudaGetLastError();  // forget any earlier call's error, so that only the launch's is returned
  clear_output_kernel<<<grid, args.depth, 0, stream>>>(args, rows);
  return cudaGetLastError();
}

}  // namespace gemm_steps
