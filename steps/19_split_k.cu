// SPDX-License-Identifier: MIT
/// @file
/// Step 19: fill the GPU when C has few tiles.
///
/// A short, wide C leaves most SMs without a tile. So the launcher picks a tile that suits the
/// shape, and may give each to a cluster whose blocks take a slice of K apiece. They add up their
/// sums through each other's shared memory, with no scratch memory, atomics or second kernel.
/// Such problems take microseconds, so the kernel also sets up while the one before it finishes.
///
/// What step 18 spells out comes from the headers in include/hopper/.
///
/// Needs an H100 or H200.
/// Compile: `nvcc -O3 -gencode arch=compute_90a,code=sm_90a -c 19_split_k.cu`

#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <iterator>

#include "include/check.cuh"
#include "include/descriptor.cuh"
#include "include/fragments.cuh"
#include "include/hopper/ring.cuh"
#include "include/hopper/row_major.cuh"
#include "include/hopper/stage.cuh"
#include "include/hopper/store.cuh"
#include "include/launch/clusters.cuh"
#include "include/launch/device.cuh"
#include "include/launch/plan.cuh"
#include "include/launch/with_tile.cuh"
#include "include/matrix.cuh"
#include "include/ptx/cluster.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/target.cuh"
#include "include/ptx/wgmma.cuh"
#include "include/repack.cuh"
#include "include/scratch.cuh"
#include "include/tiles/schedule.cuh"

namespace gemm_steps::split_k {
namespace {

constexpr int kBlockK = 64;    // a block moves along K by this much at a time
constexpr int kGroupM = 8;     // rows of tiles that are worked through together
constexpr int kMaxSplits = 8;  // the largest cluster that every Hopper GPU runs

static_assert(kBlockK == kStageK, "TMA swizzles rows of 64 elements");

struct Tile {
  int block_m;  // a block computes this many rows of C, in multiples of 64,
  int block_n;  // and this many columns: a width that wgmma_async takes
};

// The tiles to choose from. Each costs a kernel.
constexpr Tile kTiles[] = {
    {.block_m = 64, .block_n = 64},   {.block_m = 64, .block_n = 128},
    {.block_m = 128, .block_n = 64},  {.block_m = 128, .block_n = 128},
    {.block_m = 128, .block_n = 160}, {.block_m = 128, .block_n = 192},
    {.block_m = 128, .block_n = 256}, {.block_m = 192, .block_n = 192},
};

// The tile is chosen for each problem, so what follows from it hangs on one type.
template <typename Element, int kRows, int kCols>
struct Config {
  using T = Element;
  static constexpr int kBlockM = kRows;  // a block computes kBlockM x kBlockN elements of C
  static constexpr int kBlockN = kCols;
  static constexpr int kConsumerWarps = kBlockM / 16;         // a warpgroup for each 64 rows
  static constexpr int kThreads = 32 * kConsumerWarps + 128;  // and one more, for the producer
  static constexpr int kProducerRegisters = kBlockM == 192 ? 32 : 40;  // for each thread
  static constexpr int kConsumerRegisters = kBlockM == 192 ? 160 : 232;

  using Tiles = Stage<T, kBlockM, kBlockN>;
  // As many as fit in 224 KiB beside the epilogues' buffers.
  static constexpr int kStages =
      (224 * 1024 - kConsumerWarps * sizeof(StoreBuffers<T>)) / sizeof(Tiles);
  using PipelineState = typename Ring<kStages>::PipelineState;
  using Accumulators = float[kBlockN / 8][4];  // each lane holds 4 values of a 16 x 8 fragment

  static_assert(kBlockM % 64 == 0 && kBlockM <= 192, "one to three warpgroups take 64 rows each");
  static_assert(kBlockN / 2 + 64 <= kConsumerRegisters, "the sums must fit in registers");
  static_assert(128 * kProducerRegisters + 32 * kConsumerWarps * kConsumerRegisters <= 65536,
                "the threads share the SM's registers");
};

// Where a block receives partial sums: a slot holds one fragment from each consumer thread.
template <typename C>
using Partials = float4[C::kBlockN / 8 + kMaxSplits - 1][32 * C::kConsumerWarps];

template <typename C>
struct Shared {
  typename C::Tiles tiles[C::kStages];
  StoreBuffers<typename C::T> buffers[C::kConsumerWarps];
  Ring<C::kStages> ring;

