// SPDX-License-Identifier: MIT
/// @file
/// The split of K that step 19 spells out: the blocks of a cluster each take a slice, and add up
/// their sums through each other's shared memory. The layer is finished only on the totals.
#pragma once

#include <cuda_runtime.h>

#include "../matmul.cuh"
#include "../matrix.cuh"
#include "../ptx/cluster.cuh"
#include "../ptx/tma_batch.cuh"
#include "../schedule.cuh"
#include "../tensor_map.cuh"
#include "finish.cuh"
#include "store.cuh"

namespace gemm_steps {

constexpr int kMostSplits = 8;  ///< The largest cluster that every Hopper GPU runs.

/// A block's share of K, counted in stages.
struct KSlice {
  int first;  ///< Where it starts.
  int count;  ///< How long it is.
};

/// The blocks of a cluster take their slices in order. With no split, the one slice is all of K.
__device__ inline KSlice k_slice_of(int k, Team team) {
  const int stages = ceil_div(k, kPanelCols);
  const int index = blockIdx.x % team.splits;
  const int first = stages * index / team.splits;
  return {first, stages * (index + 1) / team.splits - first};
}

/// Where a block receives partial sums from kThreads consumer threads in each block of its cluster.
template <int kThreads, int kFragments>
struct PartialSums {
  static constexpr int kHalf = kFragments / 2;  ///< Fragments j and kHalf + j travel together,
  float4 slots[kHalf + kMostSplits - 1][2][kThreads];  ///< since a gate must meet its partner.

  /// Adds up the slices of a warp's 16 rows, and finishes and stores them. The pairs of fragments
  /// are dealt out among the blocks, and each adds its own in the order of K.
  template <typename T>
  __device__ void reduce(const float (&acc)[kFragments][4], const Matmul<T>& args, BoxCorner at,
                         Team team) {
    const int rank = team.rank();
    const bool wanted = at.row + static_cast<int>(threadIdx.x) % 32 / 4 < args.m;

    cluster_meet();  // no block still reads the tiles that the partial sums overwrite
    int owner = 0;
    int slot = rank;
#pragma unroll
    for (int j = 0; j < kHalf; ++j) {
#pragma unroll
      for (int half = 0; half < 2 && wanted; ++half) {
        const float* sum = acc[half * kHalf + j];
        in_block(owner, slots[slot][half][threadIdx.x]) = {sum[0], sum[1], sum[2], sum[3]};
      }
      owner = owner + 1 == team.splits ? 0 : owner + 1;
      if (owner == 0) slot += team.splits;
    }
    cluster_sync();  // all partial sums have arrived

    for (int j = rank; wanted && j < kHalf; j += team.splits) {
      float total[2][4] = {};
#pragma unroll 2
      for (int slice = 0; slice < team.splits; ++slice) {
#pragma unroll
        for (int half = 0; half < 2; ++half) {
          const float4 part = slots[j - rank + slice][half][threadIdx.x];
          total[half][0] += part.x;
          total[half][1] += part.y;
          total[half][2] += part.z;
          total[half][3] += part.w;
        }
      }
      finish(total, args, at.col + 8 * j, 8 * kHalf);
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        if (half == 1 && args.gated) break;
        store_directly(reinterpret_cast<float (&)[1][4]>(total[half]), args,
                       {at.matrix, at.row, at.col + 8 * (half * kHalf + j)}, 8);
      }
    }
  }
};

}  // namespace gemm_steps
