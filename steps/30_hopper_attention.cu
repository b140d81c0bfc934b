// SPDX-License-Identifier: MIT
/// @file
/// Step 30: run the softmax under the products.
///
/// Beside wgmma's products, step 29's softmax would take half as long as they do, and the tensor
/// cores would wait for it. But wgmma is asynchronous. So a consumer holds back each tile's second
/// product until it has started the next tile's first, and begins that tile's softmax while the
/// product runs. The rest of the softmax hides under the products of the other consumer.
///
/// What steps 15 to 17 and 29 spell out is in include/attention/.
///
/// Needs an H100 or H200.
/// Compile: `nvcc -O3 -gencode arch=compute_90a,code=sm_90a -c 30_hopper_attention.cu`

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cmath>
#include <cstdint>
#include <initializer_list>

#include "include/attention.cuh"
#include "include/attention/heads.cuh"
#include "include/attention/jobs.cuh"
#include "include/attention/maps.cuh"
#include "include/attention/softmax.cuh"
#include "include/attention/tiles.cuh"
#include "include/check.cuh"
#include "include/descriptor.cuh"
#include "include/hopper/ring.cuh"
#include "include/launch/clusters.cuh"
#include "include/launch/device.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/target.cuh"
#include "include/ptx/wgmma.cuh"
#include "include/ptx/wgmma_registers.cuh"
#include "include/scratch.cuh"

