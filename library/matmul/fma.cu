// SPDX-License-Identifier: MIT
/// @file
/// Step 21's kernel on the FP32 units, for every layout, batch and epilogue.
///
/// Step 21 transposes A on its way to shared memory. Here both operands stay as they are stored,
/// and a thread reads 4 values of k for each of its lines before it multiplies: along a row if the
/// operand is K-major, and down 4 rows if it is not.

#include <cuda_runtime.h>

#include <iterator>

#include "../hopper/reciprocal_schedule.cuh"
#include "../k_slice.cuh"
#include "include/launch/dependent.cuh"
#include "include/launch/with_tile.cuh"
#include "include/ptx/cp_async.cuh"
#include "kernels.cuh"
#include "product.cuh"
#include "square.cuh"
#include "tile_of_sums.cuh"

namespace gemm_steps::tuned::fma_tiles {
namespace {

template <int kIndex, bool kHasCpAsync>
struct Config {
  static constexpr bool kAsync = kHasCpAsync;
  static constexpr Tile kTile = kTiles[kIndex];
  static constexpr int kBlock = kTile.block;
  static constexpr int kThreadM = kTile.thread_m;
  static constexpr int kThreadN = kTile.thread_n;
  static constexpr int kStages = kTile.stages;
  static constexpr int kBlocksPerSm = kTile.blocks_per_sm;
  static constexpr int kThreadsAcross = kBlock / kThreadN;
  static constexpr int kThreads = kBlock / kThreadM * kThreadsAcross;
  static constexpr int kSquares = kBlock / kSquare;  // of each operand, in a stage
  static constexpr bool kIsLarge = is_large(kTile);
  using Schedule = ReciprocalSchedule<kBlock, kBlock, 8>;
  using Accumulators = float[kThreadM][kThreadN];

  static_assert(kThreads == 32 * 2 * kSquares, "each warp copies one square");
};

template <typename C>
union Shared {
  Square stages[C::kStages][2 * C::kSquares];  // A's squares, and then B's
  TileOfSums<C::kBlock, C::kThreads> sums;     // after the mainloop
};

// Which kCount of a tile's kBlock lines a thread multiplies. They are chosen so that the 128-bit
// loads of neighbouring threads fall in different banks.
template <int kBlock, int kCount, bool kKMajor>
struct Lines {
  static constexpr int kThreads = kBlock / kCount;
  int thread;

  __device__ int operator[](int i) const {
    return kKMajor ? thread + kThreads * i : 4 * (thread + kThreads * (i / 4)) + i % 4;
  }

  // values[i][j] = line i at k0 + k + j, where k0 is a multiple of 8. The swizzle repeats every 8
  // rows, so a move by a multiple of that is a constant.
  __device__ void load(float (&values)[kCount][4], Square* squares, int k0, int k) const {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      const int first = (*this)[0];
      const Vector<float, 4>* from = nullptr;
      if constexpr (kKMajor) {
        from = &squares->four_at(first, k0 + k) + kThreads * i * kSquare / 4;
      } else {
        Square& square = squares[first / kSquare + i / 4 * 4 * kThreads / kSquare];
        from = &square.four_at(k + i % 4, first % kSquare) + k0 * kSquare / 4;
      }
      const Vector<float, 4> four = *from;
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        (kKMajor ? values[i][j] : values[i / 4 * 4 + j][i % 4]) = four.values[j];
      }
    }
  }
};

// Adds the products of a stage's first `depth` values of k, in whole eights.
template <typename C, typename Rows, typename Cols>
__device__ void multiply_stage(typename C::Accumulators& acc, Square* stage, Rows rows, Cols cols,
                               int depth) {
  // The large tile has registers to load ahead, if the loop is unrolled. The others stop early.
#pragma unroll(C::kIsLarge ? kSquare / 8 : 1)
  for (int k0 = 0; k0 < (C::kIsLarge ? kSquare : depth); k0 += 8) {
#pragma unroll
    for (int k = 0; k < 8; k += 4) {
      float a[C::kThreadM][4];
      float b[C::kThreadN][4];
      rows.load(a, stage, k0, k);
      cols.load(b, stage + C::kSquares, k0, k);
#pragma unroll
      for (int step = 0; step < 4 * C::kThreadM * C::kThreadN; ++step) {
        // Odd rows run backwards, so that every multiply-add shares an operand with the last.
        const int i = step / C::kThreadN % C::kThreadM;
        const int j = i % 2 == 0 ? step % C::kThreadN : C::kThreadN - 1 - step % C::kThreadN;
        const int along = step / (C::kThreadM * C::kThreadN);
        acc[i][j] += a[i][along] * b[j][along];
      }
    }
  }
}

