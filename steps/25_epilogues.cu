// SPDX-License-Identifier: MIT
/// @file
/// Step 25: finish the layer while the sums are in registers.
///
/// A second kernel for a bias or an activation would read and write all of C again. Here each lane
/// applies them to its own sums, in FP32, before the one rounding. A gated layer multiplies two
/// results, which must meet in one lane. So B's tile has two halves, and a warp reads from both.
///
/// Needs compute capability 8.0. Compile: `nvcc -O3 -arch=native -c 25_epilogues.cu`

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <climits>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "include/ampere/operand.cuh"
#include "include/ampere/warp_tile.cuh"
#include "include/check.cuh"
#include "include/fragments.cuh"
#include "include/launch/device.cuh"
#include "include/launch/with_tile.cuh"
#include "include/matmul.cuh"
#include "include/matmul/activations.cuh"
#include "include/matmul/batch.cuh"
#include "include/matmul/fp32_fragments.cuh"
#include "include/matrix.cuh"
#include "include/ptx/cp_async.cuh"
#include "include/ptx/target.cuh"
#include "include/scratch.cuh"
#include "include/tiles/schedule.cuh"

namespace gemm_steps::epilogues {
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

// The mainloop, for one layout. The left half of B's tile starts at `corner.col` of `stored_left`,
// and the right half at `right_col` of `stored_right`.
template <typename C, bool kTransposeA, bool kTransposeB, typename T>
__device__ void multiply(typename C::Accumulators& acc, void* memory, Matrix<const T> stored_a,
                         Matrix<const T> stored_left, Matrix<const T> stored_right, Corner corner,
                         int right_col, int depth) {
  using A = Operand<C, C::kBlockM, !kTransposeA>;
  using B = Operand<C, C::kBlockN / 2, kTransposeB>;
  struct Tiles {
    typename A::Tile a;
    typename B::Tile b[2];
  };
  auto* tiles = static_cast<Tiles*>(memory);
  A a(stored_a, corner.row);
  B b[2] = {{stored_left, corner.col}, {stored_right, right_col}};
  const auto start_loads = [&](Tiles& to, int burst, int bursts) {
    b[0].start_copy(to.b[0], burst, bursts);
    b[1].start_copy(to.b[1], burst, bursts);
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
        const int half = 16 * j / (C::kWarpN / 2);
        const int col = C::warp_col() / 2 + 16 * j % (C::kWarpN / 2);
        B::template load<false>(next.b[j], tiles[current].b[half], col, k);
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

// acc = activation(alpha * acc + bias), for a warp's sums. Its left fragments start at column `col`
// of C. If the layer is gated, they are multiplied by the right ones, which are then of no more
// use.
template <typename C, typename T>
__device__ void finish(typename C::Accumulators& acc, const Matmul<T>& args, int col) {
  constexpr int kHalf = C::kWarpN / 16;  // fragments
  static_assert(C::kWarpN % 32 == 0, "each half must be whole pieces of 16 columns");
  const auto for_each_pair = [&](auto action) {
#pragma unroll
    for (int i = 0; i < C::kWarpM / 16; ++i) {
#pragma unroll
      for (int v = 0; v < 4 * kHalf; ++v) {
        const int offset = v / 4 * 8 + threadIdx.x % 4 * 2 + v % 2;  // from `col`
        action(acc[i][v / 4][v % 4], acc[i][kHalf + v / 4][v % 4], col + offset);
      }
    }
  };

  if (args.alpha != 1) {
    for_each_pair([&](float& left, float& right, int) { left *= args.alpha, right *= args.alpha; });
  }
  if (args.bias != nullptr) {
    // A column past the edge takes the last one's bias. Its result is never stored.
    const T* right_bias = args.bias + (args.gated ? args.n : 0);
    const int shift = args.gated ? 0 : C::kBlockN / 2;
    for_each_pair([&](float& left, float& right, int column) {
      left += static_cast<float>(args.bias[min(column, args.n - 1)]);
      right += static_cast<float>(right_bias[min(column + shift, args.n - 1)]);
    });
  }
  // The tests stay outside the loops, so that each loop is straight arithmetic.
  const auto activate = [&](auto f) {
    for_each_pair([&](float& left, float&, int) { left = f(left); });
    if (!args.gated) for_each_pair([&](float&, float& right, int) { right = f(right); });
  };
  if (args.activation == Activation::kRelu) activate([](float x) { return relu(x); });
  if (args.activation == Activation::kGelu) activate([](float x) { return gelu(x); });
  if (args.activation == Activation::kGeluTanh) activate([](float x) { return gelu_tanh(x); });
  if (args.activation == Activation::kSilu) activate([](float x) { return silu(x); });
  if (args.gated) for_each_pair([](float& gate, float& up, int) { gate *= up; });
}

// The block writes acc + beta * C to the corner of `c`, which is no wider than its tile.
template <typename C, typename Out>
__device__ void store_halves(typename C::Output& out, typename C::Accumulators& acc, float beta,
                             Matrix<Out> c) {
  if (C::slice() == 0) {
#pragma unroll
    for (int i = 0; i < 2 * C::kWarpM / 16; ++i) {
      auto& half = reinterpret_cast<float (&)[2][C::kWarpN / 16][4]>(acc[i / 2])[i % 2];
      const int row = C::warp_row() + i / 2 * 16;
      const int col = (C::warp_col() + i % 2 * C::kBlockN) / 2;
      if constexpr (std::is_same_v<Out, float>) {
        store_fp32_fragments(half, beta, c, row, col);  // four lanes already fill a sector
      } else {
        scale_fragments<false>(half, 1.0f, beta, c, row, col);
        lay_out(out.c, half, row, col);
      }
    }
  }
  if constexpr (!std::is_same_v<Out, float>) {
    __syncthreads();  // the tile of C is complete
    store_tile<C::kThreads, /*kStopsEarly=*/true>(c, out.c);
  }
}

template <typename C, typename T>
__global__ void __launch_bounds__(C::kThreads) matmul_kernel(Matmul<T> args, Operands<T> operands) {
  extern __shared__ __align__(1024) unsigned char memory[];
  // A gated tile is half as wide in C as in B, so the schedule counts the columns of B.
  const int gate = args.gated ? 2 : 1;
  const Schedule<C::kBlockM, C::kBlockN, kGroupM> schedule{args.m, gate * args.n, {1, 1}};
  const int product = blockIdx.x / schedule.tiles();
  Corner corner = schedule.corner(blockIdx.x % schedule.tiles());
  corner.col /= gate;
  const Matrix<const T> a = operands.a[product];
  const Matrix<const T> left = operands.b[product];
  const Matrix<const T> right = operands.up[product];  // B again, unless the layer is gated
  const int right_col = corner.col + (args.gated ? 0 : C::kBlockN / 2);

  // The layout is tested once, so each mainloop has only its own instructions.
  typename C::Accumulators acc = {};
  if (!args.transpose_a && !args.transpose_b) {
    multiply<C, false, false>(acc, memory, a, left, right, corner, right_col, args.k);
  } else if (!args.transpose_a) {
    multiply<C, false, true>(acc, memory, a, left, right, corner, right_col, args.k);
  } else if (!args.transpose_b) {
    multiply<C, true, false>(acc, memory, a, left, right, corner, right_col, args.k);
  } else {
    multiply<C, true, true>(acc, memory, a, left, right, corner, right_col, args.k);
  }

  cp_async_wait<0>();  // the last copies bring only zeros, but would land on the tile of C
  __syncthreads();     // nobody still reads or fills a stage
  auto& out = *reinterpret_cast<typename C::Output*>(memory);
  out.handover.add_up(acc, C::slice());  // an activation needs the whole sum
  if (C::slice() == 0) finish<C>(acc, args, corner.col + C::warp_col() / 2);
  const auto store = [&](auto c) {
    c.cols = min(c.cols, C::kBlockN / gate);
    store_halves<C>(out, acc, args.beta, c);
  };
  if (args.fp32_output) {
    store(output_of<float>(args)[product].window(corner.row, corner.col));
  } else {
    store(output_of<T>(args)[product].window(corner.row, corner.col));
  }
}

template <typename C, typename T>
cudaError_t launch_tile(const Matmul<T>& args, const Operands<T>& operands, cudaStream_t stream) {
  RETURN_IF_ERROR(cudaFuncSetAttribute(matmul_kernel<C, T>,
                                       cudaFuncAttributeMaxDynamicSharedMemorySize, C::kBytes));
  // The batch goes into the grid's x, which reaches 2^31 - 1. Its y and z stop at 65,535.
  const int width = args.gated ? C::kBlockN / 2 : C::kBlockN;
  const double tiles = 1.0 * ceil_div(args.m, C::kBlockM) * ceil_div(args.n, width);
  if (args.batch * tiles > INT_MAX) return cudaErrorInvalidConfiguration;
  const int grid = static_cast<int>(args.batch * tiles);
  cudaGetLastError();  // forget any earlier call's error, so that only the launch's is returned
  matmul_kernel<C, T><<<grid, C::kThreads, C::kBytes, stream>>>(args, operands);
  return cudaGetLastError();
}

template <typename T>
cudaError_t launch(const Matmul<T>& args, cudaStream_t stream) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (args.activation == Activation::kCustom) return cudaErrorNotSupported;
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

/// C = activation(alpha * A * B + bias) + beta * C. See include/matmul.cuh.
cudaError_t matmul(const Matmul<__half>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

/// The same in BF16.
cudaError_t matmul(const Matmul<__nv_bfloat16>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

}  // namespace gemm_steps::epilogues
