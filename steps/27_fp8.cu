// SPDX-License-Identifier: MIT
/// @file
/// Step 27: 8-bit operands with scales, and sums promoted to FP32.
///
/// In FP8, a stage of the same bytes is twice as deep, and the tensor cores finish it in the same
/// time. But they keep only 13 fraction bits of an FP8 sum. So each stage's sums start from zero in
/// a second set of registers, and the FP32 lanes then add them to the totals. That is promotion.
/// It is also the place to multiply by scales that change along K.
///
/// The tile is step 19's widest, and suits a large product. For other shapes, library/ has more.
///
/// Needs an H100 or H200.
/// Compile: `nvcc -O3 -gencode arch=compute_90a,code=sm_90a -c 27_fp8.cu`

#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>

#include "include/check.cuh"
#include "include/descriptor.cuh"
#include "include/fp8.cuh"
#include "include/fp8/pairs.cuh"
#include "include/fp8/scales.cuh"
#include "include/hopper/ring.cuh"
#include "include/hopper/store.cuh"
#include "include/launch/clusters.cuh"
#include "include/ptx/cluster.cuh"
#include "include/ptx/mbarrier.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/target.cuh"
#include "include/ptx/tma.cuh"
#include "include/ptx/tma_batch.cuh"  // for elect_one
#include "include/ptx/wgmma_fp8.cuh"
#include "include/scratch.cuh"
#include "include/tensor_map.cuh"
#include "include/tiles/schedule.cuh"

