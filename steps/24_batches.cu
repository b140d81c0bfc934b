// SPDX-License-Identifier: MIT
/// @file
/// Step 24: many products in one launch.
///
/// Attention has a small product for each head of each sequence. A launch for each would leave most
/// SMs idle, so one grid holds the tiles of them all. A block finds its product from its number,
/// moves three pointers, and goes on as before. The order of the blocks keeps each product in L2.
///
/// Step 23's `Operand` comes from include/ampere/operand.cuh here.
///
/// Needs compute capability 8.0. Compile: `nvcc -O3 -arch=native -c 24_batches.cu`

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <climits>
#include <cstdint>
#include <iterator>

#include "include/ampere/operand.cuh"
#include "include/ampere/warp_tile.cuh"
#include "include/check.cuh"
#include "include/launch/device.cuh"
#include "include/launch/with_tile.cuh"
#include "include/matmul.cuh"
#include "include/matmul/batch.cuh"
#include "include/matrix.cuh"
#include "include/ptx/cp_async.cuh"
#include "include/ptx/target.cuh"
#include "include/scratch.cuh"
#include "include/tiles/schedule.cuh"

namespace gemm_steps::batches {
namespace {

// clang-format off

// The tiles to choose from. Each costs a kernel.
constexpr WarpTiling kTiles[] = {
    // For large products.
    {.block_m = 128, .block_n = 256, .block_k = 32, .warp_m = 64, .warp_n = 64,
     .slices = 1, .stages = 4, .bursts = 1, .speed = 100, .ends = 160},
    // For a short K: an SM holds two of these blocks.
    {.block_m = 128, .block_n = 128, .block_k = 32, .warp_m = 64, .warp_n = 64,
     .slices = 1, .stages = 4, .bursts = 1, .speed = 90, .ends = 48},
    // For a small or narrow C.
    {.block_m = 128, .block_n = 64, .block_k = 64, .warp_m = 64, .warp_n = 32,
     .slices = 1, .stages = 4, .bursts = 2, .speed = 80, .ends = 96},
    // For a few rows, where memory is the limit.
    {.block_m = 32, .block_n = 64, .block_k = 128, .warp_m = 32, .warp_n = 32,
     .slices = 2, .stages = 4, .bursts = 3, .speed = 51, .ends = 128},
};
// clang-format on

constexpr int kGroupM = 16;  // rows of tiles that are worked through together

// The mainloop, for one layout.
template <typename C, bool kTransposeA, bool kTransposeB, typename T>
__device__ void multiply(typename C::Accumulators& acc, void* memory, Matrix<const T> stored_a,
                         Matrix<const T> stored_b, Corner corner, int depth) {
  using A = Operand<C, C::kBlockM, !kTransposeA>;
  using B = Operand<C, C::kBlockN, kTransposeB>;
  struct Tiles {
    typename A::Tile a;
    typename B::Tile b;
  };
  auto* tiles = static_cast<Tiles*>(memory);
  A a(stored_a, corner.row);
  B b(stored_b, corner.col);
  const auto start_loads = [&](Tiles& to, int burst, int bursts) {
    b.start_copy(to.b, burst, bursts);
    a.start_copy(to.a, burst, bursts);
    if (burst + 1 == bursts) cp_async_commit();  // one group for each stage
  };

  constexpr int kBursts = C::bursts(kTransposeA, kTransposeB);
  typename C::Fragments frags = {};  // the products run one step behind the reads
#pragma unroll
  for (int stage = 0; stage < C::kStages - 1; ++stage) start_loads(tiles[stage], 0, 1);
  for (int left = depth, current = 0, previous = C::kStages - 1; left > 0; left -= C::kBlockK) {
    cp_async_wait<C::kStages - 2>();  // this thread's part of the current tiles has landed
    __syncthreads();                  // so has everyone's, and nobody still reads the previous ones
#pragma unroll
    for (int step = 0; step < C::kSteps; ++step) {
      const int k = 16 * (step * C::kSlices + C::slice());
      typename C::Fragments next;
#pragma unroll
      for (int i = 0; i < C::kWarpM / 16; ++i) {
        A::template load<true>(next.a[i], tiles[current].a, C::warp_row() + 16 * i, k);
      }
#pragma unroll
      for (int j = 0; j < C::kWarpN / 16; ++j) {
        B::template load<false>(next.b[j], tiles[current].b, C::warp_col() + 16 * j, k);
      }
      if (step < kBursts) start_loads(tiles[previous], step, kBursts);
      multiply_fragments<C>(acc, frags);
      frags = next;
    }
    previous = current;
    current = current + 1 == C::kStages ? 0 : current + 1;
  }
  multiply_fragments<C>(acc, frags);
}

template <typename C, typename T>
__global__ void __launch_bounds__(C::kThreads) matmul_kernel(Matmul<T> args, Operands<T> operands) {
  extern __shared__ __align__(1024) unsigned char memory[];
  const Schedule<C::kBlockM, C::kBlockN, kGroupM> schedule{args.m, args.n, {1, 1}};
  // Neighbouring blocks belong to the same product, so they find its operands in L2.
  const int product = blockIdx.x / schedule.tiles();
  const Corner corner = schedule.corner(blockIdx.x % schedule.tiles());
  const Matrix<const T> a = operands.a[product];
  const Matrix<const T> b = operands.b[product];

  // The layout is tested once, so each mainloop has only its own instructions.
  typename C::Accumulators acc = {};
  if (!args.transpose_a && !args.transpose_b) {
    multiply<C, false, false>(acc, memory, a, b, corner, args.k);
  } else if (!args.transpose_a) {
    multiply<C, false, true>(acc, memory, a, b, corner, args.k);
  } else if (!args.transpose_b) {
    multiply<C, true, false>(acc, memory, a, b, corner, args.k);
  } else {
    multiply<C, true, true>(acc, memory, a, b, corner, args.k);
  }

  cp_async_wait<0>();  // the last copies bring only zeros, but would land on the tile of C
  __syncthreads();     // nobody still reads or fills a stage
  const Matrix<T> c = output_of<T>(args)[product].window(corner.row, corner.col);
  store_results<C>(*reinterpret_cast<typename C::Output*>(memory), acc, args.alpha, args.beta, c);
}

template <typename C, typename T>
cudaError_t launch_tile(const Matmul<T>& args, const Operands<T>& operands, cudaStream_t stream) {
  RETURN_IF_ERROR(cudaFuncSetAttribute(matmul_kernel<C, T>,
                                       cudaFuncAttributeMaxDynamicSharedMemorySize, C::kBytes));
  // The batch goes into the grid's x, which reaches 2^31 - 1. Its y and z stop at 65,535.
  const double tiles = 1.0 * ceil_div(args.m, C::kBlockM) * ceil_div(args.n, C::kBlockN);
  if (args.batch * tiles > INT_MAX) return cudaErrorInvalidConfiguration;
  const int grid = static_cast<int>(args.batch * tiles);
  cudaGetLastError();  // forget any earlier call's error, so that only the launch's is returned
  matmul_kernel<C, T><<<grid, C::kThreads, C::kBytes, stream>>>(args, operands);
  return cudaGetLastError();
}

template <typename T>
cudaError_t launch(const Matmul<T>& args, cudaStream_t stream) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (has_epilogue(args)) return cudaErrorNotSupported;
  if (args.m == 0 || args.n == 0 || args.batch == 0) return cudaSuccess;
  RETURN_IF_ERROR(require_target(80));

  Operands<T> operands;
  Scratch scratch(stream, args.allocator);
  RETURN_IF_ERROR(align_operands(operands, args, scratch, stream));
  int sm_count = 0;
  RETURN_IF_ERROR(count_sms(sm_count));
  const int tile = choose_tiling(kTiles, args, sm_count);
  return with_tile<std::size(kTiles)>(tile, [&](auto index) {
    return launch_tile<WarpConfig<T, kTiles, index>>(args, operands, stream);
  });
}

}  // namespace

/// C = alpha * A * B + beta * C, for each product of a batch. See include/matmul.cuh.
cudaError_t matmul(const Matmul<__half>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

/// The same in BF16.
cudaError_t matmul(const Matmul<__nv_bfloat16>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

}  // namespace gemm_steps::batches
