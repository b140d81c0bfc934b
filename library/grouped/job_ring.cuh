// SPDX-License-Identifier: MIT
/// @file
/// A ring of stages that also tells the consumers what to do. Only the producer then searches for
/// the next tile, and it does so while the consumers are still busy with the last one.
#pragma once

#include <cuda_runtime.h>

#include "include/descriptor.cuh"
#include "include/hopper/ring.cuh"
#include "include/launch/clusters.cuh"
#include "include/matrix.cuh"
#include "include/ptx/cluster.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/tma_batch.cuh"
#include "include/ptx/wgmma.cuh"
#include "tile_queue.cuh"

namespace gemm_steps::tuned {

constexpr int kConsumerWarps = 8;                        ///< Two warpgroups, which share each tile.
constexpr int kRingThreads = 32 * kConsumerWarps + 128;  ///< The last warpgroup is the producer.

/// A persistent grid with a block on every SM. Its count of tiles is only a large number, since no
/// count could say when tiles of unequal lengths will be done.
inline ClusterGrid whole_gpu(int multicast) {
  ClusterGrid grid{kMaxSize / 2, multicast, kRingThreads};
  grid.dependent_launch = true;
  return grid;
}

/// One tile of C.
struct Job {
  BoxCorner at;  ///< Its group, and where it starts.
  int rows;      ///< How many it has. A job with none ends the kernel.
  int stages;    ///< With 0, the tile becomes zeros. It then takes one stage, with nothing in it.
};

/// A job travels with its first stage.
template <int kStages>
struct JobRing : Ring<kStages> {
  using PipelineState = typename Ring<kStages>::PipelineState;  ///< As in any ring.

  Job jobs[kStages];       ///< The producer writes one before it arrives at its stage's `full`.
  int drawn[kStages + 2];  ///< For a TileQueue. Each job takes a stage, which bounds the lead.

  /// Sets the ring up, and then each thread takes its role. `loaders` threads arrive at each stage.
  template <typename Produce, typename Consume>
  __device__ void run(int multicast, int loaders, Produce produce, Consume consume) {
    if (threadIdx.x == 0) this->init(kConsumerWarps, multicast, loaders);
    if (threadIdx.x < kStages + 2) drawn[threadIdx.x] = 0;
    __syncthreads();                    // nobody may use the ring before it is set up
    if (multicast > 1) cluster_sync();  // nor may a neighbour
    wait_for_earlier_kernels();
    const int warp = warp_index();
    if (warp < kConsumerWarps) {
      warpgroup_grow_registers<208>();
      consume(warp);
    } else {
      warpgroup_shrink_registers<88>();
      produce(warp - kConsumerWarps);
    }
  }

  /// A producer warp fills a job's stages. One thread of the first warp calls `by_tma(t, stage)`
  /// for each, which must arrive at the stage. Then every thread calls `by_threads(stage)`.
  template <typename ByTma, typename ByThreads>
  __device__ void send(Job job, PipelineState& state, int warp, ByTma by_tma,
                       ByThreads by_threads) {
#pragma unroll 1
    for (int t = 0; t < max(job.stages, 1); ++t, state.advance()) {
      this->wait_until_empty(state);
      if (warp == 0 && elect_one()) {
        if (t == 0) jobs[state.stage] = job;
        if (job.stages == 0) mbarrier_arrive(this->full[state.stage]);
        if (job.stages > 0) by_tma(t, state.stage);
      }
      by_threads(state.stage);
    }
  }

  /// A consumer warp waits for its next job. The shuffles show the compiler that all lanes agree.
  __device__ Job next_job(PipelineState state) {
    this->wait_until_full(state);
    Job job = jobs[state.stage];
    job.rows = __shfl_sync(~0u, job.rows, 0);
    job.stages = __shfl_sync(~0u, job.stages, 0);
    __syncwarp();  // every lane has read the job before one of them releases its stage
    return job;
  }

  /// A consumer warp passes over the one stage of a job that has nothing to multiply.
  __device__ void skip(PipelineState& state, int multicast) {
    this->release(state.stage, multicast);
    state.advance();
  }
};

}  // namespace gemm_steps::tuned
