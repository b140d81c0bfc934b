// SPDX-License-Identifier: MIT
/// @file
/// Step 32: products of unequal sizes in one launch, with the sizes on the GPU.
///
/// A mixture of experts gives each expert its own number of rows, and an earlier kernel decides how
/// many. So the launcher cannot count the tiles, and a block cannot find its product by a division.
/// The launcher starts enough blocks for the worst case, which is one spare row of tiles for each
/// group. A group's end then tells where its blocks end, so a warp finds its block's group with one
/// look at the ends. The block cuts the matrices down to that group, and goes on as before.
///
/// Needs compute capability 8.0. Compile: `nvcc -O3 -arch=native -c 32_grouped.cu`

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <climits>
#include <cstdint>
#include <iterator>

#include "include/ampere/operand.cuh"
#include "include/ampere/warp_tile.cuh"
#include "include/check.cuh"
#include "include/grouped.cuh"
#include "include/launch/device.cuh"
#include "include/launch/with_tile.cuh"
#include "include/matmul/batch.cuh"
#include "include/matrix.cuh"
#include "include/ptx/cp_async.cuh"
#include "include/ptx/redux.cuh"
#include "include/ptx/target.cuh"
#include "include/scratch.cuh"
#include "include/tiles/schedule.cuh"

namespace gemm_steps::grouped {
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

constexpr int kGroupM = 16;      // rows of tiles that are worked through together
constexpr int kEndsPerLane = 4;  // loaded together, so that a warp waits only once for 128 ends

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

// What a block computes: one tile of one group, whose rows run from `start` up to `end`.
struct Job {
  int group;
  int start;
  int end;
  int tile;  // counted within the group; a spare block's is out of range
};

// The first block of a group that starts at row `start`. Any earlier group may end in a partial
// tile, so each has a row of tiles to spare. Then nobody has to add up the groups' tiles.
template <typename C, typename T>
__device__ unsigned first_block(const Grouped<T>& args, int group, unsigned start) {
  return (start / C::kBlockM + group) * ceil_div(args.n, C::kBlockN);
}

// A block belongs to the first group whose blocks reach past it. Every warp searches for itself,
// and its lanes share out the ends. The rows past the last group count as one more group.
template <typename C, typename T>
__device__ Job find_job(const Grouped<T>& args) {
  int owner = INT_MAX;
  int start = 0;
  int end = 0;
  for (int first = threadIdx.x % 32; owner == INT_MAX; first += 32 * kEndsPerLane) {
    int ends[kEndsPerLane];
#pragma unroll
    for (int i = 0; i < kEndsPerLane; ++i) {
      const int group = first + 32 * i;
      ends[i] = min(max(group < args.groups ? args.ends[group] : INT_MAX, 0), args.m);
      if (first_block<C>(args, group + 1, ends[i]) > blockIdx.x) owner = min(owner, group);
    }
    owner = warp_min(owner);
    // An end may lie before an earlier one, so the group starts at the largest of them all.
#pragma unroll
    for (int i = 0; i < kEndsPerLane; ++i) {
      if (first + 32 * i < owner) start = max(start, ends[i]);
      if (first + 32 * i == owner) end = ends[i];
    }
  }
  start = warp_max(start);
  const int tile = static_cast<int>(blockIdx.x - first_block<C>(args, owner, start));
  return {owner, start, max(warp_max(end), start), tile};
}

// If the groups cut K, they all have the same tiles, and a division finds the group as in step 24.
// Only the group's start is left to look for.
template <typename C, typename T>
__device__ Job find_job_along_k(const Grouped<T>& args) {
  const int tiles = ceil_div(args.m, C::kBlockM) * ceil_div(args.n, C::kBlockN);
  const int group = blockIdx.x / tiles;
  const int tile = blockIdx.x - group * tiles;
  const int end = args.ends[group];
  int start = 0;
#pragma unroll 1  // few calls have a second round, so more unrolling would only delay the first
  for (int first = threadIdx.x % 32; first < group; first += 32 * kEndsPerLane) {
#pragma unroll
    for (int i = 0; i < kEndsPerLane; ++i) {
      start = max(start, first + 32 * i < group ? args.ends[first + 32 * i] : 0);
    }
  }
  start = min(warp_max(start), args.k);
  return {group, start, min(max(end, start), args.k), tile};
}

// A group's rows of a matrix. To the copies and the stores, the other groups lie past its edge.
template <typename T>
__device__ Matrix<T> rows_of(Matrix<T> matrix, const Job& job) {
  return {&matrix.at(job.start, 0), job.end - job.start, matrix.cols, matrix.ld};
}

// The groups cut either the rows of C, or K.
template <typename C, bool kCutsK, typename T>
__global__ void __launch_bounds__(C::kThreads)
    grouped_kernel(Grouped<T> args, Operands<T> operands) {
  extern __shared__ __align__(1024) unsigned char memory[];
  const Job job = kCutsK ? find_job_along_k<C>(args) : find_job<C>(args);
  const Matrix<const T> a = rows_of(operands.a.first, job);
  Matrix<const T> b = operands.b[job.group];
  Matrix<T> c{args.c, args.m, args.n, args.ldc};
  if (kCutsK) {
    b = rows_of(b, job);
    c.data += job.group * args.stride_c;
  } else {
    c = rows_of(c, job);
  }
  const Schedule<C::kBlockM, C::kBlockN, kGroupM> schedule{c.rows, c.cols, {1, 1}};
  if (!kCutsK && (job.tile < 0 || job.tile >= schedule.tiles())) return;  // a spare block
  const Corner corner = schedule.corner(job.tile);
  c = c.window(corner.row, corner.col);

  auto& output = *reinterpret_cast<typename C::Output*>(memory);
  typename C::Accumulators acc = {};
  // The rows past the last group have no B, so their sums stay 0.
  if (!kCutsK && job.group == args.groups) return store_results<C>(output, acc, 1.0F, 0.0F, c);

  // The layout is tested once, so each mainloop has only its own instructions.
  if constexpr (kCutsK) {
    multiply<C, true, false>(acc, memory, a, b, corner, a.rows);
  } else if (args.transpose_b) {
    multiply<C, false, true>(acc, memory, a, b, corner, args.k);
  } else {
    multiply<C, false, false>(acc, memory, a, b, corner, args.k);
  }

  cp_async_wait<0>();  // the last copies bring only zeros, but would land on the tile of C
  __syncthreads();     // nobody still reads or fills a stage
  store_results<C>(output, acc, 1.0F, 0.0F, c);
}

// Enough rows of tiles for any ends: the whole ones of C, and a spare one for each group and for
// the rows past the last.
template <typename C, typename T>
double most_tiles_down(const Grouped<T>& args) {
  if (args.transpose_a) return 1.0 * args.groups * ceil_div(args.m, C::kBlockM);
  const int whole = args.m / C::kBlockM;
  return whole + args.groups + 1;
}

template <typename C, typename T>
cudaError_t launch_tile(const Grouped<T>& args, const Operands<T>& operands, cudaStream_t stream) {
  const auto kernel = args.transpose_a ? grouped_kernel<C, true, T> : grouped_kernel<C, false, T>;
  RETURN_IF_ERROR(
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, C::kBytes));
  const double tiles = most_tiles_down<C>(args) * ceil_div(args.n, C::kBlockN);
  if (tiles > INT_MAX) return cudaErrorInvalidConfiguration;
  const int grid = static_cast<int>(tiles);
  cudaGetLastError();  // forget any earlier call's error, so that only the launch's is returned
  kernel<<<grid, C::kThreads, C::kBytes, stream>>>(args, operands);
  return cudaGetLastError();
}

