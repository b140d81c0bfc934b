// SPDX-License-Identifier: MIT
/// @file
/// Step 26: one consumer multiplies while the other finishes.
///
/// Step 19's consumers share a tile, so they reach its epilogue together, and the tensor cores
/// wait. With a short K or an activation, that wait is long. In ping-pong, each consumer has tiles
/// of its own, and the two take turns at the tensor cores: one's epilogue hides behind the other's
/// mainloop.
///
/// The layouts, batches and epilogues of steps 23 to 25 come from include/hopper/. The tiles suit a
/// layer with many tokens. For any other shape, library/ has more.
///
/// Needs an H100 or H200.
/// Compile: `nvcc -O3 -gencode arch=compute_90a,code=sm_90a -c 26_ping_pong.cu`

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "include/check.cuh"
#include "include/descriptor.cuh"
#include "include/hopper/fused_epilogue.cuh"
#include "include/hopper/layouts.cuh"
#include "include/hopper/matmul_maps.cuh"
#include "include/hopper/ring.cuh"
#include "include/hopper/stage.cuh"
#include "include/hopper/store.cuh"
#include "include/launch/clusters.cuh"
#include "include/matmul.cuh"
#include "include/matmul/batch.cuh"
#include "include/ptx/cluster.cuh"
#include "include/ptx/mbarrier.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/target.cuh"
#include "include/ptx/tma_batch.cuh"
#include "include/ptx/wgmma.cuh"
#include "include/scratch.cuh"
#include "include/tiles/schedule.cuh"

namespace gemm_steps::ping_pong {
namespace {

constexpr int kBlockM = 128;       // one consumer computes this many rows of C,
constexpr int kWidth = 192;        // and this many columns,
constexpr int kGatedWidth = 128;   // or this many if the layer is gated,
constexpr int kBlockK = 64;        // and moves along K by this much at a time
constexpr int kGroupM = 8;         // rows of tiles that are worked through together
constexpr int kClusterBlocks = 2;  // blocks, one above the other, that share B's tiles

constexpr int kPieces = kBlockM / 64;                // a wgmma takes 64 rows
constexpr int kConsumerWarps = 8;                    // two warpgroups
constexpr int kThreads = 32 * kConsumerWarps + 128;  // and one more, for the producer
constexpr int kOtherRegisters = 48;  // what a consumer thread needs besides its sums

static_assert(kBlockK == kStageK, "TMA swizzles rows of 64 elements");
static_assert(kBlockM % 64 == 0 && kWidth % 64 == 0, "a tile is whole panels of 64");
static_assert(kGatedWidth % (2 * kPanelCols) == 0, "each half of a gated tile is whole panels");
static_assert(kClusterBlocks == 1 || kClusterBlocks == 2, "a box goes to one block or to both");

// What follows from the tile's width.
template <typename Element, int kCols>
struct Config {
  using T = Element;
  static constexpr int kBlockN = kCols;
  // For each thread. The wider tile's sums take all that the producer can spare.
  static constexpr int kProducerRegisters = kBlockN > 128 ? 24 : 40;
  static constexpr int kConsumerRegisters = kBlockN > 128 ? 240 : 232;

  using Tiles = Stage<T, kBlockM, kBlockN>;
  // As many as fit in 224 KiB beside the epilogues' buffers.
  static constexpr int kStages =
      (224 * 1024 - kConsumerWarps * sizeof(StoreBuffers<T>)) / sizeof(Tiles);
  using PipelineState = typename Ring<kStages>::PipelineState;
  using Accumulators = float[kPieces][kBlockN / 8][4];  // each lane holds 4 values of a fragment

