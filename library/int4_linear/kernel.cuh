// SPDX-License-Identifier: MIT
/// @file
/// Step 28's product for many tokens, on Hopper. That step widens the weights again for every 32
/// tokens. wgmma takes its A operand from registers in mma.sync's layout, so the same packed
/// weights serve it, and it multiplies each widened fragment by up to 128 tokens in shared memory.
///
/// As in the step, a warp computes a piece of C transposed, and scales each group's sums in FP32.
/// While one consumer widens and scales, the products of the others keep the tensor cores busy.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

#include "../hopper/split_k.cuh"
#include "include/check.cuh"
#include "include/descriptor.cuh"
#include "include/fragments.cuh"
#include "include/hopper/ring.cuh"
#include "include/int4_linear.cuh"
#include "include/launch/clusters.cuh"
#include "include/matrix.cuh"
#include "include/ptx/bulk_copy.cuh"
#include "include/ptx/mma.cuh"
#include "include/ptx/named_barrier.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/pairs.cuh"
#include "include/ptx/tma.cuh"
#include "include/ptx/tma_batch.cuh"
#include "include/ptx/wgmma.cuh"
#include "include/ptx/wgmma_registers.cuh"
#include "include/repack.cuh"
#include "include/scratch.cuh"
#include "include/tensor_map.cuh"
#include "include/tiles/schedule.cuh"
#include "plans.cuh"

/// @cond
namespace gemm_steps::tuned::hopper_int4 {

constexpr int kHalves =
    kInt4Group / kPanelCols;    // of a group: a panel of tokens, and 4 words a lane
constexpr float kShrink = 512;  // widen() gives the integers divided by this

constexpr int kProducerRegisters = 40;  // 128 * 40 + 256 * 232 fit in the SM's 65,536
constexpr int kConsumerRegisters = 232;

constexpr int kSquares = 4;           // of 16 x 16 elements, that a warp stores at a time
using Squares = uint4[kSquares][32];  // on their way to C

template <typename Element, int kIndex>
struct Config {
  using T = Element;
  static constexpr Tile kTile = kTiles[kIndex];
  static constexpr int kTokens = kTile.tokens;
  static constexpr int kStrips = kTile.rows / kInt4Strip;  // one for each consumer warp
  static constexpr bool kTakesTurns = kStrips == 8;        // see Turns
  static constexpr int kThreads = 32 * kStrips + 128;      // the last warpgroup is the producer
  // With 128 tokens, a lane's two sets of sums do not fit in an even share of the registers.
  static constexpr bool kMovesRegisters = kTokens > 64;

  using Sums = float[kTokens / 8][4];
  using Order = Schedule<kTokens, kStrips * kInt4Strip, 8>;

  // One group.
  struct Stage {
    Panel<T, kTokens> tokens[kHalves];
    uint4 weights[kStrips][kHalves][32];
    uint32_t scales[kStrips][8];  // for rows r and r + 8
  };
  static constexpr int kStages = (226 * 1024 - kStrips * sizeof(Squares)) / sizeof(Stage);
};

template <typename C>
struct Shared {
  union {
    typename C::Stage stages[C::kStages];
    PartialSums<C::kStrips, C::kTokens / 8> partial_sums;  // after a split's only mainloop
  };
  Squares squares[C::kStrips];
  Ring<C::kStages> ring;
};

// A block's share of the groups. With no split, it is all of them.
struct Groups {
  int begin;
  int end;