// The tile has to be chosen without the ends, so it is chosen for a batch of equal groups.
template <typename T>
Matmul<T> with_equal_groups(const Grouped<T>& args) {
  Matmul<T> batch = as_batch(args);
  if (args.transpose_a) {
    batch.k = ceil_div(args.k, args.groups);
  } else {
    batch.batch = std::clamp(args.groups, 1, args.m);  // any others are empty
    batch.m = ceil_div(args.m, batch.batch);
  }
  return batch;
}

template <typename T>
cudaError_t launch(const Grouped<T>& args, cudaStream_t stream) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (args.m == 0 || args.n == 0 || (args.transpose_a && args.groups == 0)) return cudaSuccess;
  RETURN_IF_ERROR(require_target(80));

  Operands<T> operands;
  Scratch scratch(stream, args.allocator);
  RETURN_IF_ERROR(align_operands(operands, as_batch(args), scratch, stream));
  int sm_count = 0;
  RETURN_IF_ERROR(count_sms(sm_count));
  const int tile = choose_tiling(kTiles, with_equal_groups(args), sm_count);
  return with_tile<std::size(kTiles)>(tile, [&](auto index) {
    return launch_tile<WarpConfig<T, kTiles, index>>(args, operands, stream);
  });
}

}  // namespace

/// C = A * B for each group of rows, with the groups' ends on the GPU. See include/grouped.cuh.
cudaError_t grouped(const Grouped<__half>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

/// The same in BF16.
cudaError_t grouped(const Grouped<__nv_bfloat16>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

}  // namespace gemm_steps::grouped
