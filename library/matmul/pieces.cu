// SPDX-License-Identifier: MIT
/// @file
/// Step 20's FP32 product on Hopper's tensor cores, with no pieces in global memory.
///
/// Step 20 splits both operands before it multiplies, which takes scratch memory and two more
/// passes. Here the producers copy FP32 tiles to shared memory as they are, and split B's there.
/// Each consumer splits its own rows of A in registers, from which wgmma can read them. That also
/// spares shared memory, whose bandwidth could not carry the pieces of both operands.

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "../hopper/reciprocal_schedule.cuh"
#include "../k_slice.cuh"
#include "finish.cuh"
#include "include/check.cuh"
#include "include/descriptor.cuh"
#include "include/hopper/matmul_maps.cuh"
#include "include/hopper/ring.cuh"
#include "include/launch/clusters.cuh"
#include "include/launch/with_tile.cuh"
#include "include/matmul/fp32_fragments.cuh"
#include "include/pieces.cuh"
#include "include/ptx/cp_async_word.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/tma.cuh"
#include "include/ptx/tma_batch.cuh"
#include "include/ptx/wgmma_registers.cuh"
#include "kernels.cuh"
#include "product.cuh"
#include "square.cuh"

namespace gemm_steps::tuned::pieces {
namespace {

constexpr int kConsumerWarps = kBlockM / 16;
constexpr int kProducerWarps = 8;  // four would take longer over a stage than the tensor cores do
constexpr int kThreads = 32 * (kConsumerWarps + kProducerWarps);
constexpr int kConsumerRegisters = 208;  // 256 * (208 + 48) are the SM's 65,536
constexpr int kProducerRegisters = 48;
constexpr int kSquaresOfA = kBlockM / kSquare;
constexpr int kSteps = kSquare / 16;  // of wgmma along K, in a stage

template <int kBlockN>
struct Stage {
  Panel<Piece, kSquare> b_pieces[kPieces][kBlockN / kPanelCols];  // row-major, whatever B is
  Square squares[kSquaresOfA + kBlockN / kSquare];                // A's, and then B's
};

template <int kBlockN>
struct Shared {
  static constexpr int kStages = 224 * 1024 / sizeof(Stage<kBlockN>);
  using PipelineState = typename Ring<kStages>::PipelineState;
  Stage<kBlockN> stages[kStages];
  // A stage's squares come free before its pieces do, so each has a ring.
  Ring<kStages> squares;
  Ring<kStages> pieces;
};

// For the squares of A and of B. Only an operand that TMA can read has a map.
struct Maps {
  CUtensorMap of[2];
  bool is_made[2];
};

template <int kBlockN>
using Schedule = ReciprocalSchedule<kBlockM, kBlockN, 8>;

// A warp splits its share of B's columns. Each lane takes one value of k, and 8 columns at a time.
template <bool kKMajor, int kBlockN>
__device__ void split_b(Stage<kBlockN>& stage, int warp) {
  constexpr int kCols = kBlockN / kProducerWarps;
  const int k = threadIdx.x % 32;
  const int first = warp * kCols;
  Square& square = stage.squares[kSquaresOfA + first / kSquare];
  Vector<float, 4> values[kCols / 4];
#pragma unroll
  for (int i = 0; i < kCols; ++i) {
    if (kKMajor) values[i / 4].values[i % 4] = (&square.at(i, k))[first % kSquare * kSquare];
    if (!kKMajor && i % 4 == 0) values[i / 4] = square.four_at(k, first % kSquare + i);
  }
#pragma unroll
  for (int i = 0; i < kCols; i += 8) {
    uint32_t pairs[kPieces][4];
    split_pairs(pairs, &values[i / 4].values[0]);
#pragma unroll
    for (int p = 0; p < kPieces; ++p) {
      Piece& to = stage.b_pieces[p][first / kPanelCols].at(k, first % kPanelCols + i);
      reinterpret_cast<uint4&>(to) = {pairs[p][0], pairs[p][1], pairs[p][2], pairs[p][3]};
    }
  }
}

// Each producer warp copies one square of each stage, and then helps to split an earlier stage. The
// copies run kAhead stages ahead, across the ends of tiles.
template <int kBlockN>
__device__ void produce(Shared<kBlockN>& shared, const Product<float>& product, const Maps& maps,
                        const Schedule<kBlockN>& schedule, int warp) {
  constexpr int kAhead = Shared<kBlockN>::kStages - 2;
  typename Shared<kBlockN>::PipelineState copying;
  typename Shared<kBlockN>::PipelineState splitting;
  const auto split_oldest = [&] {
    shared.pieces.wait_until_empty(splitting);
    shared.squares.wait_until_full(splitting);
    if (product.b.k_major) {
      split_b<true>(shared.stages[splitting.stage], warp);
    } else {
      split_b<false>(shared.stages[splitting.stage], warp);
    }
    tma_fence();   // wgmma will read what was just stored
    __syncwarp();  // one lane arrives for all
    if (threadIdx.x % 32 == 0) mbarrier_arrive(shared.pieces.full[splitting.stage]);
    splitting.advance();
  };

  const KSlice slice = k_slice_of(product.args.k, kSquare);
  const bool copies = warp < kSquaresOfA + kBlockN / kSquare;
  const bool copies_a = warp < kSquaresOfA;
  const Side<float>& side = copies_a ? product.a : product.b;
  const bool vectors = side.has_vectors_of(4);
  int unsplit = 0;
  for (int tile = blockIdx.x; tile < schedule.tiles; tile += gridDim.x) {
    const BoxCorner at = schedule.corner(tile);
    const int line = (copies_a ? at.row : at.col) + warp % kSquaresOfA * kSquare;
    const int matrix = side.stride == 0 ? 0 : at.matrix;
    const bool by_tma = maps.is_made[copies_a ? 0 : 1] && line + kSquare <= side.lines;
#pragma unroll 1
    for (int t = slice.first; t < slice.first + slice.count; ++t, copying.advance()) {
      const int k = t * kSquare;
      Square& square = shared.stages[copying.stage].squares[copies ? warp : 0];
      Mbarrier& full = shared.squares.full[copying.stage];
      shared.squares.wait_until_empty(copying);
      // TMA takes far fewer instructions, but is slow to make up zeros. Each lane arrives once.
      if (copies && by_tma && k + kSquare <= side.depth) {
        if (elect_one()) {
          tma_fence();  // TMA must not overtake the ordinary loads of the square's old values
          mbarrier_arrive_expect(full, sizeof(square));
          tma_load_box(&square, maps.of[copies_a ? 0 : 1],
                       side.k_major ? BoxCorner{matrix, line, k} : BoxCorner{matrix, k, line},
                       full);
        } else {
          mbarrier_arrive(full);
        }
      } else {
        if (copies) square.start_copy(side.window(matrix, line, k), vectors);
        cp_async_arrive(full);
      }
      if (unsplit == kAhead) {
        split_oldest();
      } else {
        ++unsplit;
      }
    }
  }
#pragma unroll 1
  for (; unsplit > 0; --unsplit) split_oldest();
}

// A warp's 16 rows of A for one stage, as wgmma takes them from registers.
using Fragments = uint32_t[kSteps][kPieces][4];

// Splits 16 lines of a square of A, from `first` on.
template <bool kKMajor>
__device__ void split_a(Fragments& fragments, Square& square, int first) {
  const int lane = threadIdx.x % 32;
  float2 values[kSteps][4];
#pragma unroll
  for (int i = 0; i < 4 * kSteps; ++i) {
    // The swizzle repeats every 8 rows, so a move by a multiple of that is a constant.
    const int row = first + lane / 4;
    const int k = lane % 4 * 2;
    const int down = i % 2 * 8;
    const int along = i / 2 * 8;
    values[i / 4][i % 4] =
        kKMajor ? reinterpret_cast<const float2&>((&square.at(row, k + along))[down * kSquare])
                : float2{(&square.at(k, row + down))[along * kSquare],
                         (&square.at(k + 1, row + down))[along * kSquare]};
  }
#pragma unroll
  for (int step = 0; step < kSteps; ++step) split_pairs(fragments[step], &values[step][0].x);
}

// Starts step 20's six products, the smallest first.
template <int kBlockN>
__device__ void start_multiply(float (&partial)[kBlockN / 8][4], Fragments& a,
                               const Stage<kBlockN>& stage) {
  constexpr int kProducts[6][2] = {{kLow, kHigh},    {kHigh, kLow},    {kMiddle, kMiddle},
                                   {kMiddle, kHigh}, {kHigh, kMiddle}, {kHigh, kHigh}};
  for (auto& step : a) pin_registers(step);
  wgmma_fence();
#pragma unroll
  for (int p = 0; p < 6; ++p) {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      const uint64_t b = describe(stage.b_pieces[kProducts[p][1]][0], 16 * step, 0);
      wgmma_from_registers<Piece, false>(partial, a[step][kProducts[p][0]], b, p > 0 || step > 0);
    }
  }
  wgmma_commit();
}

// A warp finishes its 16 rows, which start at `at`.
template <int kFragments>
__device__ void store_results(float (&acc)[kFragments][4], const Product<float>& product,
                              BoxCorner at) {
  const Matmul<float>& args = product.args;
  const int matrix = output_index(at.matrix);
  if (!product.is_swapped && args.bias == nullptr && args.activation == Activation::kNone) {
#pragma unroll
    for (int i = 0; i < 4 * kFragments; ++i) acc[i / 4][i % 4] *= args.alpha;
    return store_fp32_fragments(acc, args.beta, output_of<float>(args)[matrix], at.row, at.col);
  }
  // Unrolled, this would be more code than the instruction cache holds. Registers cannot be
  // indexed, so the loop finishes the first two fragments, and moves the others up.
  const int lane = threadIdx.x % 32;
#pragma unroll 1
  for (int col = at.col; col < min(at.col + 8 * kFragments, product.b.lines); col += 16) {
#pragma unroll
    for (int v = 0; v < 8; ++v) {
      finish(product, matrix, at.row + v % 4 / 2 * 8 + lane / 4,
             col + v / 4 * 8 + lane % 4 * 2 + v % 2, acc[v / 4][v % 4]);
    }
#pragma unroll
    for (int v = 8; v < 4 * kFragments; ++v) acc[v / 4 - 2][v % 4] = acc[v / 4][v % 4];
  }
}

// The mainloop. A consumer splits the next stage's A while this one's products run.
template <int kBlockN>
__device__ void multiply(float (&acc)[kBlockN / 8][4], Shared<kBlockN>& shared,
                         typename Shared<kBlockN>::PipelineState& state, bool k_major, int stages,
                         int warp) {
  const auto take = [&](Fragments& a) {
    Square& square = shared.stages[state.stage].squares[warp / 2];
    shared.pieces.wait_until_full(state);
    if (k_major) {
      split_a<true>(a, square, warp % 2 * 16);
    } else {
      split_a<false>(a, square, warp % 2 * 16);
    }
    __syncwarp();  // one lane releases the squares for all
    shared.squares.release(state.stage, 1);
  };
  float partial[kBlockN / 8][4] = {};
  const auto multiply_stage = [&](Fragments& a, Fragments& next) {
    const int stage = state.stage;
    start_multiply(partial, a, shared.stages[stage]);
    state.advance();
    if (--stages > 0) take(next);
    wgmma_wait<0>(partial);
    for (auto& step : a) pin_registers(step);
    shared.pieces.release(stage, 1);
#pragma unroll
    for (int i = 0; i < kBlockN / 2; ++i) acc[i / 4][i % 4] += partial[i / 4][i % 4];
  };

  Fragments even = {};
  Fragments odd = {};
  if (stages > 0) take(even);
#pragma unroll 1
  while (stages > 0) {
    multiply_stage(even, odd);
    if (stages == 0) break;
    multiply_stage(odd, even);
  }
}

// A sum's rounding error grows with its length, so a long K is added up in runs. There are no
// registers for a third set of sums. But it is touched so rarely that local memory will do.
template <int kBlockN>
__device__ void multiply_in_runs(float (&acc)[kBlockN / 8][4], Shared<kBlockN>& shared,
                                 typename Shared<kBlockN>::PipelineState& state, bool k_major,
                                 int stages, int warp) {
  constexpr int kRun = kBlockN / 2;  // stages: the more sums there are to move, the less often
  volatile float earlier[kBlockN / 2];
#pragma unroll 1
  for (int done = 0;; done += kRun) {
    multiply(acc, shared, state, k_major, min(stages - done, kRun), warp);
    if (done > 0) {
#pragma unroll
      for (int i = 0; i < kBlockN / 2; ++i) acc[i / 4][i % 4] += earlier[i];
    }
    if (done + kRun >= stages) return;
#pragma unroll
    for (int i = 0; i < kBlockN / 2; ++i) {
      earlier[i] = acc[i / 4][i % 4];
      acc[i / 4][i % 4] = 0;
    }
  }
}

template <int kBlockN>
__device__ void consume(Shared<kBlockN>& shared, const Product<float>& product,
                        const Schedule<kBlockN>& schedule, int warp) {
  const KSlice slice = k_slice_of(product.args.k, kSquare);
  typename Shared<kBlockN>::PipelineState state;
  for (int tile = blockIdx.x; tile < schedule.tiles; tile += gridDim.x) {
    float acc[kBlockN / 8][4] = {};
    multiply_in_runs(acc, shared, state, product.a.k_major, slice.count, warp);
    if (tile + gridDim.x >= schedule.tiles) let_next_kernel_start();

    BoxCorner at = schedule.corner(tile);
    at.row += 16 * warp;
    if (!are_trusted(acc)) {
      const int k0 = slice.first * kSquare;
      multiply_plainly(
          acc, min(slice.count * kSquare, product.args.k - k0),
          [&](int row, int k) { return product.a.at(at.matrix, at.row + row, k0 + k); },
          [&](int k, int col) { return product.b.at(at.matrix, at.col + col, k0 + k); });
    }
    store_results(acc, product, at);
  }
}

template <int kBlockN>
__global__ void __launch_bounds__(kThreads, 1)
    pieces_kernel(const __grid_constant__ Product<float> product, const __grid_constant__ Maps maps,
                  const __grid_constant__ Schedule<kBlockN> schedule) {
  if (!kTargetHasWgmma) return;  // no other GPU is given this kernel, so its build is left empty
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared<kBlockN>*>(memory);
  const int warp = warp_index();
  if (threadIdx.x == 0) {
    // Ring::init would add a fence for TMA, but the producers have their own before each copy.
    for (int stage = 0; stage < Shared<kBlockN>::kStages; ++stage) {
      mbarrier_init(shared.squares.full[stage], 32 * kProducerWarps);
      mbarrier_init(shared.squares.empty[stage], kConsumerWarps);
      mbarrier_init(shared.pieces.full[stage], kProducerWarps);
      mbarrier_init(shared.pieces.empty[stage], kConsumerWarps);
    }
  }
  __syncthreads();  // nobody may use a barrier before it is set up
  wait_for_earlier_kernels();

  if (warp < kConsumerWarps) {
    warpgroup_grow_registers<kConsumerRegisters>();
    consume(shared, product, schedule, warp);
  } else {
    warpgroup_shrink_registers<kProducerRegisters>();
    produce(shared, product, maps, schedule, warp - kConsumerWarps);
  }
}

}  // namespace

