// SPDX-License-Identifier: MIT
/// @file
/// One stage of a 16-bit product on Hopper. row_major.cuh fills and multiplies it for a `gemm`, and
/// layouts.cuh for a Matmul.
#pragma once

#include <cuda_runtime.h>

#include "../matrix.cuh"
#include "../ptx/tma.cuh"
#include "../tensor_map.cuh"

namespace gemm_steps {

constexpr int kStageK = kPanelCols;  ///< A stage's depth along K: one swizzled row of A.

/// A tile of A and one of B in shared memory, for kBlockM x kBlockN elements of C.
template <typename T, int kBlockM, int kBlockN>
struct Stage {
  /// TMA swizzles only rows of 128 bytes, so B's tile is several panels. The last may be half used.
  static constexpr int kPanels = ceil_div(kBlockN, kPanelCols);

  Panel<T, 64> a[kBlockM / 64];  ///< kBlockM x kStageK: a panel for each wgmma's 64 rows.
  Panel<T, kStageK> b[kPanels];  ///< kStageK x kBlockN.
};

/// A partial tile loads only the rows of A that exist. The rest only feed rows below C, but wgmma
/// reads them. So if there is such a tile, the block's kThreads threads first zero A's tiles.
template <int kThreads, typename T, int kBlockM, int kBlockN, int kStages>
__device__ void clear_tiles_of_a(Stage<T, kBlockM, kBlockN> (&stages)[kStages]) {
  for (int i = threadIdx.x; i < kBlockM * kStageK / 8; i += kThreads) {
#pragma unroll
    for (auto& stage : stages) reinterpret_cast<uint4*>(&stage.a)[i] = {};
  }
  tma_fence();
}

}  // namespace gemm_steps
