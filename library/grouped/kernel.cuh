// SPDX-License-Identifier: MIT
/// @file
/// The library's grouped kernel on Hopper. wgmma takes rows 64 at a time, but any multiple of 8
/// columns. So the kernel computes C^T = B^T * A^T, where the tokens are the columns, and each tile
/// is only as wide as its share of a group. tutorial/32a_experts.md explains it.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <iterator>
#include <type_traits>

#include "../hopper/mainloop.cuh"
#include "../matmul/swapped.cuh"
#include "gather.cuh"
#include "group_walk.cuh"
#include "include/check.cuh"
#include "include/grouped.cuh"
#include "include/hopper/encode_map.cuh"
#include "include/hopper/fused_epilogue.cuh"
#include "include/hopper/layouts.cuh"
#include "include/launch/clusters.cuh"
#include "include/launch/with_tile.cuh"
#include "include/matmul/batch.cuh"
#include "include/ptx/cp_async_word.cuh"
#include "include/ptx/tma_batch.cuh"
#include "include/ptx/tma_heads.cuh"
#include "job_ring.cuh"
#include "launchers.cuh"
#include "transposed_store.cuh"

/// @cond
namespace gemm_steps::tuned::token_tiles {

constexpr int kBlockN = 128;  // the columns of B in every tile
constexpr int kUnit = 32;     // a tile is a whole number of these tokens wide, and each is one box
constexpr int kBand = 8;      // tiles of tokens that are worked through together, as in step 12

enum class Form { kPlain, kTransposed, kGated, kGathered };  // the last two are transposed too

template <typename Element, int kMost, Form kForm>
struct Config {
  using T = Element;
  static constexpr int kTokens = kMost;
  static constexpr bool kGathers = kForm == Form::kGathered;
  static constexpr bool kGated = kGathers || kForm == Form::kGated;
  using L = Layout<kForm != Form::kPlain, true>;
  using Tiles = SwappedStage<T, kBlockN, kTokens>;
  using Store = TransposedStore<T, kGated>;
  static constexpr int kWidth = 2 * Store::kCols;  // of a tile, in columns of C
  static constexpr int kStages = (224 * 1024 - 2 * sizeof(typename Store::Buffers)) / sizeof(Tiles);
  using PipelineState = typename JobRing<kStages>::PipelineState;
};

template <typename C>
struct Shared {
  typename C::Tiles tiles[C::kStages];
  typename C::Store::Buffers buffers[2];
  JobRing<C::kStages> ring;
};

template <typename T>
struct Parameters {
  CUtensorMap weights;
  CUtensorMap tokens;  // unless they are gathered
  CUtensorMap c;
  Grouped<T> args;
  const int* sources;
  int* counter;
  int multicast;  // the blocks of a cluster, which lie side by side in C
  int col_tiles;  // for a cluster
};

// This block's part of tile number `tile`. A group is cut into as few tiles of tokens as can be,
// and they share its units evenly, so that none is too narrow to be worth its weights.
template <typename C, typename T>
__device__ Job find_job(GroupWalk& walk, const Parameters<T>& p, int tile) {
  const auto count = [](int rows) { return ceil_div(rows, C::kTokens); };
  Group group;
  if (!walk.find(tile / p.col_tiles, count, group)) return {};

  const int row_tiles = count(group.rows);
  const int in_group = tile - group.first_item * p.col_tiles;
  const int band = in_group / (kBand * p.col_tiles) * kBand;
  const int in_band = in_group - band * p.col_tiles;
  const int height = min(kBand, row_tiles - band);
  const int row_tile = band + in_band % height;
  const int col_tile = in_band / height * p.multicast + blockIdx.x % p.multicast;

  const int units = ceil_div(group.rows, kUnit);
  const auto start = [&](int i) {
    return kUnit * (units / row_tiles * i + min(i, units % row_tiles));
  };
  const int rows = min(start(row_tile + 1), group.rows) - start(row_tile);
  const int stages = group.index < p.args.groups ? ceil_div(p.args.k, kStageK) : 0;
  return {{group.index, group.first_row + start(row_tile), col_tile * C::kWidth}, rows, stages};
}

// One thread starts all that TMA copies for a stage. The last box of tokens may reach into the next
// group. That does no harm: a token's sums depend on no other token, and those are never stored.
template <typename C, typename T>
__device__ void start_loads(typename C::Tiles& to, const Parameters<T>& p, Job job, int k0,
                            Mbarrier& full) {
  const int units = C::kGathers ? 0 : ceil_div(job.rows, kUnit);
  mbarrier_arrive_expect(full, sizeof(to.a) + units * sizeof(Panel<T, kUnit>));
  const int matrix = p.args.stride_b == 0 ? 0 : job.at.matrix;
  if constexpr (C::kGated) {
    // The box starts at the first row of an octet's gate: see make_gated_map.
    const int octets_per_group = p.args.n / 4;  // of its 2 * n rows
    const int octet = matrix * octets_per_group + job.at.col / 8;
    tma_load_head(to.a, p.weights, {octet, 0, 0, k0}, full);
  } else if constexpr (C::L::kAKMajor) {
    tma_load_box(to.a, p.weights, {matrix, job.at.col, k0}, full);
  } else {
    tma_load_box(&to.a[0], p.weights, {matrix, k0, job.at.col}, full);
    tma_load_box(&to.a[1], p.weights, {matrix, k0, job.at.col + kPanelCols}, full);
  }
  const auto load_tokens = [&](int first, int blocks) {
#pragma unroll 1
    for (int row = first * kUnit; row < units * kUnit; row += blocks * kUnit) {
      tma_load_box(to.b[0].values[row], p.tokens, {0, job.at.row + row, k0}, full, blocks);
    }
  };
  if (p.multicast == 1) return load_tokens(0, 1);
  load_tokens(blockIdx.x % 2, 2);
}

// Calls `action` with the tokens of a job's whole units, as a constant.
template <typename C, typename Action>
__device__ void with_width(Job job, Action action) {
  with_constant<1, C::kTokens / kUnit + 1>(ceil_div(job.rows, kUnit), [&](auto units) {
    action(std::integral_constant<int, decltype(units)::value * kUnit>{});
  });
}

// One warp produces, and the other three join it only to gather.
template <typename C, typename T>
__device__ void produce(Shared<C>& shared, const Parameters<T>& p, int warp) {
  if (!C::kGathers && warp > 0) return;
  GroupWalk walk(p.args.ends, p.args.groups, p.args.m);
  typename C::PipelineState state;
  for (TileQueue tiles(p.counter, shared.ring.drawn, p.multicast);; tiles.advance(warp)) {
    const Job job = find_job<C>(walk, p, tiles.tile());
    const auto by_tma = [&](int t, int stage) {
      start_loads<C>(shared.tiles[stage], p, job, t * kStageK, shared.ring.full[stage]);
    };
    if constexpr (C::kGathers) {
      with_width<C>(job, [&](auto width) {
        Gather<T, width.value> gather({p.args.a, p.args.m, p.args.k, p.args.lda},
                                      p.sources + job.at.row, max(job.rows, 1));
        shared.ring.send(job, state, warp, by_tma, [&](int stage) {
          if (job.stages > 0) gather.start_copies(shared.tiles[stage].b[0]);
          cp_async_arrive(shared.ring.full[stage]);
        });
      });
    } else {
      shared.ring.send(job, state, warp, by_tma, [](int) {});
    }
    if (job.rows == 0) break;
  }
  let_next_kernel_start();
  if (C::kGathers || p.multicast > 1) shared.ring.drain(state);
}

template <typename C, typename T>
__device__ void consume(Shared<C>& shared, const Parameters<T>& p, int warp) {
  const int consumer = warp / 4;
  const int multicast = C::kGathers ? 1 : p.multicast;
  const Matrix<T> c{p.args.c, p.args.m, p.args.n, p.args.ldc};
  typename C::Store epilogue(c, p.c, shared.buffers[consumer], warp);
  typename C::PipelineState state;
  while (true) {
    const Job job = shared.ring.next_job(state);
    if (job.stages == 0) shared.ring.skip(state, multicast);
    if (job.rows == 0) break;
    // The width of a wgmma is part of the instruction, so each width has a mainloop of its own.
    with_width<C>(job, [&](auto width) {
      float acc[1][width.value / 8][4] = {};
      pin_registers(flat(acc));  // zeros that are set inside the mainloop would stall wgmma
      const int last = mainloop<typename C::L, T, C::kGathers>(
          acc, shared.tiles, shared.ring, state, consumer, job.stages, multicast);
      wgmma_wait<0>(flat(acc));
      if (job.stages > 0) shared.ring.release(last, multicast);
      epilogue.store(acc[0], job.at.row, job.at.col + consumer * C::Store::kCols, job.rows);
    });
  }
  epilogue.drain();
}

template <typename C, typename T>
__global__ void __launch_bounds__(kRingThreads, 1)
    grouped_kernel(const __grid_constant__ Parameters<T> p) {
  if (!kTargetHasWgmma) return;  // no other GPU is given this kernel, so its build is left empty
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared<C>*>(memory);
  constexpr int kLoaders = 1 + (C::kGathers ? 128 : 0);  // TMA's thread, and all that gather
  shared.ring.run(
      p.multicast, kLoaders, [&](int warp) { produce(shared, p, warp); },
      [&](int warp) { consume(shared, p, warp); });
}

// A box of gated weights takes 8 rows of the gate and then the same 8 of the up projection, eight
// times over. wgmma leaves rows r and r + 8 in one thread, which so holds both. An octet is
// any 8 rows of the weights of all the groups.
template <typename T>
cudaError_t make_gated_map(CUtensorMap& map, const Grouped<T>& x) {
  const int64_t octets = (2LL * x.groups - 1) * x.n / 8;
  return encode_map(map, x.b, x.k,
                    {{8, x.ldb, 8}, {2, int64_t{x.n} * x.ldb, 2}, {octets, 8LL * x.ldb, 8}});
}

template <typename C, typename T>
cudaError_t launch_tile(GroupedPlan plan, const Grouped<T>& args, const int* sources,
                        cudaStream_t stream) {
  Parameters<T> p{};
  p.args = args;
  p.sources = sources;
  p.multicast = C::kGathers ? 1 : plan.multicast;
  p.col_tiles = ceil_div(args.n, p.multicast * C::kWidth);
  // Each group may end in a partial tile, and so may the rows past the last.
  const int64_t most_tiles =
      p.col_tiles * (int64_t{args.m} / C::kTokens + std::min(args.groups + 1, args.m));
  if (most_tiles > kMaxSize) return cudaErrorInvalidConfiguration;

  Operands<T> operands;
  Scratch scratch(stream, args.allocator);
  RETURN_IF_ERROR(align_operands(operands, as_batch(args), scratch, stream));
  if constexpr (C::kGated) {
    RETURN_IF_ERROR(make_gated_map(p.weights, args));
  } else {
    const int box_rows = C::L::kAKMajor ? kBlockN : kStageK;
    RETURN_IF_ERROR(make_batch_map(p.weights, operands.b, args.groups, box_rows));
    RETURN_IF_ERROR(make_store_map(p.c, Matrix<T>{args.c, args.m, args.n, args.ldc}));
  }
  if (!C::kGathers) RETURN_IF_ERROR(make_batch_map(p.tokens, operands.a, 1, kUnit));

  Scratch for_counter(stream, args.allocator);
  if (plan.draws_tiles) RETURN_IF_ERROR(make_counter(p.counter, for_counter, stream));

  return launch_clusters<Shared<C>>(grouped_kernel<C, T>, whole_gpu(p.multicast), stream, p);
}

template <typename T>
cudaError_t launch_plan(GroupedPlan plan, const Grouped<T>& args, Fused fused,
                        cudaStream_t stream) {
  return with_tile<std::size(kMostTokens)>(plan.tile, [&](auto index) {
    constexpr int kTokens = kMostTokens[index];
    auto launch = launch_tile<Config<T, kTokens, Form::kPlain>, T>;
    if (args.transpose_b) launch = launch_tile<Config<T, kTokens, Form::kTransposed>, T>;
    if (fused.gate) launch = launch_tile<Config<T, kTokens, Form::kGated>, T>;
    if (fused.sources != nullptr) launch = launch_tile<Config<T, kTokens, Form::kGathered>, T>;
    return launch(plan, args, fused.sources, stream);
  });
}

}  // namespace gemm_steps::tuned::token_tiles
/// @endcond