namespace gemm_steps::fp8 {
namespace {

constexpr int kBlockM = 128;  // a block computes kBlockM x kBlockN elements of C
constexpr int kBlockN = 256;
constexpr int kBlockK = 128;       // and moves along K by this much at a time, and then promotes
constexpr int kPieceN = 128;       // the columns that a consumer has partial sums for
constexpr int kStages = 4;         // pairs of tiles in shared memory
constexpr int kGroupM = 8;         // rows of tiles that are worked through together
constexpr int kClusterBlocks = 2;  // blocks, one above the other, that share B's tiles

constexpr int kPieces = kBlockN / kPieceN;
constexpr int kConsumerWarps = kBlockM / 16;         // a warpgroup for each 64 rows
constexpr int kThreads = 32 * kConsumerWarps + 128;  // and one more, for the producer
constexpr int kProducerRegisters = 40;               // 128 * 40 + 256 * 232 fit in the SM's 65,536
constexpr int kConsumerRegisters = 232;
constexpr int kOtherRegisters = 40;  // what a consumer thread needs besides its sums

static_assert(kBlockK == kScaleBlock, "all the terms of a partial sum must have the same scales");
static_assert(kBlockK == 2 * kPanelCols, "TMA swizzles rows of 128 bytes");
static_assert(kBlockM == 128, "one consumer promotes while the other multiplies");
static_assert(kBlockN % kPieceN == 0, "the pieces must fill the tile");
// A warpgroup's 128 threads share 64 rows, so each has a sum for every two columns.
static_assert((kBlockN + kPieceN) / 2 + kOtherRegisters <= kConsumerRegisters,
              "the totals and the partial sums must fit in registers");
static_assert(kBlockN % (8 * kClusterBlocks) == 0, "the blocks must share B's rows evenly");

// wgmma takes 8-bit operands only K-major, so both tiles have rows of kBlockK bytes.
struct Tiles {
  Panel<Pair, kBlockM> a;
  Panel<Pair, kBlockN> b;
};

using StageScales = BlockScales<kBlockM, kBlockN>;

struct Shared {
  Tiles tiles[kStages];
  StoreBuffers<__nv_bfloat16> buffers[kConsumerWarps];
  StageScales scales[kStages];  // only if the scales are for blocks
  Ring<kStages> ring;
};

struct Maps {
  CUtensorMap a, b, c;
};

using PipelineState = Ring<kStages>::PipelineState;
using Totals = float[kBlockN / 8][4];  // each lane holds 4 values of a 16 x 8 fragment
using PartialSums = float[kPieceN / 8][4];

// A whole warp loads the stages of one tile of C. Its lanes copy the scales, and one starts TMA.
template <Scaling kScaling>
__device__ void produce(Shared& shared, PipelineState& state, const ScaledMatmul& args,
                        const Maps& maps, Corner corner, int k_tiles) {
  const int my_rows = blockIdx.x % kClusterBlocks * (kBlockN / kClusterBlocks);  // of B's tile
  StageScales::Loader scales(args, corner, 0);
#pragma unroll 1
  for (int t = 0; t < k_tiles; ++t, state.advance()) {
    shared.ring.wait_until_empty(state);
    Tiles& tiles = shared.tiles[state.stage];
    Mbarrier& full = shared.ring.full[state.stage];
    if constexpr (kScaling == Scaling::kBlocks) {
      scales.start_loads(shared.scales[state.stage], args, full);
    }
    if (!elect_one()) continue;
    mbarrier_arrive_expect(full, sizeof(Tiles));
    // The maps count Pairs, so a stage is kPanelCols wide. B is N x K, so C's columns are its rows.
    tma_load(&tiles.a, maps.a, corner.row, t * kPanelCols, full);
    tma_load_multicast<kClusterBlocks>(tiles.b.values[my_rows], maps.b, corner.col + my_rows,
                                       t * kPanelCols, full);
  }
}

// What a consumer thread needs of a stage that has landed.
struct Landed {
  uint64_t a;  // the descriptor of its 64 rows of A
  uint64_t b;  // and of B's tile
  StageScales::Mine scales;
};

// Waits for a stage, if it `exists`: a tile's last stage has no next one.
template <Scaling kScaling>
__device__ Landed wait_for_stage(Shared& shared, PipelineState state, int warp, bool exists) {
  const Tiles& tiles = shared.tiles[state.stage];
  Landed landed{describe(tiles.a, warp / 4 * 64, 0), describe(tiles.b, 0, 0), {}};
  pin_descriptors(landed.a, landed.b);  // or the compiler works them out only when they are needed
  if (!exists) return landed;
  shared.ring.wait_until_full(state);
  if constexpr (kScaling == Scaling::kBlocks) landed.scales = shared.scales[state.stage].read(warp);
  return landed;
}

// Starts partial = A * B for one piece of a stage. A descriptor counts units of 16 bytes.
__device__ void start_multiply(PartialSums& partial, const Landed& stage, int piece) {
  const uint64_t b = stage.b + piece * kPieceN * kBlockK / 16;
  wgmma_fence();
#pragma unroll
  for (int k = 0; k < kBlockK; k += 32) {
    wgmma_e4m3(partial, stage.a + k / 16, b + k / 16, /*accumulate=*/k > 0);
  }
  wgmma_commit();
}

// Adds a piece's partial sums to the totals, in true FP32.
template <Scaling kScaling>
__device__ void promote(Totals& acc, const PartialSums& partial, const Landed& stage, int piece) {
#pragma unroll
  for (int j = 0; j < kPieceN / 8; ++j) {
    const int fragment = piece * kPieceN / 8 + j;
#pragma unroll
    for (int v = 0; v < 4; ++v) {
      const float scale = kScaling == Scaling::kBlocks ? stage.scales.of(fragment, v) : 1;
      acc[fragment][v] += partial[j][v] * scale;
    }
  }
  pin_registers(acc);  // all of that comes before the next wgmma, which overwrites `partial`
}

// While one consumer promotes, the tensor cores multiply for the other. So between two groups of
// wgmma a consumer does little else: it gets the next stage ready while the last piece is running.
template <Scaling kScaling>
__device__ void consume(Totals& acc, Shared& shared, PipelineState& state, int warp, int k_tiles) {
  Landed next = wait_for_stage<kScaling>(shared, state, warp, k_tiles > 0);
#pragma unroll 1
  for (int t = 0; t < k_tiles; ++t) {
    const Landed stage = next;
    const int current = state.stage;
    state.advance();
#pragma unroll
    for (int piece = 0; piece < kPieces; ++piece) {
      const bool last = piece == kPieces - 1;
      PartialSums partial;
      start_multiply(partial, stage, piece);
      if (last) next = wait_for_stage<kScaling>(shared, state, warp, t + 1 < k_tiles);
      wgmma_wait<0>(partial);
      if (last) shared.ring.release(current, kClusterBlocks);
      promote<kScaling>(acc, partial, stage, piece);
    }
  }
}

__host__ __device__ Schedule<kBlockM, kBlockN, kGroupM> schedule_of(const ScaledMatmul& args) {
  return {args.m, args.n, {kClusterBlocks, 1}};
}

template <Scaling kScaling>
__global__ void __launch_bounds__(kThreads, 1)
    fp8_kernel(const __grid_constant__ ScaledMatmul args, const __grid_constant__ Maps maps) {
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared*>(memory);
  const auto schedule = schedule_of(args);
  const int tiles = schedule.tiles();
  const int cluster = schedule.cluster();
  const int clusters = schedule.clusters();
  const int warp = warp_index();
  const int k_tiles = ceil_div(args.k, kBlockK);

  // A stage is full once TMA has finished, and so has each lane that copies scales.
  constexpr int kLoaders = kScaling == Scaling::kBlocks ? 1 + 32 : 1;
  if (threadIdx.x == 0) shared.ring.init(kConsumerWarps, kClusterBlocks, kLoaders);
  cluster_meet();  // nobody may use a barrier, in any block, before it is set up
  wait_for_earlier_kernels();

  PipelineState state;
  if (warp >= kConsumerWarps) {
    warpgroup_shrink_registers<kProducerRegisters>();
    if (warp == kConsumerWarps) {
      for (int tile = cluster; tile < tiles; tile += clusters) {
        produce<kScaling>(shared, state, args, maps, schedule.corner(tile), k_tiles);
      }
      shared.ring.drain(state);
    }
  } else {
    warpgroup_grow_registers<kConsumerRegisters>();
    for (int tile = cluster; tile < tiles; tile += clusters) {
      Corner corner = schedule.corner(tile);
      corner.row += 16 * warp;
      RowScales<kBlockN> row_scales;
      if constexpr (kScaling == Scaling::kRows) row_scales.read(args, corner);
      Totals acc = {};
      consume<kScaling>(acc, shared, state, warp, k_tiles);
      if (tile + clusters >= tiles) let_next_kernel_start();
      if constexpr (kScaling == Scaling::kRows) row_scales.apply(acc);
      shared.buffers[warp].write(acc, output_of(args), maps.c, corner.row, corner.col);
    }
    shared.buffers[warp].drain();
  }
}

}  // namespace

/// C = A * B^T in BF16, from E4M3 operands and their scales. See include/fp8.cuh.
cudaError_t fp8(const ScaledMatmul& args, cudaStream_t stream = nullptr) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (args.m == 0 || args.n == 0) return cudaSuccess;
  RETURN_IF_ERROR(require_wgmma());
  const double tiles = 1.0 * ceil_div(args.m, kBlockM) * ceil_div(args.n, kBlockN);
  if (tiles > kMaxSize) return cudaErrorInvalidConfiguration;

  Matrix<const Pair> a{};
  Matrix<const Pair> b{};
  Scratch scratch(stream, args.allocator);
  RETURN_IF_ERROR(make_pairs(a, b, args, scratch, stream));
  Maps maps;
  RETURN_IF_ERROR(make_tensor_map(maps.a, a, kBlockM));
  RETURN_IF_ERROR(make_tensor_map(maps.b, b, kBlockN / kClusterBlocks));
  RETURN_IF_ERROR(make_store_map(maps.c, output_of(args)));

  ClusterGrid grid{schedule_of(args).tiles(), kClusterBlocks, kThreads};
  grid.dependent_launch = true;
  const auto kernel =
      args.scaling == Scaling::kBlocks ? fp8_kernel<Scaling::kBlocks> : fp8_kernel<Scaling::kRows>;
  return launch_clusters<Shared>(kernel, grid, stream, args, maps);
}

}  // namespace gemm_steps::fp8
