// SPDX-License-Identifier: MIT
/// @file
/// The library's 16-bit kernel on Hopper. It is step 26's, with all that would clutter the lesson:
/// many tiles, cooperative consumers, a split of K, swapped operands and prefetches.
/// tutorial/27a_library.md takes them one at a time, and says what each is worth.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <iterator>
#include <type_traits>
#include <utility>

#include "../hopper/mainloop.cuh"
#include "../hopper/partial_tiles.cuh"
#include "../hopper/prefetch.cuh"
#include "../hopper/reciprocal_schedule.cuh"
#include "../hopper/split_k.cuh"
#include "../k_slice.cuh"
#include "include/check.cuh"
#include "include/descriptor.cuh"
#include "include/hopper/layouts.cuh"
#include "include/hopper/matmul_maps.cuh"
#include "include/hopper/ring.cuh"
#include "include/hopper/stage.cuh"
#include "include/hopper/store.cuh"
#include "include/launch/clusters.cuh"
#include "include/launch/with_tile.cuh"
#include "include/matmul.cuh"
#include "include/matmul/batch.cuh"
#include "include/ptx/cluster.cuh"
#include "include/ptx/mbarrier.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/target.cuh"
#include "include/ptx/tma_batch.cuh"
#include "include/ptx/wgmma.cuh"
#include "plain_epilogue.cuh"
#include "plans.cuh"
#include "product.cuh"
#include "swapped.cuh"

/// @cond
namespace gemm_steps::tuned::hopper_matmul {

// What follows from one of kTiles.
template <typename Element, int kIndex>
struct Config {
  using T = Element;
  static constexpr Tile kTile = kTiles[kIndex];
  static constexpr int kBlockM = kTile.block_m;
  static constexpr int kBlockN = kTile.block_n;
  static constexpr int kConsumers = kTile.consumers;  // warpgroups
  static constexpr bool kPingPong = kTile.ping_pong;
  static constexpr bool kSwapped = kTile.swapped;
  static constexpr bool kCanSplit = can_split(kTile);
  static constexpr bool kCanMulticast = can_multicast(kTile);
  static constexpr int kPrefetchedStages = kStagesToPrefetch;
  static constexpr bool kPrefetchesMaps = true;  // `make lab NAME=library` turns these two off
  static constexpr int kSharers = kPingPong ? 1 : kConsumers;  // consumers that work on one tile
  static constexpr int kPieces = kBlockM / (64 * kSharers);    // of 64 rows, for each of them
  static constexpr int kThreads = 128 * (kConsumers + 1);      // the last warpgroup is the producer
  static constexpr int kSums = kPieces * kBlockN / 2;          // in each consumer thread

  // The threads start with equal shares of the SM's registers, in eights. The producer keeps as
  // many as the consumers can spare.
  static constexpr int kLaunchRegisters = 65536 / kThreads / 8 * 8;
  static constexpr int kConsumerRegisters = kConsumers == 3 ? 160 : kSums > 160 ? 240 : 232;
  static constexpr int kProducerRegisters =
      kLaunchRegisters - kConsumers * (kConsumerRegisters - kLaunchRegisters);

  using Schedule = ReciprocalSchedule<kBlockM, kBlockN, kTile.group_m, kSwapped>;
  using Tiles =
      std::conditional_t<kSwapped, SwappedStage<T, kBlockM, kBlockN>, Stage<T, kBlockM, kBlockN>>;
  // As many as fit in 224 KiB beside the epilogues' buffers.
  static constexpr int kStages =
      (224 * 1024 - 4 * kConsumers * sizeof(StoreBuffers<T>)) / sizeof(Tiles);
  using PipelineState = typename Ring<kStages>::PipelineState;
  using Finisher = std::conditional_t<kSwapped, SwappedEpilogue<T, kBlockN>,
                                      EpilogueWithShortcut<T, kPieces, kBlockN>>;
  using Partials = PartialSums<4 * kConsumers, kBlockN / 8>;

