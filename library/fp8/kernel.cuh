// SPDX-License-Identifier: MIT
/// @file
/// The library's FP8 kernel. It is step 27's, with many tiles, a split of K, a short box for a
/// partial tile, and prefetches. To the producer, the call is a Matmul of pairs of values.
#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>

#include "../hopper/partial_tiles.cuh"
#include "../hopper/prefetch.cuh"
#include "../hopper/reciprocal_schedule.cuh"
#include "../hopper/split_k.cuh"
#include "../k_slice.cuh"
#include "include/check.cuh"
#include "include/descriptor.cuh"
#include "include/fp8.cuh"
#include "include/fp8/pairs.cuh"
#include "include/fp8/scales.cuh"
#include "include/hopper/layouts.cuh"
#include "include/hopper/matmul_maps.cuh"
#include "include/hopper/ring.cuh"
#include "include/hopper/stage.cuh"
#include "include/hopper/store.cuh"
#include "include/launch/clusters.cuh"
#include "include/ptx/cluster.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/wgmma_fp8.cuh"
#include "plans.cuh"

/// @cond
namespace gemm_steps::tuned::hopper_fp8 {

constexpr int kBlockK = 128;  // a block moves along K by this much at a time, and then promotes
constexpr int kGroupM = 8;    // rows of tiles that are worked through together

static_assert(kBlockK == kScaleBlock, "all the terms of a partial sum must have the same scales");
static_assert(kBlockK == 2 * kPanelCols, "TMA swizzles rows of 128 bytes");

using KMajor = Layout<true, true>;  // wgmma takes 8-bit operands in no other order

// What follows from one of kTiles.
template <int kIndex, bool kScalesInBlocks>
struct Config {
  static constexpr bool kBlocks = kScalesInBlocks;
  static constexpr Tile kTile = kTiles[kIndex];
  static constexpr int kBlockM = kTile.block_m;
  static constexpr int kBlockN = kTile.block_n;
  static constexpr bool kCanSplit = can_split(kTile);
  static constexpr int kConsumers = kBlockM / 64;          // warpgroups
  static constexpr int kThreads = 128 * (kConsumers + 1);  // the last warpgroup is the producer
  // A wide tile's totals leave no room for as many partial sums, so it is multiplied in pieces.
  static constexpr int kPieces = kBlockN > 192 ? 2 : 1;
  static constexpr int kFragments = kBlockN / kPieces / 8;  // in a piece

