// SPDX-License-Identifier: MIT
/// @file
/// Step 10's kernel on the tensor cores, for every layout, batch and epilogue. Its loads go through
/// registers, so they need no alignment and no copy, and it runs on Turing too. On later cards it
/// takes the products that are too small to pay for a copy, or to fill a large tile.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <iterator>
#include <type_traits>

#include "../hopper/reciprocal_schedule.cuh"
#include "../k_slice.cuh"
#include "include/ampere/swizzled.cuh"
#include "include/launch/dependent.cuh"
#include "include/launch/with_tile.cuh"
#include "include/ptx/mma.cuh"
#include "kernels.cuh"
#include "product.cuh"
#include "square.cuh"
#include "tile_of_sums.cuh"

namespace gemm_steps::tuned::mma_tiles {
namespace {

template <int kIndex>
struct Config {
  static constexpr int kBlock = kTiles[kIndex].block;
  static constexpr int kBlocksPerSm = kTiles[kIndex].blocks_per_sm;
  static constexpr int kSquares = kBlock / kSquare;   // of each operand, in a stage
  static constexpr int kThreads = 32 * 2 * kSquares;  // each warp loads one square
  static constexpr int kWarpM = kBlock / 2;           // and computes so many rows of 32 columns
  using Schedule = ReciprocalSchedule<kBlock, kBlock, 8>;
  using Accumulators = float[kWarpM / 16][kSquare / 8][4];
};

using HalfSquare = Swizzled<uint16_t, kSquare, kSquare>;  // in the order in which it is stored

template <typename C>
union Shared {
  HalfSquare stages[2][2 * C::kSquares];    // A's squares, and then B's
  TileOfSums<C::kBlock, C::kThreads> sums;  // after the mainloop
};

// A lane's part of a square, on its way to shared memory in vectors of kCount elements.
template <int kCount>
class Loaded {
 public:
  template <typename T>
  __device__ void fetch(Matrix<const T> from) {
    for_each_vector<kCount>(from, [&](int, int down, int, const T* source, bool inside) {
      vectors_[down / kCount] = inside ? *reinterpret_cast<const Bits*>(source) : Bits{};
    });
  }

  __device__ void store(HalfSquare& to) const {
    for_each_vector<kCount, uint16_t>({}, [&](int row, int down, int col, auto, bool) {
      reinterpret_cast<Bits&>(to.at(row, col, down, 0)) = vectors_[down / kCount];
    });
  }

