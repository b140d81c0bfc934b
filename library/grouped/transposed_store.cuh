// SPDX-License-Identifier: MIT
/// @file
/// The epilogue of a tile of C's transpose. A warp holds only 16 columns of C, which make short
/// stores. So the four warps of a consumer lay their columns side by side in shared memory, and
/// each then stores 16 whole rows.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdint>

#include "include/fragments.cuh"
#include "include/hopper/store.cuh"
#include "include/matmul/activations.cuh"
#include "include/matrix.cuh"
#include "include/ptx/mma.cuh"
#include "include/ptx/named_barrier.cuh"
#include "include/ptx/tma.cuh"
#include "include/tensor_map.cuh"

namespace gemm_steps::tuned {

/// One consumer's way to C. With kGated, a warp's first 8 rows of sums are a gate, and the other 8
/// its up projection.
template <typename T, bool kGated>
class TransposedStore {
 public:
  static constexpr int kCols = kGated ? 32 : 64;  ///< Of C, for one consumer.
  using Buffers = Panel<T, 64>[2];                ///< One is filled while TMA reads the other.

  /// A warp keeps one of these for all its tiles. `map` is from make_store_map.
  __device__ TransposedStore(Matrix<T> c, const CUtensorMap& map, Buffers& buffers, int warp)
      : c_(c), map_(map), buffers_(buffers), warp_(warp % 4), barrier_(1 + warp / 4) {}

  /// Stores `rows` rows of C from (row, col) on. The last stores are still running afterwards.
  template <int kFragments>
  __device__ void store(const float (&acc)[kFragments][4], int row, int col, int rows) {
    const Matrix<T> to{c_.data, row + rows, min(c_.cols, col + kCols), c_.ld};
#pragma unroll
    for (int first = 0; first < 8 * kFragments; first += 64) {
      if (threadIdx.x % 32 == 0) tma_store_wait<1>();
      named_barrier_sync<128>(barrier_);  // all that this buffer last held has been read
#pragma unroll
      for (int token = 0; token < 64 && first + token < 8 * kFragments; token += 32) {
        lay_out(acc, first + token, token);
      }
      tma_fence();
      named_barrier_sync<128>(barrier_);  // its rows are complete
      store_rows(to, row + first + 16 * warp_, col);
      next_ ^= 1;
    }
  }

  /// The warp calls this before it ends: shared memory must outlive the copies that read it.
  __device__ void drain() const { tma_store_wait<0>(); }

 private:
  // Rounds the sums of 32 tokens, from `first` on, into the buffer's rows from `row` on.
  template <int kFragments>
  __device__ void lay_out(const float (&acc)[kFragments][4], int first, int row) {
    const int lane = threadIdx.x % 32;
    Panel<T, 64>& panel = buffers_[next_];
    uint32_t pairs[4];
    if constexpr (kGated) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float (&sums)[4] = acc[first / 8 + i];
        pairs[i] = pack<T>(silu(sums[0]) * sums[2], silu(sums[1]) * sums[3]);
      }
      stmatrix_x4_trans(&panel.at(row + lane, 8 * warp_), pairs);
    } else {
#pragma unroll
      for (int half = 0; half < 32; half += 16) {
        round_square<T>(pairs, acc, first + half);
        const int token = row + half + lane / 16 * 8 + lane % 8;
        stmatrix_x4_trans(&panel.at(token, 16 * warp_ + lane / 8 % 2 * 8), pairs);
      }
    }
  }

  // Copies this warp's 16 rows of the buffer. A box would run on into the next group's rows, so TMA
  // takes them only if all 16 are wanted.
  __device__ void store_rows(Matrix<T> to, int row, int col) {
    auto& rows = reinterpret_cast<Panel<T, 16>&>(buffers_[next_].values[16 * warp_]);
    if (!kGated && c_.aligned() && to.contains(row + 15, col)) {
      if (threadIdx.x % 32 == 0) tma_store_box(map_, row, col, &rows);
      return;
    }
    drain();  // tma_store_wait<1> counts on a store from each buffer in turn
    if (to.contains(row, col)) store_by_lanes(to.window(row, col), rows);
  }

  __device__ static void store_by_lanes(Matrix<T> to, Panel<T, 16>& rows) {
    const int lane = threadIdx.x % 32;
    if (to.aligned()) {
      const int col = lane % (kCols / 8) * 8;
#pragma unroll
      for (int first = 0; first < 16; first += 256 / kCols) {
        const int row = first + lane / (kCols / 8);
        if (!to.contains(row, col)) continue;
        reinterpret_cast<uint4&>(to.at(row, col)) = reinterpret_cast<uint4&>(rows.at(row, col));
      }
      return;
    }
#pragma unroll 1
    for (int i = lane; i < 16 * kCols; i += 32) {
      if (to.contains(i / kCols, i % kCols))
        to.at(i / kCols, i % kCols) = rows.at(i / kCols, i % kCols);
    }
  }

  Matrix<T> c_;
  const CUtensorMap& map_;
  Buffers& buffers_;
  int warp_;  // in its warpgroup
  int barrier_;
  int next_ = 0;  // which buffer is filled next
};

}  // namespace gemm_steps::tuned
