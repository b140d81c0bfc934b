// SPDX-License-Identifier: MIT
/// @file
/// The epilogue that step 25 spells out, for the rows of a tile that one warp holds.
///
/// Unrolled over a whole tile, the activations and the ways to store would be far more code than
/// the instruction cache holds. So the epilogue is a loop, which takes 16 rows and 64 columns at a
/// time.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

#include "../fragments.cuh"
#include "../matmul.cuh"
#include "../matmul/activations.cuh"
#include "../matmul/batch.cuh"
#include "../matmul/fp32_fragments.cuh"
#include "../matrix.cuh"
#include "../ptx/tma_batch.cuh"
#include "matmul_maps.cuh"
#include "store.cuh"

namespace gemm_steps {

/// Calls `action` with `index` as a constant, found by halving the range from kFirst to before
/// kEnd. Registers have no addresses, so this is how a loop gets at an array that lives in them.
template <int kFirst, int kEnd, typename Action>
__device__ void with_constant(int index, Action action) {
  constexpr int kMiddle = (kFirst + kEnd) / 2;
  if constexpr (kFirst + 1 == kEnd) {
    action(std::integral_constant<int, kFirst>{});
    asm volatile("");  // or the compiler merges the branches, and moves the array to local memory
  } else if (index < kMiddle) {
    with_constant<kFirst, kMiddle>(index, action);
  } else {
    with_constant<kMiddle, kEnd>(index, action);
  }
}

/// sums = one panel of a row of fragments, with zeros where the row has ended.
template <int kPanel, int kFragments>
__device__ void copy_panel(PanelSums& sums, const float (&acc)[kFragments][4]) {
#pragma unroll
  for (int v = 0; v < 32; ++v) {
    const int fragment = 8 * kPanel + v / 4;
    sums[v / 4][v % 4] = fragment < kFragments ? acc[fragment][v % 4] : 0;
  }
}

/// sums = activation(sums).
__device__ inline void activate(PanelSums& sums, Activation activation) {
  const auto apply = [&](auto f) {
#pragma unroll
    for (int v = 0; v < 32; ++v) sums[v / 4][v % 4] = f(sums[v / 4][v % 4]);
  };
  if (activation == Activation::kRelu) apply([](float x) { return relu(x); });
  if (activation == Activation::kGelu) apply([](float x) { return gelu(x); });
  if (activation == Activation::kGeluTanh) apply([](float x) { return gelu_tanh(x); });
  if (activation == Activation::kSilu) apply([](float x) { return silu(x); });
}

/// Finishes and stores 16 rows of each of kPieces pieces of a tile. The pieces are 64 rows apart.
/// If the layer is gated, the right half of the tile is the up projection of the left half.
template <typename T, int kPieces, int kBlockN>
class FusedEpilogue {
 public:
  using Accumulators = float[kPieces][kBlockN / 8][4];  ///< A row of fragments for each piece.

  /// A warp keeps one of these for all its tiles.
  __device__ FusedEpilogue(const Matmul<T>& args, const MatmulMaps& maps, StoreBuffers<T>& buffers)
      : args_(args), maps_(maps), buffers_(buffers) {}

  /// Takes the corner of the warp's rows, and starts to load their bias. A column past the edge
  /// takes the last one's, and its result is never stored.
  __device__ void prepare(BoxCorner at) {
    at_ = at;
    const int lane = threadIdx.x % 32;
    const auto* bias = reinterpret_cast<const uint16_t*>(args_.bias);
    const int last = args_.n - 1;
#pragma unroll
    for (int j = 0; j < kPanels; ++j) {
      const bool up = gated() && j >= kPanels / 2;
      const int first = at.col + kPanelCols * j - (up ? kBlockN / 2 : 0) + 2 * lane;
      const auto read = [&](int i) -> uint32_t { return bias[(up ? args_.n : 0) + min(i, last)]; };
      bias_[j] = bias == nullptr ? 0 : read(first) | read(first + 1) << 16;
    }
  }