 private:
  using Bits =
      std::conditional_t<kCount == 8, uint4, std::conditional_t<kCount == 2, uint32_t, uint16_t>>;
  Bits vectors_[kSquare / kCount];
};

// Step 23's load of the 16 x 16 piece at `line` and `k`, for a layout that is known only now.
template <bool kIsA>
__device__ void load_piece(uint32_t (&to)[4], HalfSquare* squares, bool k_major, int line, int k) {
  const int lane = threadIdx.x % 32;
  const int across = line % kSquare + 8 * (kIsA ? lane / 8 % 2 : lane / 16);
  const int along = k + 8 * (kIsA ? lane / 16 : lane / 8 % 2);
  HalfSquare& square = squares[line / kSquare];
  if (k_major) {
    ldmatrix_x4(to, &square.at(across + lane % 8, along));
  } else {
    ldmatrix_x4_trans(to, &square.at(along + lane % 8, across));
  }
}

// Adds one stage's products, for the warp's tile at (row, col) of the block's.
template <typename C, typename T>
__device__ void multiply_stage(typename C::Accumulators& acc, HalfSquare* stage,
                               const Product<T>& product, int row, int col) {
#pragma unroll
  for (int k = 0; k < kSquare; k += 16) {
    uint32_t b[kSquare / 16][4];
#pragma unroll
    for (int j = 0; j < kSquare / 16; ++j) {
      load_piece<false>(b[j], stage + C::kSquares, product.b.k_major, col + 16 * j, k);
    }
#pragma unroll
    for (int i = 0; i < C::kWarpM / 16; ++i) {
      uint32_t a[4];
      load_piece<true>(a, stage, product.a.k_major, row + 16 * i, k);
#pragma unroll
      for (int j = 0; j < kSquare / 8; ++j) {
        mma_16x8x16<T>(acc[i][j], a, b[j / 2][j % 2 * 2], b[j / 2][j % 2 * 2 + 1]);
      }
    }
  }
}

// The mainloop. A square is fetched while the one before it is multiplied, as in step 07.
template <typename C, int kCount, typename T>
__device__ void multiply(typename C::Accumulators& acc, Shared<C>& shared,
                         const Product<T>& product, BoxCorner at, int row, int col) {
  const int warp = threadIdx.x / 32;
  const bool loads_a = warp < C::kSquares;
  const Side<T>& side = loads_a ? product.a : product.b;
  const KSlice slice = k_slice_of(product.args.k, kSquare);
  const int line = (loads_a ? at.row : at.col) + warp % C::kSquares * kSquare;
  Matrix<const T> from = side.window(at.matrix, line, slice.first * kSquare);
  wait_for_earlier_kernels();

  // Single elements take a register each, and would spill if they were held during the products.
  constexpr bool kFetchesAhead = kCount > 1;
  Loaded<kCount> loaded;
#pragma unroll 1
  for (int t = -1; t < slice.count; ++t, from = side.advanced(from, kSquare)) {
    const bool more = t + 1 < slice.count;
    if (more && kFetchesAhead) loaded.fetch(from);
    if (t >= 0) multiply_stage<C>(acc, shared.stages[t % 2], product, row, col);
    if (more && !kFetchesAhead) loaded.fetch(from);
    if (more) loaded.store(shared.stages[(t + 1) % 2][warp]);
    __syncthreads();  // the next stage is complete, and nobody still reads this one
  }
}

// Both operands are loaded in vectors of kCount elements.
template <typename C, int kCount, typename T>
__global__ void __launch_bounds__(C::kThreads, C::kBlocksPerSm)
    mma_kernel(const __grid_constant__ Product<T> product,
               const __grid_constant__ typename C::Schedule schedule) {
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared<C>*>(memory);
  const BoxCorner at = schedule.corner(blockIdx.x);
  const int lane = threadIdx.x % 32;
  const int row = threadIdx.x / 32 / C::kSquares * C::kWarpM;
  const int col = threadIdx.x / 32 % C::kSquares * kSquare;
  typename C::Accumulators acc = {};
  multiply<C, kCount>(acc, shared, product, at, row, col);
  let_next_kernel_start();

#pragma unroll
  for (int v = 0; v < C::kWarpM / 16 * 16; v += 2) {
    const float* pair = &acc[v / 16][v / 4 % 4][v % 4];
    float& to = shared.sums.at(row + v / 16 * 16 + v % 4 / 2 * 8 + lane / 4,
                               col + v / 4 % 4 * 8 + lane % 4 * 2);
    reinterpret_cast<float2&>(to) = {pair[0], pair[1]};
  }
  shared.sums.finish(product.args, at);
}

}  // namespace

template <typename T>
cudaError_t launch(int tile, int slices, const Matmul<T>& args, cudaStream_t stream) {
  const Product<T> product(args, false);
  const int count = vector_size(product);
  return with_tile<std::size(kTiles)>(tile, [&](auto index) {
    using C = Config<index>;
    const typename C::Schedule schedule(args, Team{});
    const auto kernel = count == 8   ? mma_kernel<C, 8, T>
                        : count == 2 ? mma_kernel<C, 2, T>
                                     : mma_kernel<C, 1, T>;
    constexpr int kBytes = sizeof(Shared<C>);
    RETURN_IF_ERROR(
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes));
    return launch_dependent(kernel, dim3(schedule.tiles, slices), C::kThreads, kBytes, stream,
                            product, schedule);
  });
}

/// @cond
template cudaError_t launch(int, int, const Matmul<__half>&, cudaStream_t);
template cudaError_t launch(int, int, const Matmul<__nv_bfloat16>&, cudaStream_t);
/// @endcond

}  // namespace gemm_steps::tuned::mma_tiles