  using Schedule = ReciprocalSchedule<kBlockM, kBlockN, kGroupM>;
  using Tiles = Stage<Pair, kBlockM, kBlockN>;
  using StageScales = BlockScales<kBlockM, kBlockN>;
  using Store = StoreBuffers<__nv_bfloat16>;
  static constexpr int kStages =  // as many as fit beside the epilogues' buffers and the barriers
      (227 * 1024 - 256 - 4 * kConsumers * sizeof(Store)) / (sizeof(Tiles) + sizeof(StageScales));
  using PipelineState = typename Ring<kStages>::PipelineState;
  using Totals = float[kBlockN / 8][4];
};

template <typename C>
struct Shared {
  typename C::Tiles tiles[C::kStages];
  typename C::Store stores[4 * C::kConsumers];
  typename C::StageScales scales[C::kStages];
  Ring<C::kStages> ring;
};

// Loads the stages of one tile, each with its scales.
template <int kMulticast, typename C>
__device__ void load_tile(Shared<C>& shared, typename C::PipelineState& state,
                          const ScaledMatmul& args, const Matmul<Pair>& pairs,
                          const MatmulMaps& maps, BoxCorner at, KSlice slice) {
  typename C::StageScales::Loader scales(args, {at.row, at.col}, slice.first);
#pragma unroll 1
  for (int t = slice.first; t < slice.first + slice.count; ++t, state.advance()) {
    shared.ring.wait_until_empty(state);
    Mbarrier& full = shared.ring.full[state.stage];
    if constexpr (C::kBlocks) scales.start_loads(shared.scales[state.stage], args, full);
    if (!elect_one()) continue;
    start_loads<KMajor, kMulticast>(shared.tiles[state.stage], maps, pairs, at, t * kPanelCols,
                                    full);
  }
}

template <typename C>
__device__ void produce(Shared<C>& shared, const ScaledMatmul& args, const Matmul<Pair>& pairs,
                        const MatmulMaps& maps, const typename C::Schedule& schedule,
                        KSlice slice) {
  const bool multicast = schedule.team.multicast > 1;
  // With partial tiles, the first lap of the ring waits for clear_stages.
  typename C::PipelineState state{0, schedule.has_partial_tiles};
  for (int tile = schedule.cluster(); tile < schedule.tiles; tile += schedule.clusters()) {
    const BoxCorner at = schedule.corner(tile);
    // The first corner is worked out while the earlier kernel is still running.
    if (tile == schedule.cluster()) wait_for_earlier_kernels();
    if (multicast) load_tile<2>(shared, state, args, pairs, maps, at, slice);
    if (!multicast) load_tile<1>(shared, state, args, pairs, maps, at, slice);
  }
  if (multicast) shared.ring.drain(state);
}

// Prefetches the first weights while the earlier kernel is still running.
template <typename C>
__device__ void prefetch(Shared<C>& shared, const Matmul<Pair>& pairs, const MatmulMaps& maps,
                         BoxCorner at, KSlice slice) {
  const int stages = min(kStagesToPrefetch, slice.count);
#pragma unroll 1
  for (int t = slice.first; t < slice.first + stages; ++t) {
    prefetch_weights<KMajor>(shared.tiles[0], maps, pairs, at, t * kPanelCols);
  }
}

// What a consumer thread needs of a stage.
template <typename C>
struct Landed {
  uint64_t a;  // the descriptor of its 64 rows of A
  uint64_t b;  // and of B's tile
  typename C::StageScales::Mine scales;
};

// Waits for a stage, if it `exists`: a tile's last stage has no next one.
template <typename C>
__device__ Landed<C> wait_for_stage(Shared<C>& shared, typename C::PipelineState state, int warp,
                                    bool exists = true) {
  const auto& tiles = shared.tiles[state.stage];
  Landed<C> landed{describe(tiles.a[warp / 4], 0, 0), describe(tiles.b[0], 0, 0), {}};
  pin_descriptors(landed.a, landed.b);  // or the compiler works them out only when they are needed
  if (!exists) return landed;
  shared.ring.wait_until_full(state);
  if constexpr (C::kBlocks) landed.scales = shared.scales[state.stage].read(warp);
  return landed;
}

// Starts partial = A * B for one piece of a stage. A descriptor counts units of 16 bytes.
template <typename C>
__device__ void start_multiply(float (&partial)[C::kFragments][4], const Landed<C>& stage,
                               int piece) {
  const uint64_t b = stage.b + piece * 8 * C::kFragments * kBlockK / 16;
  wgmma_fence();
#pragma unroll
  for (int k = 0; k < kBlockK; k += 32) {
    wgmma_e4m3(partial, stage.a + k / 16, b + k / 16, /*accumulate=*/k > 0);
  }
  wgmma_commit();
}

// Adds a piece's partial sums to the totals, in true FP32.
template <typename C>
__device__ void promote(typename C::Totals& acc, const float (&partial)[C::kFragments][4],
                        const Landed<C>& stage, int piece) {
#pragma unroll
  for (int i = 0; i < 4 * C::kFragments; ++i) {
    const int j = piece * C::kFragments + i / 4;
    acc[j][i % 4] += partial[i / 4][i % 4] * (C::kBlocks ? stage.scales.of(j, i % 4) : 1.0f);
  }
  pin_registers(acc);  // all of that comes before the next wgmma, which overwrites `partial`
}

// While one consumer promotes, the tensor cores multiply for the other. So between two groups of
// wgmma a consumer does little else: it gets the next stage ready while the last piece is running.
template <typename C>
__device__ void mainloop(typename C::Totals& acc, Shared<C>& shared,
                         typename C::PipelineState& state, int warp, int stages, Team team) {
  Landed<C> next = wait_for_stage(shared, state, warp);
#pragma unroll 1
  for (int t = 0; t < stages; ++t) {
    const Landed<C> stage = next;
    const int slot = state.stage;
    state.advance();
#pragma unroll
    for (int piece = 0; piece < C::kPieces; ++piece) {
      const bool last = piece == C::kPieces - 1;
      float partial[C::kFragments][4];
      start_multiply(partial, stage, piece);
      if (last) next = wait_for_stage(shared, state, warp, t + 1 < stages);
      wgmma_wait<0>(partial);
      if (last) shared.ring.release(slot, team.multicast);
      promote(acc, partial, stage, piece);
    }
  }
}

template <typename C>
__device__ void consume(Shared<C>& shared, const ScaledMatmul& args, const MatmulMaps& maps,
                        const typename C::Schedule& schedule, int stages, int warp) {
  const Team team = schedule.team;
  const int clusters = schedule.clusters();
  typename C::PipelineState state;
  wait_for_earlier_kernels();

  for (int tile = schedule.cluster(); tile < schedule.tiles; tile += clusters) {
    BoxCorner at = schedule.corner(tile);
    at.row += 16 * warp;
    RowScales<C::kBlockN> row_scales;
    if constexpr (!C::kBlocks) row_scales.read(args, {at.row, at.col});
    typename C::Totals acc = {};
    if (stages > 0) mainloop(acc, shared, state, warp, stages, team);
    if (tile + clusters >= schedule.tiles) let_next_kernel_start();

    if constexpr (C::kCanSplit) {
      using Partials = PartialSums<4 * C::kConsumers, C::kBlockN / 8>;
      static_assert(sizeof(Partials) <= sizeof(shared.tiles),
                    "the partial sums overwrite the stages");
      auto& partials = reinterpret_cast<Partials&>(shared.tiles);
      const bool wanted = at.row + static_cast<int>(threadIdx.x) % 32 / 4 < args.m;
      if (team.splits > 1 && !partials.add_slices(acc, warp, wanted, team)) break;
    }
    if (at.row >= args.m) continue;
    if constexpr (!C::kBlocks) row_scales.apply(acc);
    shared.stores[warp].write(acc, output_of(args), maps.c, at.row, at.col);
  }
  shared.stores[warp].drain();
}

template <typename C>
__global__ void __launch_bounds__(C::kThreads, 1)
    fp8_kernel(const __grid_constant__ ScaledMatmul args,
               const __grid_constant__ Matmul<Pair> pairs, const __grid_constant__ MatmulMaps maps,
               const __grid_constant__ typename C::Schedule schedule) {
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared<C>*>(memory);
  const int warp = warp_index();
  const bool consumes = warp < 4 * C::kConsumers;

  // A stage is full once TMA has finished, and so has each lane that copies scales.
  constexpr int kLoaders = C::kBlocks ? 1 + 32 : 1;
  if (threadIdx.x == 0) shared.ring.init(4 * C::kConsumers, schedule.team.multicast, kLoaders);
  if (threadIdx.x == 32 && args.k > 0) {
    tma_prefetch_map(args.m < C::kBlockM ? maps.rest : maps.a);
    tma_prefetch_map(maps.b);
  }
  __syncthreads();                                  // nobody may use a barrier before it is set up
  if (schedule.team.multicast > 1) cluster_meet();  // nor may a neighbour

  const unsigned splits = C::kCanSplit ? schedule.team.splits : 1;
  const KSlice slice = k_slice(pairs.k, kStageK, blockIdx.x % splits, splits);
  if (consumes && schedule.has_partial_tiles) {
    clear_stages<128 * C::kConsumers>(shared.tiles, shared.ring, schedule, slice.count);
  }
  if (consumes) {
    if constexpr (C::kConsumers > 1) warpgroup_grow_registers<232>();
    consume(shared, args, maps, schedule, slice.count, warp);
  } else {
    if constexpr (C::kConsumers > 1) warpgroup_shrink_registers<40>();
    if (warp % 4 == 0) produce(shared, args, pairs, maps, schedule, slice);
    if (warp % 4 == 1 && args.m <= kFewTokens && elect_one()) {
      prefetch(shared, pairs, maps, schedule.corner(schedule.cluster()), slice);
    }
  }
}

// Computes a valid call that is not empty, with the tile of C.
template <typename C>
cudaError_t launch_tile(Team team, const ScaledMatmul& args, cudaStream_t stream) {
  if (count_tiles(C::kTile, 1, args) > kMaxSize) return cudaErrorInvalidConfiguration;
  Batch<const Pair> a{};
  Batch<const Pair> b{};
  Scratch scratch(stream, args.allocator);
  RETURN_IF_ERROR(make_pairs(a.first, b.first, args, scratch, stream));
  Matmul<Pair> pairs{args.m, args.n, a.first.cols};
  pairs.transpose_b = true;

  MatmulMaps maps{};
  RETURN_IF_ERROR(make_batch_map(maps.a, a, 1, C::kBlockM));
  RETURN_IF_ERROR(make_batch_map(maps.rest, a, 1, args.m % C::kBlockM));
  RETURN_IF_ERROR(make_batch_map(maps.b, b, 1, C::kBlockN / 2));
  RETURN_IF_ERROR(make_store_map(maps.c, output_of(args)));

  const typename C::Schedule schedule(pairs, team);
  ClusterGrid grid{schedule.tiles, team.blocks(), C::kThreads};
  grid.persistent = team.splits == 1;  // partial sums overwrite the stages: no tile follows
  grid.dependent_launch = true;
  return launch_clusters<Shared<C>>(fp8_kernel<C>, grid, stream, args, pairs, maps, schedule);
}

}  // namespace gemm_steps::tuned::hopper_fp8
/// @endcond