  /// C = activation(alpha * acc + bias) + beta * C. The last stores are still running afterwards.
  __device__ void finish(Accumulators& acc) {
    // `sums` is the first panel of `acc`. Once that panel is stored, each later one is copied into
    // its registers in turn, which saves a panel's 32 registers.
    auto& sums = reinterpret_cast<PanelSums&>(acc);
    const int panels = gated() ? kPanels / 2 : kPanels;
#pragma unroll 1
    for (int i = 0; i < kPieces; ++i) {
#pragma unroll 1
      for (int j = 0; j < panels; ++j) {
        const BoxCorner at{at_.matrix, at_.row + 64 * i, at_.col + kPanelCols * j};
        if (at.row >= args_.m || at.col >= args_.n) break;
        take(sums, acc, i * kPanels + j);
        activate(sums, args_.activation);
        if (gated()) {
          PanelSums up;
          take(up, acc, i * kPanels + j + panels);
#pragma unroll
          for (int v = 0; v < 32; ++v) sums[v / 4][v % 4] *= up[v / 4][v % 4];
        }
        const bool whole = kBlockN % kPanelCols == 0 || j + 1 < panels;
        store(sums, at, whole ? kPanelCols : kBlockN % kPanelCols);
      }
    }
  }

 protected:
  static constexpr int kPanels = ceil_div(kBlockN, kPanelCols);  ///< The last may be partly used.

  /// Whether the layer is gated. Only a tile whose halves are whole panels can be.
  __device__ bool gated() const { return kBlockN % (2 * kPanelCols) == 0 && args_.gated; }

  /// Has TMA copy the panel that was just laid out to C, and moves on to the other.
  __device__ void start_store(BoxCorner at) {
    if (threadIdx.x % 32 == 0) tma_store_box(maps_.c, at, &buffers_.panels[next_], /*add=*/false);
    next_ ^= 1;
  }

  const Matmul<T>& args_;     ///< The call.
  const MatmulMaps& maps_;    ///< Its tensor maps.
  StoreBuffers<T>& buffers_;  ///< This warp's two panels.
  int next_ = 0;              ///< Which of them is filled next.
  BoxCorner at_{};            ///< The corner of the warp's rows in the first piece.

 private:
  // sums = alpha * acc + bias, for one panel. They are numbered along each piece in turn.
  __device__ void take(PanelSums& sums, const Accumulators& acc, int index) const {
    uint32_t bias = 0;
    with_constant<0, kPieces * kPanels>(index, [&](auto constant) {
      constexpr int kPanel = decltype(constant)::value % kPanels;
      bias = bias_[kPanel];
      copy_panel<kPanel>(sums, acc[decltype(constant)::value / kPanels]);
    });
#pragma unroll
    for (int f = 0; f < 8; ++f) {
      // Another lane has loaded the bias of this lane's two columns.
      const float2 pair = unpack<T>(__shfl_sync(~0u, bias, 4 * f + threadIdx.x % 4));
#pragma unroll
      for (int v = 0; v < 4; ++v) sums[f][v] = args_.alpha * sums[f][v] + (v % 2 ? pair.y : pair.x);
    }
  }

  // The part of C from `at` on, cut off after `width` columns.
  template <typename Out>
  __device__ Matrix<Out> output_at(BoxCorner at, int width) const {
    Matrix<Out> c = output_of<Out>(args_)[at.matrix].window(at.row, at.col);
    c.cols = min(c.cols, width);
    return c;
  }

  // C = sums + beta * C for the first `width` columns, rounded once.
  __device__ void store(PanelSums& sums, BoxCorner at, int width) {
    if (args_.fp32_output) {
      return store_fp32_fragments(sums, args_.beta, output_at<float>(at, width), 0, 0);
    }
    const Matrix<T> c = output_at<T>(at, width);
    if (holds_whole_pairs(c, 0, 0, 16, kPanelCols)) {
      scale_fragments<true>(sums, 1.0f, args_.beta, c, 0, 0);
    } else {
      scale_fragments<false>(sums, 1.0f, args_.beta, c, 0, 0);
    }
    buffers_.lay_out(next_, sums);
    if (maps_.stores_c && width == kPanelCols) return start_store(at);
    store_panel(c, 0, 0, buffers_.panels[next_]);
  }

  uint32_t bias_[kPanels]{};  // lane l holds columns 2 * l and the next of each panel
};

}  // namespace gemm_steps
