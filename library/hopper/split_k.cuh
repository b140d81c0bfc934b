// SPDX-License-Identifier: MIT
/// @file
/// Step 19's split of K, for a kernel with a fused epilogue. The blocks of a cluster each take a
/// slice, and add up their sums through each other's shared memory. A warp's rows are added up
/// whole in one block, so that its epilogue finds the totals in its registers.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>

#include "include/matrix.cuh"
#include "include/ptx/cluster.cuh"
#include "include/tiles/schedule.cuh"

namespace gemm_steps::tuned {

constexpr int kMostSplits = 8;  ///< The largest cluster that every Hopper GPU runs.

/// The most partial sums that any block receives, each from one of the `warps` of another block.
constexpr int count_slots(int warps) {
  int most = 0;
  for (int splits = 2; splits <= kMostSplits; ++splits) {
    most = std::max(most, ceil_div(warps, splits) * (splits - 1));
  }
  return most;
}

/// Where a block receives partial sums from the other blocks of its cluster. Each block has kWarps
/// consumer warps, and the rows of warp w are added up in block w % splits.
template <int kWarps, int kFragments>
struct PartialSums {
  float4 slots[count_slots(kWarps)][kFragments][32];  ///< One fragment of one lane in each.

  /// Returns whether this warp's `acc` now holds the totals, which always add up in the same order.
  /// A lane that has no row inside C is not `wanted`, and sends nothing.
  __device__ bool add_slices(float (&acc)[kFragments][4], int warp, bool wanted, Team team) {
    const int lane = threadIdx.x % 32;
    const int rank = team.rank();
    const int owner = warp % team.splits;
    const int first = warp / team.splits * (team.splits - 1);

    cluster_meet();  // no block still reads the tiles that the partial sums overwrite
    if (rank != owner && wanted) {
      auto& slot = in_block(owner, slots[first + rank - (rank > owner)]);
#pragma unroll
      for (int j = 0; j < kFragments; ++j) {
        slot[j][lane] = {acc[j][0], acc[j][1], acc[j][2], acc[j][3]};
      }
    }
    cluster_sync();  // all partial sums have arrived
    if (rank != owner) return false;

#pragma unroll 1
    for (int slot = first; wanted && slot < first + team.splits - 1; ++slot) {
#pragma unroll
      for (int j = 0; j < kFragments; ++j) {
        const float4 part = slots[slot][j][lane];
        acc[j][0] += part.x;
        acc[j][1] += part.y;
        acc[j][2] += part.z;
        acc[j][3] += part.w;
      }
    }
    return true;
  }
};

}  // namespace gemm_steps::tuned