  // A block that splits K needs no epilogue buffers, and no tiles once it has multiplied them.
  __device__ Partials<C>& partials() {
    static_assert(sizeof(Partials<C>) <= sizeof(tiles) + sizeof(buffers),
                  "the partial sums overwrite the stages and the buffers");
    return *reinterpret_cast<Partials<C>*>(this);
  }
};

// A block's share of K, counted in tiles.
struct Slice {
  int first, count;
};

// The blocks of a cluster take their slices in order. With no split, the one slice is all of K.
__device__ Slice slice_of(int k, Team team) {
  const int k_tiles = ceil_div(k, kBlockK);
  const int index = blockIdx.x % team.splits;
  const int first = k_tiles * index / team.splits;
  return {first, k_tiles * (index + 1) / team.splits - first};
}

// Loads the tiles for this block's slice of one tile of C, as fast as stages come free.
template <typename C>
__device__ void produce(Shared<C>& shared, typename C::PipelineState& state,
                        const OperandMaps& maps, Corner corner, Slice slice, Team team) {
  for (int t = 0; t < slice.count; ++t, state.advance()) {
    shared.ring.wait_until_empty(state);
    start_loads(shared.tiles[state.stage], maps, corner, (slice.first + t) * kBlockK,
                team.multicast, shared.ring.full[state.stage]);
  }
}

// Multiplies the tiles for this block's slice of one tile of C, as fast as they land.
template <typename C>
__device__ void consume(typename C::Accumulators& acc, Shared<C>& shared,
                        typename C::PipelineState& state, int row, Slice slice, Team team) {
  int previous = 0;
  for (int t = 0; t < slice.count; ++t, state.advance()) {
    shared.ring.wait_until_full(state);  // tile t has landed
    start_multiply(acc, shared.tiles[state.stage], row);
    wgmma_wait<1>(acc);  // this warpgroup has finished tile t - 1, and tile t keeps it busy
    if (t > 0) shared.ring.release(previous, team.multicast);
    previous = state.stage;
  }
  wgmma_wait<0>(acc);
  if (slice.count > 0) shared.ring.release(previous, team.multicast);
}

// Adds up the slices of K and stores a warp's 16 rows. The fragments are dealt out among the
// blocks in turn. Each block adds its own in the order of K, so every run gives the same bits.
template <typename C>
__device__ void reduce_results(Matrix<typename C::T> c, Shared<C>& shared, int row, int col,
                               const typename C::Accumulators& acc, float alpha, float beta,
                               Team team) {
  Partials<C>& partials = shared.partials();
  const int rank = team.rank();
  const bool wanted = row + static_cast<int>(threadIdx.x) % 32 / 4 < c.rows;

  cluster_meet();  // no block still reads the tiles that the partial sums overwrite
  int owner = 0;
  int slot = rank;
#pragma unroll
  for (const auto& part : acc) {
    if (wanted) in_block(owner, partials[slot][threadIdx.x]) = {part[0], part[1], part[2], part[3]};
    owner = owner + 1 == team.splits ? 0 : owner + 1;
    if (owner == 0) slot += team.splits;
  }
  cluster_sync();  // all partial sums have arrived

  for (int j = rank; wanted && j < C::kBlockN / 8; j += team.splits) {
    float total[1][4] = {};
#pragma unroll 2
    for (int slice = 0; slice < team.splits; ++slice) {
      const float4 part = partials[j - rank + slice][threadIdx.x];
      total[0][0] += part.x;
      total[0][1] += part.y;
      total[0][2] += part.z;
      total[0][3] += part.w;
    }
    store_fragments(total, alpha, beta, c, row, col + 8 * j);
  }
}

template <typename C>
__global__ void __launch_bounds__(C::kThreads, 1)
    gemm_kernel(float alpha, const __grid_constant__ OperandMaps maps, int k, float beta,
                Matrix<typename C::T> c, const __grid_constant__ CUtensorMap c_map, Team team) {
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared<C>*>(memory);
  const Schedule<C::kBlockM, C::kBlockN, kGroupM> schedule{c.rows, c.cols, team};
  const int tiles = schedule.tiles();
  const int cluster = schedule.cluster();
  const int clusters = schedule.clusters();
  const int warp = warp_index();
  const Slice slice = slice_of(k, team);

  if (threadIdx.x == 0) shared.ring.init(C::kConsumerWarps, team.multicast);
  if (c.rows % (team.multicast * C::kBlockM) != 0) clear_tiles_of_a<C::kThreads>(shared.tiles);
  __syncthreads();                         // nobody may use a barrier before it is set up
  if (team.multicast > 1) cluster_meet();  // nor may a neighbour
  wait_for_earlier_kernels();

  typename C::PipelineState state;
  if (warp >= C::kConsumerWarps) {
    if constexpr (C::kBlockM > 64) warpgroup_shrink_registers<C::kProducerRegisters>();
    if (threadIdx.x == 32 * C::kConsumerWarps) {
      for (int tile = cluster; tile < tiles; tile += clusters) {
        produce(shared, state, maps, schedule.corner(tile), slice, team);
      }
      if (team.multicast > 1) shared.ring.drain(state);
    }
  } else {
    if constexpr (C::kBlockM > 64) warpgroup_grow_registers<C::kConsumerRegisters>();
    for (int tile = cluster; tile < tiles; tile += clusters) {
      const Corner corner = schedule.corner(tile);
      typename C::Accumulators acc = {};
      consume(acc, shared, state, warp / 4 * 64, slice, team);
      if (tile + clusters >= tiles) let_next_kernel_start();
      const int row = corner.row + 16 * warp;
      if (team.splits == 1) {
        shared.buffers[warp].store(acc, alpha, beta, c, c_map, row, corner.col);
      } else {
        reduce_results(c, shared, row, corner.col, acc, alpha, beta, team);
      }
    }
    shared.buffers[warp].drain();
  }
}

// The constants of estimate_clocks. They are not measured rates: they were fitted, so that the
// estimate picks good plans for this kernel on an H200. `make lab NAME=planner` fits them again.
struct Fitted {
  double l2_bytes_per_clock = 56;    // to one SM
  double dram_bytes_per_clock = 20;  // one SM's share
  double clocks_per_stage = 128;     // barriers and waits
  double clocks_per_split = 4000;    // the cluster's barriers
};

// A rough count of the clocks that the busiest SM needs.
double estimate_clocks(Tile tile, Team team, int m, int n, int k, int sm_count,
                       const Fitted& fitted = {}) {
  constexpr double kMultiplyAddsPerClock = 2048;  // in one SM's tensor cores
  const double outputs = tile.block_m * tile.block_n;
  const double multiply = outputs * kBlockK / kMultiplyAddsPerClock;
  const double lines = std::min(m, tile.block_m) + 1.0 * tile.block_n / team.multicast;
  const double load = 2 * kBlockK * lines / fitted.l2_bytes_per_clock;
  const double stages = ceil_div(ceil_div(k, kBlockK), team.splits);
  const double blocks =
      1.0 * ceil_div(m, team.multicast * tile.block_m) * ceil_div(n, tile.block_n) * team.blocks();
  const double rounds = std::ceil(blocks / sm_count);
  const double work = rounds * stages * (std::max(multiply, load) + fitted.clocks_per_stage);
  const double memory = 2.0 * k * (1.0 * m + n) / (fitted.dram_bytes_per_clock * sm_count);
  const double finish = team.splits > 1 ? fitted.clocks_per_split + outputs : outputs / 32;
  return std::max(work, memory) + rounds * finish;
}

// Whether a plan is worth an estimate.
bool is_candidate(Tile tile, Team team, int m, int n, int sm_count) {
  if (tile.block_m - 64 >= m) return false;  // a whole warpgroup would have no rows
  if (team.multicast > 1) return m > tile.block_m && tile.block_n > kPanelCols;
  if (tile.block_n % kPanelCols != 0) return false;  // it straddles cache lines: too slow unshared
  const double tiles = 1.0 * ceil_div(m, tile.block_m) * ceil_div(n, tile.block_n);
  return team.splits == 1 ||
         (team.splits <= kMaxSplits && fits_one_wave(tiles, team.splits, sm_count));
}

template <typename C, typename T>
cudaError_t launch_tile(Team team, float alpha, Matrix<const T> a, Matrix<const T> b, float beta,
                        Matrix<T> c, cudaStream_t stream) {
  OperandMaps maps;
  CUtensorMap c_map;
  RETURN_IF_ERROR(make_operand_maps(maps, a, b, C::kBlockM));
  RETURN_IF_ERROR(make_store_map(c_map, c));

  const Schedule<C::kBlockM, C::kBlockN, kGroupM> schedule{c.rows, c.cols, team};
  ClusterGrid grid{schedule.tiles(), team.blocks(), C::kThreads};
  grid.persistent = team.splits == 1;  // partial sums overwrite the stages: no tile follows
  grid.dependent_launch = true;
  return launch_clusters<Shared<C>>(gemm_kernel<C>, grid, stream, alpha, maps, a.cols, beta, c,
                                    c_map, team);
}

template <typename T>
cudaError_t launch_plan(Plan plan, float alpha, Matrix<const T> a, Matrix<const T> b, float beta,
                        Matrix<T> c, cudaStream_t stream) {
  return with_tile<std::size(kTiles)>(plan.tile, [&](auto index) {
    using C = Config<T, kTiles[index].block_m, kTiles[index].block_n>;
    return launch_tile<C>(plan.team, alpha, a, b, beta, c, stream);
  });
}

template <typename T>
cudaError_t launch(int m, int n, int k, float alpha, const T* a, int lda, const T* b, int ldb,
                   float beta, T* c, int ldc, cudaStream_t stream) {
  if (!valid_shape(m, n, k, lda, ldb, ldc)) return cudaErrorInvalidValue;
  if (m == 0 || n == 0) return cudaSuccess;
  RETURN_IF_ERROR(require_wgmma());

  Matrix<const T> matrix_a{a, m, k, lda};
  Matrix<const T> matrix_b{b, k, n, ldb};
  const Matrix<T> matrix_c{c, m, n, ldc};
  Scratch scratch_a(stream);
  Scratch scratch_b(stream);
  if (!matrix_a.rows_aligned(16)) RETURN_IF_ERROR(repack(matrix_a, scratch_a, stream));
  if (!matrix_b.rows_aligned(16)) RETURN_IF_ERROR(repack(matrix_b, scratch_b, stream));

  int sm_count = 0;
  RETURN_IF_ERROR(count_sms(sm_count));
  const Plan plan = choose_plan(std::size(kTiles), [&](Plan candidate) {
    const Tile tile = kTiles[candidate.tile];
    if (!is_candidate(tile, candidate.team, m, n, sm_count)) return kNever;
    return estimate_clocks(tile, candidate.team, m, n, k, sm_count);
  });
  return launch_plan(plan, alpha, matrix_a, matrix_b, beta, matrix_c, stream);
}

}  // namespace

/// C = alpha * A * B + beta * C. Row-major; A is m x k, B is k x n; device pointers.
cudaError_t gemm(int m, int n, int k, float alpha, const __half* a, int lda, const __half* b,
                 int ldb, float beta, __half* c, int ldc, cudaStream_t stream = nullptr) {
  return launch(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, stream);
}

/// The same in BF16.
cudaError_t gemm(int m, int n, int k, float alpha, const __nv_bfloat16* a, int lda,
                 const __nv_bfloat16* b, int ldb, float beta, __nv_bfloat16* c, int ldc,
                 cudaStream_t stream = nullptr) {
  return launch(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, stream);
}

}  // namespace gemm_steps::split_k