  // A warpgroup's 128 threads share a piece's 64 rows, so each has a sum for every two columns.
  static_assert(kPieces * kBlockN / 2 + kOtherRegisters <= kConsumerRegisters,
                "the sums must fit in registers");
};

template <typename C>
struct Shared {
  typename C::Tiles tiles[C::kStages];
  StoreBuffers<typename C::T> buffers[kConsumerWarps];
  Ring<C::kStages> ring;
  Mbarrier turns[2];  // a phase ends each time that this consumer may begin its next mainloop
};

// The tiles of one product. A gated layer's B has two columns for each column of C.
template <typename C, typename T>
__host__ __device__ Schedule<kBlockM, C::kBlockN, kGroupM> schedule_of(const Matmul<T>& args) {
  return {args.m, args.gated ? 2 * args.n : args.n, {kClusterBlocks, 1}};
}

// Where a tile starts in C. As in step 24, the tiles are numbered one product after the other.
template <typename C, typename T>
__device__ BoxCorner corner_of(const Matmul<T>& args, int tile) {
  const auto schedule = schedule_of<C>(args);
  const Corner corner = schedule.corner(tile % schedule.tiles());
  return {tile / schedule.tiles(), corner.row, args.gated ? corner.col / 2 : corner.col};
}

// Loads the stages of one tile of C, as fast as they come free.
template <typename Layout, typename C, typename T>
__device__ void produce(Shared<C>& shared, typename C::PipelineState& state, const Matmul<T>& args,
                        const MatmulMaps& maps, BoxCorner corner, int k_tiles) {
#pragma unroll 1
  for (int t = 0; t < k_tiles; ++t, state.advance()) {
    shared.ring.wait_until_empty(state);
    start_loads<Layout, kClusterBlocks>(shared.tiles[state.stage], maps, args, corner, t * kBlockK,
                                        shared.ring.full[state.stage]);
  }
}

// Multiplies the stages of one tile of C, as fast as they land. Returns the last stage, whose
// products are still running, or -1 if K is 0.
template <typename Layout, typename C>
__device__ int consume(typename C::Accumulators& acc, Shared<C>& shared,
                       typename C::PipelineState& state, int k_tiles) {
  int previous = -1;
#pragma unroll 1
  for (int t = 0; t < k_tiles; ++t, state.advance()) {
    shared.ring.wait_until_full(state);  // stage t has landed
    start_multiply<Layout, typename C::T>(acc, shared.tiles[state.stage], /*first_panel=*/0);
    wgmma_wait<1>(flat(acc));  // stage t - 1 is finished, and stage t keeps the tensor cores busy
    if (t > 0) shared.ring.release(previous, kClusterBlocks);
    previous = state.stage;
  }
  return previous;
}

// Steps over the stages of one of the other consumer's tiles.
template <typename C>
__device__ void skip_tile(typename C::PipelineState& state, int k_tiles) {
  const int laps = (state.stage + k_tiles) / C::kStages;
  state.stage = (state.stage + k_tiles) % C::kStages;
  state.phase ^= laps % 2;
}

template <typename C, typename T>
__global__ void __launch_bounds__(kThreads, 1)
    matmul_kernel(const __grid_constant__ Matmul<T> args, const __grid_constant__ MatmulMaps maps) {
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared<C>*>(memory);
  const int tiles = args.batch * schedule_of<C>(args).tiles();
  const int cluster = blockIdx.x / kClusterBlocks;
  const int clusters = gridDim.x / kClusterBlocks;
  const int warp = warp_index();
  const int k_tiles = ceil_div(args.k, kBlockK);

  if (threadIdx.x == 0) {
    for (Mbarrier& turn : shared.turns) mbarrier_init(turn, 4);  // the other's four warps arrive
    shared.ring.init(4, kClusterBlocks);  // only one consumer's four warps read a stage
  }
  if (args.m % (kClusterBlocks * kBlockM) != 0) clear_tiles_of_a<kThreads>(shared.tiles);
  __syncthreads();                         // nobody may use a barrier before it is set up
  if (kClusterBlocks > 1) cluster_meet();  // nor may a neighbour
  wait_for_earlier_kernels();

  typename C::PipelineState state;
  if (warp >= kConsumerWarps) {
    // The producer need not know who takes which tile: it loads them all, in order.
    warpgroup_shrink_registers<C::kProducerRegisters>();
    if (warp == kConsumerWarps && elect_one()) {
      for (int tile = cluster; tile < tiles; tile += clusters) {
        const BoxCorner corner = corner_of<C>(args, tile);
        with_layout(args, [&](auto layout) {
          produce<decltype(layout)>(shared, state, args, maps, corner, k_tiles);
        });
      }
      if (kClusterBlocks > 1) shared.ring.drain(state);
    }
  } else {
    warpgroup_grow_registers<C::kConsumerRegisters>();
    FusedEpilogue<T, kPieces, C::kBlockN> epilogue(args, maps, shared.buffers[warp]);

    // Consumer 0 takes the block's first, third and fifth tile, and consumer 1 those between.
    const int consumer = warp / 4;
    // A wait for phase 1 of a new barrier passes at once, so consumer 0 has the first turn.
    int phase = 1 - consumer;
    if (consumer == 1) skip_tile<C>(state, k_tiles);
    for (int tile = cluster + consumer * clusters; tile < tiles; tile += 2 * clusters) {
      const BoxCorner corner = corner_of<C>(args, tile);
      typename C::Accumulators acc = {};
      pin_registers(flat(acc));  // or the zeros move into the mainloop, and stall wgmma

      mbarrier_wait(shared.turns[consumer], phase);  // the other consumer has left its mainloop
      phase ^= 1;
      int last = -1;
      with_layout(args, [&](auto layout) {
        last = consume<decltype(layout)>(acc, shared, state, k_tiles);
      });
      // The last products are still running, so the other's first ones queue up behind them.
      if (threadIdx.x % 32 == 0) mbarrier_arrive(shared.turns[1 - consumer]);
      skip_tile<C>(state, k_tiles);

      epilogue.prepare({corner.matrix, corner.row + warp % 4 * 16, corner.col});
      wgmma_wait<0>(flat(acc));
      if (last >= 0) shared.ring.release(last, kClusterBlocks);
      // This is the block's last tile if the other consumer has no later one.
      if (tile + clusters >= tiles) let_next_kernel_start();
      epilogue.finish(acc);  // while the other consumer multiplies
    }
    shared.buffers[warp].drain();
  }
}

template <typename C, typename T>
cudaError_t launch_tile(const Matmul<T>& args, cudaStream_t stream) {
  const auto schedule = schedule_of<C>(args);
  const double tiles =  // which may not fit in an int
      1.0 * args.batch * ceil_div(args.m, kBlockM) * ceil_div(schedule.n, C::kBlockN);
  if (tiles > kMaxSize) return cudaErrorInvalidConfiguration;

  Operands<T> operands;
  Scratch scratch(stream, args.allocator);
  RETURN_IF_ERROR(align_operands(operands, args, scratch, stream));
  MatmulMaps maps;
  RETURN_IF_ERROR(make_matmul_maps(maps, args, operands, kBlockM, C::kBlockN));

  ClusterGrid grid{args.batch * schedule.tiles(), kClusterBlocks, kThreads};
  grid.dependent_launch = true;
  return launch_clusters<Shared<C>>(matmul_kernel<C, T>, grid, stream, args, maps);
}

template <typename T>
cudaError_t launch(const Matmul<T>& args, cudaStream_t stream) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (args.activation == Activation::kCustom) return cudaErrorNotSupported;
  if (args.m == 0 || args.n == 0 || args.batch == 0) return cudaSuccess;
  RETURN_IF_ERROR(require_wgmma());
  return args.gated ? launch_tile<Config<T, kGatedWidth>>(args, stream)
                    : launch_tile<Config<T, kWidth>>(args, stream);
}

}  // namespace

/// C = activation(alpha * A * B + bias) + beta * C. See include/matmul.cuh.
cudaError_t matmul(const Matmul<__half>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

/// The same in BF16.
cudaError_t matmul(const Matmul<__nv_bfloat16>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

}  // namespace gemm_steps::ping_pong
