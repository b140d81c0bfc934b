// SPDX-License-Identifier: MIT
/// @file
/// The mainloop of the library's 16-bit kernels on Hopper.
#pragma once

#include <cuda_runtime.h>

#include "include/hopper/layouts.cuh"
#include "include/hopper/ring.cuh"
#include "include/ptx/tma.cuh"
#include "include/ptx/wgmma.cuh"

namespace gemm_steps::tuned {

/// Multiplies the next `stages` stages, as fast as they land. `first` is the consumer's first
/// piece, and `multicast` blocks share the stages. Returns the last stage, whose products are still
/// running. With kFence, a stage may have been written by threads, and not only by TMA.
template <typename L, typename T, bool kFence = false, typename Accumulators, typename Tiles,
          int kStages>
__device__ int mainloop(Accumulators& acc, const Tiles (&tiles)[kStages], Ring<kStages>& ring,
                        typename Ring<kStages>::PipelineState& state, int first, int stages,
                        int multicast) {
  int previous = 0;
#pragma unroll 1
  for (int t = 0; t < stages; ++t, state.advance()) {
    ring.wait_until_full(state);  // stage t has landed
    if constexpr (kFence) tma_fence();
    start_multiply<L, T>(acc, tiles[state.stage], first);
    wgmma_wait<1>(flat(acc));  // stage t - 1 is finished, and stage t keeps the tensor cores busy
    if (t > 0) ring.release(previous, multicast);
    previous = state.stage;
  }
  return previous;
}

}  // namespace gemm_steps::tuned