  __device__ Groups(int k, Team team)
      : begin(k / kInt4Group * team.rank() / team.splits),
        end(k / kInt4Group * (team.rank() + 1) / team.splits) {}
};

// The strips of a tile that the weights have.
template <typename C>
__device__ int strips_inside(int n, Corner at) {
  return min(C::kStrips, ceil_div(n - at.col, kInt4Strip));
}

// One thread fills the stages. A group's strips lie one after the other, and so do its scales.
template <typename C, typename T>
__device__ void produce(Shared<C>& shared, const Int4Linear<T>& args, const CUtensorMap& tokens,
                        typename C::Order order) {
  const Groups groups(args.k, order.team);
  typename Ring<C::kStages>::PipelineState state;
  for (int tile = order.cluster(); tile < order.tiles(); tile += order.clusters()) {
    const Corner at = order.corner(tile);
    const int strips = strips_inside<C>(args.n, at);
    for (int group = groups.begin; group < groups.end; ++group, state.advance()) {
      typename C::Stage& stage = shared.stages[state.stage];
      Mbarrier& full = shared.ring.full[state.stage];
      const size_t piece =
          static_cast<size_t>(group) * ceil_div(args.n, kInt4Strip) + at.col / kInt4Strip;
      const int weight_bytes = strips * sizeof(stage.weights[0]);
      const int scale_bytes = strips * sizeof(stage.scales[0]);
      shared.ring.wait_until_empty(state);
      mbarrier_arrive_expect(full, sizeof(stage.tokens) + weight_bytes + scale_bytes);
      bulk_load(stage.weights, args.weights + piece * (sizeof(stage.weights[0]) / sizeof(uint32_t)),
                weight_bytes, full);
      bulk_load(stage.scales, args.scales + piece * kInt4Strip, scale_bytes, full);
#pragma unroll
      for (int half = 0; half < kHalves; ++half) {
        tma_load(&stage.tokens[half], tokens, at.row, group * kInt4Group + half * kPanelCols, full);
      }
    }
  }
}

// What step 28 spells out, for four words: each becomes the 4 registers of an A fragment, exactly.
template <typename T>
__device__ void widen(uint32_t (&to)[4][4], uint4 packed) {
  constexpr int kLeast = std::is_same_v<T, __half> ? -24 : -133;
  constexpr uint32_t kFactors[] = {kPowerOfTwo<T, -9 - kLeast>, kPowerOfTwo<T, -9 - kLeast - 4>};
  constexpr uint32_t kMinusEight = 0x80008000 | kPowerOfTwo<T, -9 + 3>;
  const uint32_t words[] = {packed.x, packed.y, packed.z, packed.w};
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    const uint32_t nibbles = words[i / 4] >> 8 * (i / 2 % 2) & 0x000f000f << 4 * (i % 2);
    to[i / 4][i % 4] = fma_pairs<T>(nibbles, kFactors[i % 2], kMinusEight);
  }
}

// Two consumers that start their products together also end together, and the tensor cores then
// idle while both scale and widen. So they take turns. Three consumers are faster without.
template <typename C>
struct Turns {
  int consumer;  // 0 or 1, which waits at named barrier 1 or 2

  __device__ void take() const {
    if constexpr (C::kTakesTurns) named_barrier_sync<256>(1 + consumer);
  }
  __device__ void pass() const {
    if constexpr (C::kTakesTurns) named_barrier_arrive<256>(2 - consumer);
  }
};

// Starts sums = one group's integers times its tokens. The second half of the weights is widened
// under the products of the first.
template <typename C>
__device__ void start_group(typename C::Sums& sums, const typename C::Stage& stage, int strip,
                            Turns<C> turns) {
  const int lane = threadIdx.x % 32;
  const uint4 packed[] = {stage.weights[strip][0][lane], stage.weights[strip][1][lane]};
  uint32_t wide[kHalves][4][4];
#pragma unroll
  for (int half = 0; half < kHalves; ++half) {
    widen<typename C::T>(wide[half], packed[half]);
    pin_registers(wide[half]);
    if (half == 0) turns.take();
    wgmma_fence();
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const uint64_t tokens = describe(stage.tokens[0], half * C::kTokens, 16 * i);
      wgmma_from_registers<typename C::T, true>(sums, wide[half][i], tokens, half + i > 0);
    }
  }
  wgmma_commit();
  turns.pass();
}

// In each square, two neighbouring lanes write the 16 columns of one token, which are one sector.
template <typename T>
__device__ void store_squares(Matrix<T> c, const Squares& squares) {
  const int lane = threadIdx.x % 32;
  const int slot = lane / 16 * 16 + lane % 2 * 8 + lane / 2 % 8;  // in the order of stmatrix
  c = c.window(lane / 2, lane % 2 * 8);
  if (c.rows_aligned(16) && c.cols >= 8) {
#pragma unroll
    for (int j = 0; j < kSquares; ++j) {
      const uint4 vector = squares[j][slot];
      if (16 * j < c.rows) reinterpret_cast<uint4&>(c.at(16 * j, 0)) = vector;
    }
    return;
  }
#pragma unroll 1
  for (int j = 0; j < kSquares; ++j) {
    const T* values = reinterpret_cast<const T*>(&squares[j][slot]);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (c.contains(16 * j, i)) c.at(16 * j, i) = values[i];
    }
  }
}