  static_assert(kBlockM % (64 * kSharers) == 0, "a consumer takes whole pieces of 64 rows");
  static_assert(kConsumers <= 3 && (kConsumers == 2 || !kPingPong), "ping-pong takes two");
  static_assert(kSums + 40 <= kConsumerRegisters && kProducerRegisters >= 24,
                "the sums must fit in registers");
};

template <typename C>
struct Shared {
  typename C::Tiles tiles[C::kStages];
  StoreBuffers<typename C::T> buffers[4 * C::kConsumers];
  Ring<C::kStages> ring;
  Mbarrier turns[2];  // a phase ends each time that a consumer may begin its next mainloop
};

// As with_layout, but a swapped call's B is always K-major, which saves two mainloops.
template <typename C, typename T, typename Action>
__device__ void with_layout_for(const Matmul<T>& args, Action action) {
  if constexpr (!C::kSwapped) {
    with_layout(args, action);
  } else if (!args.transpose_a) {
    action(Layout<true, true>{});
  } else {
    action(Layout<false, true>{});
  }
}

// Loads the stages of one tile. The whole warp goes round the loop, which keeps its counters out of
// the few registers of each thread.
template <typename L, int kMulticast, typename C, typename T>
__device__ void load_tile(Shared<C>& shared, typename C::PipelineState& state,
                          const Matmul<T>& args, const MatmulMaps& maps, BoxCorner corner,
                          KSlice slice) {
#pragma unroll 1
  for (int t = slice.first; t < slice.first + slice.count; ++t, state.advance()) {
    shared.ring.wait_until_empty(state);
    if (!elect_one()) continue;
    start_loads<L, kMulticast>(shared.tiles[state.stage], maps, args, corner, t * kStageK,
                               shared.ring.full[state.stage]);
  }
}

// The producer need not know who takes which tile: it loads them all, in order.
template <typename C, typename T>
__device__ void produce(Shared<C>& shared, const Matmul<T>& args, const MatmulMaps& maps,
                        const typename C::Schedule& schedule) {
  const KSlice slice = k_slice_of(args.k, kStageK, C::kCanSplit ? schedule.team.splits : 1);
  const bool multicast = C::kCanMulticast && schedule.team.multicast > 1;
  // With partial tiles, the first lap of the ring waits for clear_stages.
  typename C::PipelineState state{0, schedule.has_partial_tiles};
  for (int tile = schedule.cluster(); tile < schedule.tiles; tile += schedule.clusters()) {
    const BoxCorner corner = schedule.corner(tile);
    // The first corner is worked out while the earlier kernel is still running.
    if (tile == schedule.cluster()) wait_for_earlier_kernels();
    with_layout_for<C>(args, [&](auto layout) {
      if (multicast) {
        load_tile<decltype(layout), 2>(shared, state, args, maps, corner, slice);
      } else {
        load_tile<decltype(layout), 1>(shared, state, args, maps, corner, slice);
      }
    });
  }
  if (multicast) shared.ring.drain(state);
}

// Prefetches the first weights while the earlier kernel is still running.
template <typename C, typename T>
__device__ void prefetch(Shared<C>& shared, const Matmul<T>& args, const MatmulMaps& maps,
                         const typename C::Schedule& schedule) {
  if (C::kSwapped ? args.n > C::kBlockN : args.m > kFewTokens) return;
  const KSlice slice = k_slice_of(args.k, kStageK, C::kCanSplit ? schedule.team.splits : 1);
  const BoxCorner at = schedule.corner(schedule.cluster());
  const int stages = min(C::kPrefetchedStages, slice.count);
  with_layout_for<C>(args, [&](auto layout) {
#pragma unroll 1
    for (int k = slice.first * kStageK; k < (slice.first + stages) * kStageK; k += kStageK) {
      prefetch_weights<decltype(layout)>(shared.tiles[0], maps, args, at, k);
    }
  });
}

template <typename C, typename T>
__device__ void consume(Shared<C>& shared, const Matmul<T>& args, const MatmulMaps& maps,
                        const typename C::Schedule& schedule, int warp) {
  const Team team = schedule.team;
  const int stages = k_slice_of(args.k, kStageK, C::kCanSplit ? team.splits : 1).count;
  const int clusters = schedule.clusters();
  const int consumer = warp / 4;
  const int first = C::kPingPong ? 0 : consumer * C::kPieces;
  typename C::PipelineState state;
  typename C::Finisher epilogue(args, maps, shared.buffers[warp]);
  wait_for_earlier_kernels();

  // In ping-pong, a consumer takes every other tile, and steps over the stages of those between.
  const auto skip_tile = [&] {
    state.phase ^= (state.stage + stages) / C::kStages % 2;
    state.stage = (state.stage + stages) % C::kStages;
  };
  const int skipped = C::kPingPong ? consumer : 0;
  if (skipped > 0) skip_tile();
  int turn = consumer;  // the phase of its last turn. Consumer 0's first wait passes at once.

  for (int tile = schedule.cluster() + skipped * clusters; tile < schedule.tiles;
       tile += (C::kPingPong ? 2 : 1) * clusters) {
    if constexpr (C::kPingPong) {
      turn ^= 1;
      mbarrier_wait(shared.turns[consumer], turn);
    }
    typename C::Finisher::Accumulators acc = {};
    pin_registers(flat(acc));  // keeps the zeros out of the mainloops, where they would stall wgmma
    int last = 0;
    with_layout_for<C>(args, [&](auto layout) {
      last = mainloop<decltype(layout), T>(acc, shared.tiles, shared.ring, state, first, stages,
                                           team.multicast);
    });
    // The last products are still running, so the other consumer's first ones queue up behind them.
    if (C::kPingPong && threadIdx.x % 32 == 0) mbarrier_arrive(shared.turns[1 - consumer]);
    if constexpr (C::kPingPong) skip_tile();
    BoxCorner at = schedule.corner(tile);
    at.matrix = output_index(at.matrix);
    at.row += 64 * first + warp % 4 * 16;
    epilogue.prepare(at);
    wgmma_wait<0>(flat(acc));
    if (stages > 0) shared.ring.release(last, team.multicast);
    if (tile + clusters >= schedule.tiles) let_next_kernel_start();

    if constexpr (C::kCanSplit) {
      static_assert(sizeof(typename C::Partials) <= sizeof(shared.tiles),
                    "the partial sums overwrite the stages");
      auto& partials = reinterpret_cast<typename C::Partials&>(shared.tiles);
      const bool wanted = at.row + static_cast<int>(threadIdx.x) % 32 / 4 < args.m;
      if (team.splits > 1 && !partials.add_slices(acc[0], warp, wanted, team)) break;
    }
    epilogue.finish(acc);
  }
  shared.buffers[warp].drain();
}

template <typename C, typename T>
__global__ void __launch_bounds__(C::kThreads, 1)
    matmul_kernel(const __grid_constant__ Matmul<T> args, const __grid_constant__ MatmulMaps maps,
                  const __grid_constant__ typename C::Schedule schedule) {
  if (!kTargetHasWgmma) return;  // no other GPU is given this kernel, so its build is left empty
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared<C>*>(memory);
  const Team team = schedule.team;
  const int warp = warp_index();
  const bool consumes = warp < 4 * C::kConsumers;

  if (threadIdx.x == 0) {
    for (Mbarrier& turn : shared.turns) mbarrier_init(turn, 4);
    shared.ring.init(4 * C::kSharers, team.multicast);
  }
  if (C::kPrefetchesMaps && threadIdx.x == 32 && args.k > 0) {  // those of the first loads
    const bool short_a = !C::kSwapped && args.m < C::kBlockM && !args.transpose_a;
    const bool short_b = C::kSwapped && args.n < C::kBlockN;
    tma_prefetch_map(short_a ? maps.rest : maps.a);
    tma_prefetch_map(short_b ? maps.rest : maps.b);
  }
  __syncthreads();                         // nobody may use a barrier before it is set up
  if (team.multicast > 1) cluster_meet();  // nor may a neighbour

  if (schedule.has_partial_tiles && warp < 4 * C::kSharers) {
    clear_stages<128 * C::kSharers>(shared.tiles, shared.ring, schedule, ceil_div(args.k, kStageK));
  }
  if (consumes) {
    if constexpr (C::kConsumers > 1) warpgroup_grow_registers<C::kConsumerRegisters>();
    consume(shared, args, maps, schedule, warp);
  } else {
    if constexpr (C::kConsumers > 1) warpgroup_shrink_registers<C::kProducerRegisters>();
    if (warp % 4 == 0) produce(shared, args, maps, schedule);
    if (warp % 4 == 1 && elect_one()) prefetch(shared, args, maps, schedule);
  }
}

// Computes a valid call that is not empty, with the tile of C and a row of the grid for each slice.
template <typename C, typename T>
cudaError_t launch_tile(Team team, int slices, Matmul<T> args, cudaStream_t stream) {
  Operands<T> operands;
  Scratch scratch(stream, args.allocator);
  RETURN_IF_ERROR(align_operands(operands, args, scratch, stream));
  MatmulMaps maps;
  if constexpr (C::kSwapped) {
    args = swapped(args);
    std::swap(operands.a, operands.b);
    RETURN_IF_ERROR(make_swapped_maps(maps, args, operands, C::kBlockM, C::kBlockN));
  } else {
    RETURN_IF_ERROR(make_matmul_maps(maps, args, operands, C::kBlockM, C::kBlockN));
  }

  const typename C::Schedule schedule(args, team);
  ClusterGrid grid{schedule.tiles, team.blocks(), C::kThreads};
  grid.persistent = team.splits == 1;  // partial sums overwrite the stages: no tile follows
  grid.dependent_launch = true;
  grid.rows = slices;
  return launch_clusters<Shared<C>>(matmul_kernel<C, T>, grid, stream, args, maps, schedule);
}

template <typename T>
cudaError_t launch_plan(Plan plan, int slices, const Matmul<T>& args, cudaStream_t stream) {
  return with_tile<std::size(kTiles)>(plan.tile, [&](auto index) {
    return launch_tile<Config<T, index>>(plan.team, slices, args, stream);
  });
}

}  // namespace gemm_steps::tuned::hopper_matmul
/// @endcond
