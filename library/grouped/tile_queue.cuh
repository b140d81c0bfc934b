// SPDX-License-Identifier: MIT
/// @file
/// Which tile a cluster takes next. If tiles take unequal times and are dealt out in turn, the
/// clusters drift apart, and neighbouring tiles no longer find each other's operands in L2. So in a
/// long kernel each cluster draws its next tile from a counter, and tiles start in their order.
#pragma once

#include <cuda_runtime.h>

#include "include/check.cuh"
#include "include/ptx/cluster.cuh"
#include "include/scratch.cuh"

namespace gemm_steps::tuned {

/// Allocates a counter, and sets it to 0.
inline cudaError_t make_counter(int*& counter, Scratch& scratch, cudaStream_t stream) {
  RETURN_IF_ERROR(scratch.allocate(counter, 1));
  return cudaMemsetAsync(counter, 0, sizeof(int), stream);
}

/// One producer warp's view of its cluster's tiles.
template <int kSlots>
class TileQueue {
 public:
  /// With no `counter`, the tiles are dealt out in turn. `drawn` is in shared memory, and starts as
  /// zeros. No warp may fall kSlots tiles behind the cluster's first.
  __device__ TileQueue(int* counter, int (&drawn)[kSlots], int blocks)
      : counter_(counter), drawn_(drawn), blocks_(blocks), tile_(blockIdx.x / blocks) {}

  /// The tile to work on now.
  __device__ int tile() const { return tile_; }

  /// Moves on. The first warp of the cluster's first block draws, and tells all the others.
  __device__ void advance(int warp) {
    const int clusters = gridDim.x / blocks_;
    if (counter_ == nullptr) {
      tile_ += clusters;
      return;
    }
    const bool is_first_lane = threadIdx.x % 32 == 0;
    if (is_first_lane && warp == 0 && blockIdx.x % blocks_ == 0) {
      const int next = clusters + atomicAdd(counter_, 1);
      for (int rank = 0; rank < blocks_; ++rank) atomicExch(&in_block(rank, drawn_[slot_]), next);
    }
    int next = tile_;  // the numbers only rise, so a slot's old one is never taken for the new
    while (is_first_lane && next <= tile_) next = atomicAdd(&drawn_[slot_], 0);
    tile_ = __shfl_sync(~0u, next, 0);
    slot_ = slot_ + 1 == kSlots ? 0 : slot_ + 1;
  }

 private:
  int* counter_;
  int (&drawn_)[kSlots];
  int blocks_;  // in a cluster
  int tile_;
  int slot_ = 0;
};

}  // namespace gemm_steps::tuned
