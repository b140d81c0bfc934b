// SPDX-License-Identifier: MIT
/// @file
/// ../store.cuh's way from a warp's fragments to C, for a Matmul. With beta = 1, TMA adds to C
/// where it lies, so the warp never waits for the old values.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "../batch.cuh"
#include "../fp32_fragments.cuh"
#include "../fragments.cuh"
#include "../matmul.cuh"
#include "../ptx/mma.cuh"
#include "../ptx/tma.cuh"
#include "../ptx/tma_batch.cuh"
#include "../tensor_map.cuh"
#include "maps.cuh"

namespace gemm_steps {

/// The part of C from `at` on, cut off after `width` columns.
template <typename Out, typename T>
__device__ Matrix<Out> output_at(const Matmul<T>& args, BoxCorner at, int width) {
  Matrix<Out> c = output_of<Out>(args)[at.matrix].window(at.row, at.col);
  c.cols = min(c.cols, width);
  return c;
}

/// C = acc + beta * C, straight from a warp's row of fragments, of which `width` columns count.
template <typename T, int kFragments>
__device__ void store_directly(float (&acc)[kFragments][4], const Matmul<T>& args, BoxCorner at,
                               int width) {
  if (args.fp32_output) {
    store_fp32_fragments(acc, args.beta, output_at<float>(args, at, width), 0, 0);
  } else {
    store_fragments(acc, 1.0f, args.beta, output_at<T>(args, at, width), 0, 0);
  }
}

/// One warp's part of shared memory, in which it lays out pieces of C.
template <typename T>
struct LayerStore {
  Panel<T, 16> panels[2];  ///< The warp fills one while TMA reads the other.

  /// As store_directly, but one panel at a time, and without waiting for the last ones. The warp
  /// keeps `next`, which starts at 0, from call to call.
  template <int kFragments>
  __device__ void store(float (&acc)[kFragments][4], const Matmul<T>& args, const MatmulMaps& maps,
                        BoxCorner at, int width, int& next) {
    if (args.fp32_output) {
      return store_fp32_fragments(acc, args.beta, output_at<float>(args, at, width), 0, 0);
    }
    constexpr int kPanels = 8 * kFragments / kPanelCols;
    const int lane = threadIdx.x % 32;
    const Matrix<T> c = output_at<T>(args, at, width);
    const bool adds = maps.stores_c && args.beta == 1;
    auto& in_panels = reinterpret_cast<float (&)[8 * kPanels][4]>(acc);
    if (!adds) scale_fragments<false>(in_panels, 1.0f, args.beta, c, 0, 0);
#pragma unroll
    for (int j = 0; j < kPanels; ++j) {
      if (!c.contains(0, j * kPanelCols)) break;
      Panel<T, 16>& panel = panels[next];
      next ^= 1;
      if (lane == 0) tma_store_wait<1>();  // TMA has read what this panel last held
      __syncwarp();                        // and now every lane knows it
#pragma unroll
      for (int i = 0; i < kPanelCols; i += 16) {
        const float (&left)[4] = acc[(j * kPanelCols + i) / 8];
        const float (&right)[4] = acc[(j * kPanelCols + i) / 8 + 1];
        const uint32_t pairs[4] = {pack<T>(left[0], left[1]), pack<T>(left[2], left[3]),
                                   pack<T>(right[0], right[1]), pack<T>(right[2], right[3])};
        stmatrix_x4(&panel.at(lane % 16, i + lane / 16 * 8), pairs);
      }
      tma_fence();
      __syncwarp();  // the panel is complete
      if (!maps.stores_c) {
        store_panel(c, 0, j * kPanelCols, panel);
      } else if (lane == 0) {
        tma_store_box(maps.c, {at.matrix, at.row, at.col + j * kPanelCols}, &panel, adds);
      }
    }
    // Fragments that make no whole panel go straight to C: a box would reach into the next tile.
    if constexpr (kFragments > 8 * kPanels) {
      auto& rest = reinterpret_cast<float (&)[kFragments - 8 * kPanels][4]>(acc[8 * kPanels]);
      store_fragments(rest, 1.0f, args.beta, c, 0, kPanels * kPanelCols);
    }
  }

  /// The warp calls this before it ends: shared memory must outlive the copies that read it.
  __device__ void drain() const { tma_store_wait<0>(); }
};

}  // namespace gemm_steps
