// SPDX-License-Identifier: MIT
/// @file
/// How step 27's scales reach the threads that hold the sums. Scales for blocks change with every
/// stage, and so they travel in the ring. Scales for rows are read once for each tile.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "../fp8.cuh"
#include "../ptx/cp_async_word.cuh"
#include "../ptx/mbarrier.cuh"
#include "../tiles/schedule.cuh"

namespace gemm_steps {

/// Where the scale of (row, block) is. Rows past the `last` use its scale: their sums are dropped.
__device__ inline const float* find_scale(Scales scales, int row, int last, int block = 0) {
  return scales.data + int64_t{min(row, last)} * scales.row_stride +
         int64_t{block} * scales.col_stride;
}

/// One stage's scales for blocks, in shared memory.
template <int kBlockM, int kBlockN>
struct alignas(16) BlockScales {
  /// A band of so many columns of a tile never crosses from one of B's blocks into the next.
  static constexpr int kBand = kBlockN % kScaleBlock == 0 ? kScaleBlock : 64;
  static constexpr int kBands = kBlockN / kBand;  ///< In a tile.

  float2 a[kBlockM / 2];  ///< For the two rows, 8 apart, that a lane has in a fragment.
  float b[kBands];        ///< For each band.

  /// The producer warp's place in the matrices of scales.
  class Loader {
   public:
    /// For the tile of C at `at`, from a block of K on.
    __device__ Loader(const ScaledMatmul& args, Corner at, int block) {
      const int lane = threadIdx.x % 32;
#pragma unroll
      for (int i = 0; i < kBlockM / 32; ++i) {
        a_[i] = find_scale(args.a_scales, at.row + 32 * i + lane, args.m - 1, block);
      }
      const int scale_row = (at.col + lane * kBand) / kScaleBlock;
      b_ = find_scale(args.b_scales, scale_row, (args.n - 1) / kScaleBlock, block);
    }

    /// The whole warp starts to copy the next block's scales, and each lane arrives at `full`. TMA
    /// cannot do this: it moves 16 bytes of a row at the least.
    __device__ void start_loads(BlockScales& to, const ScaledMatmul& args, Mbarrier& full) {
      const int lane = threadIdx.x % 32;
#pragma unroll
      for (int i = 0; i < kBlockM / 32; ++i) {
        // Rows r and r + 8 of each 16 go to one float2, so that a consumer reads both in one load.
        float2& pair = to.a[16 * i + lane / 16 * 8 + lane % 8];
        cp_async_4(lane / 8 % 2 == 0 ? &pair.x : &pair.y, a_[i]);
        a_[i] += args.a_scales.col_stride;
      }
      if (lane < kBands) cp_async_4(&to.b[lane], b_);
      b_ += args.b_scales.col_stride;
      cp_async_arrive(full);
    }

   private:
    const float* a_[kBlockM / 32];
    const float* b_;
  };

  /// The scales that one consumer thread needs, in its registers.
  struct Mine {
    float2 a;         ///< For its two rows.
    float b[kBands];  ///< For each band.

    /// What element `v` of fragment `j` is multiplied by.
    __device__ float of(int j, int v) const { return (v < 2 ? a.x : a.y) * b[8 * j / kBand]; }
  };

  /// Each thread of consumer warp number `warp` reads its own.
  __device__ Mine read(int warp) const {
    Mine mine{a[8 * warp + threadIdx.x % 32 / 4], {}};
#pragma unroll
    for (int i = 0; i < kBands; ++i) mine.b[i] = b[i];
    __syncwarp();  // one lane will release the stage for all of them
    return mine;
  }
};

/// The scales for rows of a warp's 16 x kBlockN sums. It reads them before its mainloop, so that
/// they are there when that ends. Each lane keeps every 32nd of B's.
template <int kBlockN>
class RowScales {
 public:
  /// For the sums from `at` on.
  __device__ void read(const ScaledMatmul& args, Corner at) {
    const int lane = threadIdx.x % 32;
    for (int i = 0; i < 2; ++i) {
      a_[i] = *find_scale(args.a_scales, at.row + 8 * i + lane / 4, args.m - 1);
    }
#pragma unroll
    for (int i = 0; i < kBlockN / 32; ++i) {
      b_[i] = *find_scale(args.b_scales, at.col + 32 * i + lane, args.n - 1);
    }
  }

  /// The whole warp multiplies each sum by its two scales.
  __device__ void apply(float (&acc)[kBlockN / 8][4]) const {
#pragma unroll
    for (int j = 0; j < kBlockN / 8; ++j) {
#pragma unroll
      for (int i = 0; i < 2; ++i) {
        const float b = __shfl_sync(~0u, b_[j / 4], j % 4 * 8 + threadIdx.x % 4 * 2 + i);
        acc[j][i] *= a_[0] * b;
        acc[j][2 + i] *= a_[1] * b;
      }
    }
  }

 private:
  float a_[2];
  float b_[kBlockN / 32];
};

}  // namespace gemm_steps
