// SPDX-License-Identifier: MIT
/// @file
/// A shortcut through the fused epilogue. A plain product has no bias, no activation and no scale,
/// so its epilogue is short enough to unroll, and takes each panel straight from its registers.
#pragma once

#include <cuda_runtime.h>

#include "include/fragments.cuh"
#include "include/hopper/fused_epilogue.cuh"

namespace gemm_steps::tuned {

/// A FusedEpilogue that takes the shortcut where it can.
template <typename T, int kPieces, int kBlockN>
class EpilogueWithShortcut : public FusedEpilogue<T, kPieces, kBlockN> {
  using Fused = FusedEpilogue<T, kPieces, kBlockN>;
  using Fused::args_;
  using Fused::at_;

 public:
  using Fused::Fused;

  /// As FusedEpilogue's. If the old C is wanted, each of the first lanes asks L2 for one panel of
  /// it, since cooperative consumers have nothing to hide its loads behind.
  __device__ void prepare(BoxCorner at) {
    Fused::prepare(at);
    const int lane = threadIdx.x % 32;
    if (args_.beta == 0 || !this->maps_.stores_c || lane >= kPieces * Fused::kPanels) return;
    tma_prefetch_box(this->maps_.c, {at.matrix, at.row + lane / Fused::kPanels * 64,
                                     at.col + lane % Fused::kPanels * kPanelCols});
  }

  /// As FusedEpilogue's.
  __device__ void finish(typename Fused::Accumulators& acc) {
    const bool plain = args_.alpha == 1 && args_.bias == nullptr &&
                       args_.activation == Activation::kNone && !this->gated();
    if (plain && this->maps_.stores_c && args_.beta == 0) return store_plain(acc);
    Fused::finish(acc);
  }

 private:
  // C = acc, by TMA.
  __device__ void store_plain(typename Fused::Accumulators& acc) {
    constexpr int kWhole = kBlockN / kPanelCols;
#pragma unroll
    for (int i = 0; i < kPieces; ++i) {
      const int row = at_.row + 64 * i;
      if (row >= args_.m) break;
#pragma unroll
      for (int j = 0; j < kWhole; ++j) {
        const BoxCorner at{at_.matrix, row, at_.col + kPanelCols * j};
        if (at.col >= args_.n) break;
        this->buffers_.lay_out(this->next_, acc[i], kPanelCols * j);
        this->start_store(at);
      }
      // Fragments that make no whole panel go straight to C: a box would reach into the next tile.
      if constexpr (kWhole < Fused::kPanels) {
        auto& rest = reinterpret_cast<float (&)[kBlockN % kPanelCols / 8][4]>(acc[i][8 * kWhole]);
        store_fragments(rest, 1.0f, 0.0f, output_of<T>(args_)[at_.matrix], row,
                        at_.col + kPanelCols * kWhole);
      }
    }
  }
};

}  // namespace gemm_steps::tuned