// Writes a warp's sums to the corner of `c`. stmatrix transposes them on the way.
template <typename C, typename T>
__device__ void store_results(Matrix<T> c, const typename C::Sums& acc, Squares& squares) {
#pragma unroll
  for (int first = 0; first < C::kTokens; first += 16 * kSquares) {
    __syncwarp();  // every lane has read the last squares
#pragma unroll
    for (int j = 0; j < kSquares; ++j) {
      uint32_t pairs[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float* pair = &acc[first / 8 + 2 * j + i / 2][i % 2 * 2];
        pairs[i] = pack<T>(kShrink * pair[0], kShrink * pair[1]);
      }
      stmatrix_x4_trans(&squares[j][threadIdx.x % 32], pairs);
    }
    __syncwarp();  // the squares are complete
    store_squares(c.window(first, 0), squares);
  }
}

template <typename C, typename T>
__device__ void consume(Shared<C>& shared, const Int4Linear<T>& args, typename C::Order order,
                        int warp) {
  const Matrix<T> c{args.c, args.m, args.n, args.ldc};
  const Groups groups(args.k, order.team);
  typename Ring<C::kStages>::PipelineState state;
  const Turns<C> turns{warp / 4};
  if (turns.consumer == 1) turns.pass();  // consumer 0 has the first turn
  typename C::Sums sums = {};
  for (int tile = order.cluster(); tile < order.tiles(); tile += order.clusters()) {
    const Corner at = order.corner(tile);
    // A warp past the weights must still take part in wgmma, so it repeats the last strip.
    const int strip = min(warp, strips_inside<C>(args.n, at) - 1);
    typename C::Sums acc = {};
#pragma unroll 1
    for (int group = groups.begin; group < groups.end; ++group, state.advance()) {
      const typename C::Stage& stage = shared.stages[state.stage];
      shared.ring.wait_until_full(state);
      const float2 scale = unpack<T>(stage.scales[strip][threadIdx.x % 32 / 4]);
      start_group(sums, stage, strip, turns);
      tma_fence();
      __syncwarp();  // every lane has read its weights, so TMA may overwrite them
      wgmma_wait<0>(sums);
      shared.ring.release(state.stage, 1);
#pragma unroll
      for (int i = 0; i < C::kTokens / 2; ++i) {
        acc[i / 4][i % 4] += (i % 4 < 2 ? scale.x : scale.y) * sums[i / 4][i % 4];
      }
    }
    if (tile + order.clusters() >= order.tiles()) {
      let_next_kernel_start();
      if (turns.consumer == 0) turns.take();  // no arrival may be left over
    }
    const bool is_split = order.team.splits > 1;
    if (is_split && !shared.partial_sums.add_slices(acc, warp, true, order.team)) return;
    store_results<C>(c.window(at.row, at.col + warp * kInt4Strip), acc, shared.squares[warp]);
  }
}

template <typename C, typename T>
__global__ void __launch_bounds__(C::kThreads, 1)
    int4_linear_kernel(const __grid_constant__ Int4Linear<T> args,
                       const __grid_constant__ CUtensorMap tokens, typename C::Order order) {
  if (!kTargetHasWgmma) return;  // no other GPU is given this kernel, so its build is left empty
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared<C>*>(memory);
  const int warp = warp_index();

  if (threadIdx.x == 0) shared.ring.init(C::kStrips, 1);
  __syncthreads();  // nobody may use a barrier before it is set up
  wait_for_earlier_kernels();
  if (warp < C::kStrips) {
    if constexpr (C::kMovesRegisters) warpgroup_grow_registers<kConsumerRegisters>();
    consume(shared, args, order, warp);
  } else {
    if constexpr (C::kMovesRegisters) warpgroup_shrink_registers<kProducerRegisters>();
    if (warp == C::kStrips && elect_one()) produce(shared, args, tokens, order);
  }
}

// Computes a valid call in which no size is 0.
template <typename C, typename T>
cudaError_t launch_tile(const Int4Linear<T>& args, Team team, cudaStream_t stream) {
  if (count_tiles(C::kTile, args) > kMaxSize) return cudaErrorInvalidConfiguration;
  Matrix<const T> a{args.a, args.m, args.k, args.lda};
  Scratch scratch(stream, args.allocator);
  if (!a.aligned()) RETURN_IF_ERROR(repack(a, scratch, stream));
  CUtensorMap tokens;
  RETURN_IF_ERROR(make_tensor_map(tokens, a, C::kTokens));

  const typename C::Order order{args.m, args.n, team};
  ClusterGrid grid{order.tiles(), team.blocks(), C::kThreads};
  grid.persistent = team.splits == 1;  // partial sums overwrite the stages: no tile follows
  grid.dependent_launch = true;
  return launch_clusters<Shared<C>>(int4_linear_kernel<C, T>, grid, stream, args, tokens, order);
}

}  // namespace gemm_steps::tuned::hopper_int4
/// @endcond
