// SPDX-License-Identifier: MIT
/// @file
/// Step 23: either operand in either order, with no copy.
///
/// `nn.Linear` stores B transposed, and its gradients need A transposed. A tile goes to shared
/// memory in the order in which it is stored, and ldmatrix turns it, if need be, on its way to the
/// registers. Only one thing matters about an operand: whether its rows run along K.
///
/// What step 22 spells out around the mainloop comes from include/ampere/warp_tile.cuh here.
///
/// Needs compute capability 8.0. Compile: `nvcc -O3 -arch=native -c 23_transposes.cu`

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <iterator>

#include "include/ampere/swizzled.cuh"
#include "include/ampere/warp_tile.cuh"
#include "include/check.cuh"
#include "include/launch/device.cuh"
#include "include/launch/with_tile.cuh"
#include "include/matmul.cuh"
#include "include/matmul/batch.cuh"
#include "include/matrix.cuh"
#include "include/ptx/cp_async.cuh"
#include "include/ptx/mma.cuh"
#include "include/ptx/target.cuh"
#include "include/scratch.cuh"
#include "include/tiles/patch.cuh"
#include "include/tiles/schedule.cuh"

namespace gemm_steps::transposes {
namespace {

// clang-format off

// Each tile now costs four mainloops, so the list is shorter than step 22's.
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

// A block's view of one operand: kSize rows of A, or kSize columns of B. An operand is K-major if
// it is stored in rows that run along K, as a plain A and a transposed B are.
template <typename C, int kSize, bool kKMajor>
struct Operand {
  using T = typename C::T;
  static constexpr int kRows = kKMajor ? kSize : C::kBlockK;  // of a tile, as it is stored
  static constexpr int kCols = kKMajor ? C::kBlockK : kSize;
  using Tile = Swizzled<T, kRows, kCols>;
  using P = LinePatch<C::kThreads, kRows, kCols>;

  Matrix<const T> window;  // starts at this thread's part of the next tile

  // `first` is the block's first row of A, or its first column of B.
  __device__ Operand(Matrix<const T> stored, int first)
      : window(stored.window(P::thread_row() + (kKMajor ? first : 0),
                             P::thread_col() + (kKMajor ? 0 : first))) {}

  // Starts one burst of this thread's copies, and moves on along K after the last. Zeros stand in
  // for what lies outside the matrix.
  __device__ void start_copy(Tile& tile, int burst, int bursts) {
#pragma unroll
    for (int i = 0; i < P::kMoves; ++i) {
      if (i * bursts / P::kMoves != burst) continue;
      cp_async_16(&tile.at(P::thread_row(), P::thread_col(), P::row(i), P::col(i)),
                  &window.at(P::row(i), 0) + P::col(i), window.contains(P::row(i), P::col(i)));
    }
    if (burst + 1 < bursts) return;
    window = kKMajor ? window.window(0, C::kBlockK) : window.window(C::kBlockK, 0);
  }

  // Loads the 16 x 16 piece that starts at `first` and at `k`, as four 8 x 8 matrices. mma wants
  // A's in the order top left, bottom left, top right, bottom right, and B's with K changing first.
  template <bool kIsA>
  __device__ static void load(uint32_t (&to)[4], Tile& tile, int first, int k) {
    const int lane = threadIdx.x % 32;
    const int matrix = lane / 8;  // this lane points at one of its rows
    const int across = 8 * (kIsA ? matrix % 2 : matrix / 2);
    const int along = 8 * (kIsA ? matrix / 2 : matrix % 2);
    if constexpr (kKMajor) {
      ldmatrix_x4(to, &tile.at(across + lane % 8, k + along, first, 0));
    } else {
      ldmatrix_x4_trans(to, &tile.at(along + lane % 8, first + across, k, 0));
    }
  }
};

// Step 22's mainloop, for one layout.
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
  const Corner corner = schedule.corner(blockIdx.x);
  const Matrix<const T> a = operands.a.first;
  const Matrix<const T> b = operands.b.first;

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
  const Matrix<T> c = output_of<T>(args).first.window(corner.row, corner.col);
  store_results<C>(*reinterpret_cast<typename C::Output*>(memory), acc, args.alpha, args.beta, c);
}

template <typename C, typename T>
cudaError_t launch_tile(const Matmul<T>& args, const Operands<T>& operands, cudaStream_t stream) {
  RETURN_IF_ERROR(cudaFuncSetAttribute(matmul_kernel<C, T>,
                                       cudaFuncAttributeMaxDynamicSharedMemorySize, C::kBytes));
  const int grid = ceil_div(args.m, C::kBlockM) * ceil_div(args.n, C::kBlockN);
  cudaGetLastError();  // forget any earlier call's error, so that only the launch's is returned
  matmul_kernel<C, T><<<grid, C::kThreads, C::kBytes, stream>>>(args, operands);
  return cudaGetLastError();
}

template <typename T>
cudaError_t launch(const Matmul<T>& args, cudaStream_t stream) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (args.batch != 1 || has_epilogue(args)) return cudaErrorNotSupported;
  if (args.m == 0 || args.n == 0) return cudaSuccess;
  if (!has_few_enough_tiles(args.m, args.n)) return cudaErrorInvalidConfiguration;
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

/// C = alpha * A * B + beta * C, with A and B in any layout. See include/matmul.cuh.
cudaError_t matmul(const Matmul<__half>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

/// The same in BF16.
cudaError_t matmul(const Matmul<__nv_bfloat16>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

}  // namespace gemm_steps::transposes