cudaError_t launch(int tile, int slices, const Matmul<float>& args, cudaStream_t stream) {
  const bool swap = kTiles[tile].swapped;
  const Product<float> product(args, swap);
  Maps maps{};
  for (int i = 0; i < 2; ++i) {
    const Side<float>& side = i == 0 ? product.a : product.b;
    constexpr int64_t kLongestStride = int64_t{1} << 38;  // that a tensor map holds
    maps.is_made[i] = side.has_vectors_of(4) && std::min(side.lines, side.depth) >= kSquare &&
                      side.stride < kLongestStride;
    if (maps.is_made[i])
      RETURN_IF_ERROR(make_batch_map(maps.of[i], side.stored(), args.batch, kSquare));
  }
  return with_tile<std::size(kTiles)>(tile, [&](auto index) {
    constexpr int kBlockN = kTiles[index].block_n;
    const Schedule<kBlockN> schedule(swap ? swapped(args) : args, Team{});
    ClusterGrid grid{schedule.tiles, 1, kThreads};
    grid.dependent_launch = true;
    grid.rows = slices;
    return launch_clusters<Shared<kBlockN>>(pieces_kernel<kBlockN>, grid, stream, product, maps,
                                            schedule);
  });
}

}  // namespace gemm_steps::tuned::pieces
