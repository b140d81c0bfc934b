// SPDX-License-Identifier: MIT
/// @file
/// How stage.cuh's Stage is filled and multiplied for one row-major A and B: the copies of steps 13
/// and 18, with step 19's short box for the last rows, and the wgmma of step 14.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include "../check.cuh"
#include "../descriptor.cuh"
#include "../matrix.cuh"
#include "../ptx/mbarrier.cuh"
#include "../ptx/tma.cuh"
#include "../ptx/wgmma.cuh"
#include "../tensor_map.cuh"
#include "../tiles/schedule.cuh"
#include "stage.cuh"

namespace gemm_steps {

/// The tensor maps of A and B. TMA is slow to make up the zeros for a box that hangs over the edge,
/// so A's last rows get a short box of their own.
struct OperandMaps {
  CUtensorMap a;       ///< For a whole tile of A.
  CUtensorMap a_rest;  ///< For the rows that are left below the last whole tile.
  CUtensorMap b;       ///< For one panel of B.
  int a_rows;          ///< The rows of A.
};

/// Describes A and B, whose rows must be 16-byte aligned, for stages of `block_m` rows.
template <typename T>
cudaError_t make_operand_maps(OperandMaps& maps, Matrix<const T> a, Matrix<const T> b,
                              int block_m) {
  maps = {{}, {}, {}, a.rows};
  RETURN_IF_ERROR(make_tensor_map(maps.a, a, block_m));
  if (a.rows % block_m > 0) RETURN_IF_ERROR(make_tensor_map(maps.a_rest, a, a.rows % block_m));
  return make_tensor_map(maps.b, b, kStageK);
}

/// One thread starts to copy A's tile and, if `multicast` is 2, only every other panel of B's. The
/// barrier still expects the whole of both, since the neighbour sends the rest.
template <typename T, int kBlockM, int kBlockN>
__device__ void start_loads(Stage<T, kBlockM, kBlockN>& stage, const OperandMaps& maps,
                            Corner corner, int k0, int multicast, Mbarrier& full) {
  const int rows = min(max(maps.a_rows - corner.row, 0), kBlockM);
  mbarrier_arrive_expect(full, rows * sizeof(stage.a[0].values[0]) + sizeof(stage.b));
  if (rows > 0) tma_load(stage.a, rows == kBlockM ? maps.a : maps.a_rest, corner.row, k0, full);
#pragma unroll
  for (int j = 0; j < Stage<T, kBlockM, kBlockN>::kPanels; ++j) {
    if (multicast == 1) {
      tma_load(&stage.b[j], maps.b, k0, corner.col + j * kPanelCols, full);
    } else if (j % 2 == blockIdx.x % 2) {
      tma_load_multicast<2>(&stage.b[j], maps.b, k0, corner.col + j * kPanelCols, full);
    }
  }
}

/// A warpgroup starts to multiply 64 rows of A's tile, from `row` on, by all of B's tile.
template <typename T, int kBlockM, int kBlockN>
__device__ void start_multiply(float (&acc)[kBlockN / 8][4],
                               const Stage<T, kBlockM, kBlockN>& stage, int row) {
  wgmma_fence();
#pragma unroll
  for (int k = 0; k < kStageK; k += 16) {
    wgmma_async<T>(acc, describe(stage.a[0], row, k), describe(stage.b[0], k, 0), true);
  }
  wgmma_commit();
}

}  // namespace gemm_steps