// The mainloop, for one layout. It leaves the tile's sums in shared memory.
template <typename C, bool kAKMajor, bool kBKMajor>
__device__ void multiply(Shared<C>& shared, const Product<float>& product, BoxCorner at) {
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  // A warp has 4 x 8 threads, in the 2 x 2 squares of step 21.
  constexpr int kWarpsAcross = C::kThreadsAcross / 8;
  const Lines<C::kBlock, C::kThreadM, kAKMajor> rows{warp / kWarpsAcross * 4 + lane / 16 * 2 +
                                                     lane / 2 % 2};
  const Lines<C::kBlock, C::kThreadN, kBKMajor> cols{warp % kWarpsAcross * 8 + lane / 4 % 4 * 2 +
                                                     lane % 2};

  const KSlice slice = k_slice_of(product.args.k, kSquare);
  const bool copies_a = warp < C::kSquares;
  const Side<float>& side = copies_a ? product.a : product.b;
  const int line = (copies_a ? at.row : at.col) + warp % C::kSquares * kSquare;
  const bool vectors = side.has_vectors_of(4);
  wait_for_earlier_kernels();

  // The copies run kStages - 1 stages ahead of the products.
  typename C::Accumulators total = {};
  for (int t = 1 - C::kStages; t < slice.count; ++t) {
    if (t >= 0) {
      if constexpr (C::kAsync)
        cp_async_wait<C::kStages - 2>();  // this warp's square of stage t has landed
      __syncthreads();                    // so has everyone's, and nobody still reads stage t - 1
    }
    if (const int next = t + C::kStages - 1; next < slice.count) {
      shared.stages[next % C::kStages][warp].template start_copy<C::kAsync>(
          side.window(at.matrix, line, (slice.first + next) * kSquare), vectors);
    }
    if constexpr (C::kAsync) cp_async_commit();
    if (t < 0) continue;

    Square* stage = shared.stages[t % C::kStages];
    const int depth = min(product.args.k - (slice.first + t) * kSquare, kSquare);
    // A sum's rounding error grows with its length. So where there are registers for it, each stage
    // is summed on its own, and then added to the total.
    if constexpr (!C::kIsLarge) {
      typename C::Accumulators sums = {};
      multiply_stage<C>(sums, stage, rows, cols, depth);
#pragma unroll
      for (int i = 0; i < C::kThreadM * C::kThreadN; ++i) {
        total[i / C::kThreadN][i % C::kThreadN] += sums[i / C::kThreadN][i % C::kThreadN];
      }
    } else {
      multiply_stage<C>(total, stage, rows, cols, depth);
    }
  }

  let_next_kernel_start();
  __syncthreads();  // nobody still reads the stages that the sums overwrite
#pragma unroll
  for (int i = 0; i < C::kThreadM; ++i) {
#pragma unroll
    for (int j = 0; j < C::kThreadN; ++j) {
      if (kBKMajor) shared.sums.at(rows[i], cols[j]) = total[i][j];
      if (kBKMajor || j % 4 != 0) continue;
      reinterpret_cast<float4&>(shared.sums.at(rows[i], cols[j])) = {
          total[i][j], total[i][j + 1], total[i][j + 2], total[i][j + 3]};
    }
  }
}

template <typename C>
__global__ void __launch_bounds__(C::kThreads, C::kBlocksPerSm)
    fma_kernel(const __grid_constant__ Product<float> product,
               const __grid_constant__ typename C::Schedule schedule) {
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared<C>*>(memory);
  const BoxCorner at = schedule.corner(blockIdx.x);
  if (product.a.k_major && product.b.k_major) {
    multiply<C, true, true>(shared, product, at);
  } else if (product.a.k_major) {
    multiply<C, true, false>(shared, product, at);
  } else if (product.b.k_major) {
    multiply<C, false, true>(shared, product, at);
  } else {
    multiply<C, false, false>(shared, product, at);
  }
  shared.sums.finish(product.args, at);
}

template <typename C>
cudaError_t launch_tile(int slices, const Matmul<float>& args, cudaStream_t stream) {
  const typename C::Schedule schedule(args, Team{});
  constexpr int kBytes = sizeof(Shared<C>);
  RETURN_IF_ERROR(
      cudaFuncSetAttribute(fma_kernel<C>, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes));
  return launch_dependent(fma_kernel<C>, dim3(schedule.tiles, slices), C::kThreads, kBytes, stream,
                          Product<float>(args, false), schedule);
}

}  // namespace

cudaError_t launch(int tile, int slices, const Matmul<float>& args, cudaStream_t stream) {
  const bool has_cp_async = require_target(80) == cudaSuccess;
  return with_tile<std::size(kTiles)>(tile, [&](auto index) {
    return has_cp_async ? launch_tile<Config<index, true>>(slices, args, stream)
                        : launch_tile<Config<index, false>>(slices, args, stream);
  });
}

}  // namespace gemm_steps::tuned::fma_tiles