namespace gemm_steps::hopper_attention {
namespace {

constexpr int kBlockM = 128;  // queries in a job: 64 for each consumer
constexpr int kBlockN = 128;  // keys in a tile
constexpr int kStages = 2;    // in each of the three rings

constexpr int kConsumerWarps = kBlockM / 16;         // a warpgroup for each 64 queries
constexpr int kThreads = 32 * kConsumerWarps + 128;  // the last warpgroup is the producer
constexpr int kProducerRegisters = 24;               // 128 * 24 + 256 * 240 fit in the SM's 65,536
constexpr int kConsumerRegisters = 240;

static_assert(kBlockM == 128, "the registers are shared out between two consumers");
static_assert(kBlockN == 64 || kBlockN == 128, "scores, weights and Q must fit in registers");

using Work = Jobs<kBlockM, kBlockN>;
using PipelineState = Ring<kStages>::PipelineState;

// The three inputs come free at different times, so each has its own ring: Q once it is in
// registers, a tile of K after its scores, and the same tile of V only an iteration later.
template <typename T, int kDepth>
struct Shared {
  Panel<T, kBlockM> q[kStages][kDepth / kPanelCols];
  Panel<T, kBlockN> k[kStages][kDepth / kPanelCols];
  Panel<T, kBlockN> v[kStages][kDepth / kPanelCols];
  OutputRows<T, kDepth> out[kConsumerWarps];
  Ring<kStages> q_ring, k_ring, v_ring;
};

template <typename T, int kDepth>
__device__ void produce_queries(Shared<T, kDepth>& shared, const HeadsMap& map, const Work& jobs) {
  PipelineState state;
  for (int round = 0; jobs.has(round); ++round) {
    const Job job = jobs[round];
    fill_stage(shared.q, shared.q_ring, state, map, {job.sequence, job.head, job.query0, 0});
  }
}

// Loads the tiles of K, or of V, for all of the block's jobs.
template <typename Tile>
__device__ void produce(Tile (&tiles)[kStages], Ring<kStages>& ring, const HeadsMap& map,
                        const Work& jobs) {
  PipelineState state;
  for (int round = 0; jobs.has(round); ++round) {
    const Job job = jobs[round];
#pragma unroll 1
    for (int tile = 0; tile < job.tiles; ++tile) {
      fill_stage(tiles, ring, state, map, {job.sequence, job.key_head, tile * kBlockN, 0});
    }
  }
}

// Starts scores = Q * K^T. The sum runs along K's rows, so K is K-major. A panel holds four
// steps of 16 along that sum. The panels are adjacent, so row kBlockN of k[0] is row 0 of k[1].
template <typename T, int kPanels>
__device__ void start_scores(float (&scores)[kBlockN / 8][4], uint32_t (&q)[4 * kPanels][4],
                             const Panel<T, kBlockN> (&k)[kPanels]) {
  wgmma_fence();
#pragma unroll
  for (int i = 0; i < 4 * kPanels; ++i) {
    wgmma_from_registers<T, true>(scores, q[i], describe(k[0], i / 4 * kBlockN, i % 4 * 16), i > 0);
  }
  wgmma_commit();
}

// Starts out += P * V, or out = P * V. The sum runs across V's rows, so wgmma transposes V.
template <typename T, int kPanels>
__device__ void start_values(float (&out)[8 * kPanels][4], uint32_t (&p)[kBlockN / 16][4],
                             const Panel<T, kBlockN> (&v)[kPanels], bool accumulate) {
  wgmma_fence();
#pragma unroll
  for (int i = 0; i < kBlockN / 16; ++i) {
    wgmma_from_registers<T, false>(out, p[i], describe(v[0], 16 * i, 0), accumulate || i > 0);
  }
  wgmma_commit();
}

template <typename T, int kDepth>
__device__ void consume(Shared<T, kDepth>& shared, const Attention<T>& args,
                        const AttentionMaps& maps, const Work& jobs, float factor, int warp) {
  uint32_t q[kDepth / 16][4];
  float scores[kBlockN / 8][4] = {};
  uint32_t p[kBlockN / 16][4] = {};  // the previous tile's weights, which have not met V yet
  float out[kDepth / 8][4] = {};
  PipelineState q_state, k_state, v_state;
  Job previous_job{};         // it lacks only its last product
  RowFactors inverse_sums{};  // 1 / sum for each of its rows

  for (int round = 0; jobs.has(round); ++round, q_state.advance()) {
    const Job job = jobs[round];
    shared.q_ring.wait_until_full(q_state);
    // The softmax takes the largest score for the largest exponent, which needs a positive factor.
    // So if the scale is negative, Q is negated instead.
    load_rows(q, shared.q[q_state.stage], 16 * warp, /*negate=*/factor < 0);
    pin_registers(q);
    shared.q_ring.release(q_state.stage, 1);
    OnlineSoftmax softmax{fabsf(factor)};

    // This tile's first product and its softmax, with the previous tile's second product between.
    // If this is the job's `first` tile, the previous one is the final tile of `previous_job`.
    const auto attend = [&](int tile, bool first) {
      const bool held_back = !first || round > 0;  // a block's very first tile finds no `p`
      start_scores(scores, q, shared.k[k_state.stage]);
      if (held_back) {
        shared.v_ring.wait_until_full(v_state);
        // The product of a job's tile 0 overwrites `out`, and those of its other tiles add to it.
        const int previous_tile = first ? previous_job.tiles - 1 : tile - 1;
        start_values(out, p, shared.v[v_state.stage], /*accumulate=*/previous_tile > 0);
        wgmma_wait<1>(scores);  // the scores are done, and P * V keeps the tensor cores busy
      } else {
        wgmma_wait<0>(scores);
      }
      shared.k_ring.release(k_state.stage, 1);
      k_state.advance();
      mask(scores, job.query0 + 16 * warp, tile * kBlockN, jobs.visible());
      const RowFactors shrink = softmax.raise_max(scores);
      // Wait for the next tile's keys here. That wait is a loop, and ptxas does not move the
      // wgmma_wait below across a loop. Above raise_max, the wgmma_wait would end the overlap.
      if (tile + 1 < job.tiles) shared.k_ring.wait_until_full(k_state);

      wgmma_wait<0>(out);  // `out` and `p` are ours again
      if (held_back) {
        shared.v_ring.release(v_state.stage, 1);
        v_state.advance();
      }
      if (held_back && first) {
        shared.out[warp].store(out, inverse_sums, args, maps, previous_job, 16 * warp);
      }
      if (!first) shrink.apply(out);
      softmax.weigh(scores);
      round_to_operands<T>(p, scores);
      pin_registers(p);  // both must be complete before the next wgmma_fence
      pin_registers(out);
    };
    shared.k_ring.wait_until_full(k_state);
    attend(0, /*first=*/true);  // outside the loop, so that the loop need not test `first`
#pragma unroll 1
    for (int tile = 1; tile < job.tiles; ++tile) attend(tile, /*first=*/false);
    previous_job = job;
    inverse_sums = softmax.inverse_sums();
  }

  // The block's final product has no next tile to hide behind.
  let_next_kernel_start();
  shared.v_ring.wait_until_full(v_state);
  start_values(out, p, shared.v[v_state.stage], /*accumulate=*/previous_job.tiles > 1);
  wgmma_wait<0>(out);
  shared.out[warp].store(out, inverse_sums, args, maps, previous_job, 16 * warp);
  shared.out[warp].drain();
}

template <typename T, int kDepth>
__global__ void __launch_bounds__(kThreads, 1)
    attention_kernel(const __grid_constant__ Attention<T> args,
                     const __grid_constant__ AttentionMaps maps, const __grid_constant__ Work jobs,
                     float factor) {
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared<T, kDepth>*>(memory);
  const int warp = warp_index();

  if (threadIdx.x == 0) {
    for (auto* ring : {&shared.q_ring, &shared.k_ring, &shared.v_ring})
      ring->init(kConsumerWarps, 1);
  }
  __syncthreads();  // nobody may use a barrier before it is set up
  wait_for_earlier_kernels();

  if (warp < kConsumerWarps) {
    warpgroup_grow_registers<kConsumerRegisters>();
    consume(shared, args, maps, jobs, factor, warp);
  } else {
    warpgroup_shrink_registers<kProducerRegisters>();
    // A warp for each ring, so that a full ring holds up neither of the others.
    if (warp == kConsumerWarps) produce_queries(shared, maps.q, jobs);
    if (warp == kConsumerWarps + 1) produce(shared.k, shared.k_ring, maps.k, jobs);
    if (warp == kConsumerWarps + 2) produce(shared.v, shared.v_ring, maps.v, jobs);
  }
}

template <int kDepth, typename T>
cudaError_t launch_depth(const Attention<T>& args, const Work& jobs, cudaStream_t stream) {
  AttentionMaps maps{};
  RETURN_IF_ERROR(maps.encode(args, kBlockM, kBlockN));
  const float factor = exponent_factor(args);
  ClusterGrid grid{jobs.blocks(), 1, kThreads};
  grid.persistent = false;  // `jobs` has already chosen the size of the grid
  grid.dependent_launch = true;
  return launch_clusters<Shared<T, kDepth>>(attention_kernel<T, kDepth>, grid, stream, args, maps,
                                            jobs, factor);
}

template <typename T>
cudaError_t launch(Attention<T> args, cudaStream_t stream) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (args.key_lengths != nullptr) return cudaErrorNotSupported;
  const double count = 1.0 * args.batch * args.heads * ceil_div(args.queries, kBlockM);
  if (count == 0) return cudaSuccess;
  if (count > kMaxSize) return cudaErrorInvalidConfiguration;
  RETURN_IF_ERROR(require_wgmma());
  if (args.keys == 0) return clear_output(args, stream);

  Scratch scratch(stream, args.allocator);
  RETURN_IF_ERROR(align_inputs(args, scratch, stream));
  int sm_count = 0;
  RETURN_IF_ERROR(count_sms(sm_count));
  const Work jobs(args, sm_count);
  return args.depth == 64 ? launch_depth<64>(args, jobs, stream)
                          : launch_depth<128>(args, jobs, stream);
}

}  // namespace

/// out = softmax(scale * Q * K^T) * V, for each head of each sequence. See include/attention.cuh.
cudaError_t attention(const Attention<__half>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

/// The same in BF16.
cudaError_t attention(const Attention<__nv_bfloat16>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

}  // namespace gemm_steps::hopper_attention
