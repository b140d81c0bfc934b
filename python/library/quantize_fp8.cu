// SPDX-License-Identifier: MIT
/// @file
/// gs.quantize_fp8 in one kernel. A team of threads reads a block into registers, agrees on its
/// largest finite magnitude, and rounds what it holds. So memory is read once and written once.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cfloat>
#include <cstdint>

#include "include/check.cuh"
#include "include/matrix.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/target.cuh"
#include "quantize_fp8.cuh"

namespace gemm_steps::package {
namespace {

constexpr float kLargest = 448;     // of E4M3
constexpr int kChunk = 8;           // neighbours that a thread loads and stores together
constexpr int kHeld = 2;            // chunks in a thread's registers
constexpr int kSmallTeam = 8;       // lanes, which hold a block of 1 x 128
constexpr int kMostThreads = 1024;  // which hold one of 128 x 128, or a row of 16384

template <typename T>
struct alignas(16) Chunk {
  T values[kChunk];
};

// One block of x, and its place in the result. Its chunks are numbered row by row.
template <typename T>
struct Block {
  const QuantizeFp8<T>& args;
  bool aligned;  // every chunk is whole, and starts on a 16-byte boundary
  int first_row;
  int first_col;

  __device__ int2 row_and_col(int chunk) const {
    constexpr int kAcross = 128 / kChunk;  // in a block of several rows
    if (args.block_rows == 1) return {first_row, first_col + chunk * kChunk};
    return {first_row + chunk / kAcross, first_col + chunk % kAcross * kChunk};
  }
  __device__ bool contains(int row, int col) const {
    return row < min(args.rows, first_row + args.block_rows) && col < first_col + args.block_cols;
  }

  // Zeros stand in for what lies outside.
  __device__ Chunk<T> load(int chunk) const {
    const auto [row, col] = row_and_col(chunk);
    const T* from = args.x + row * args.ld + col;
    Chunk<T> loaded = {};
    if (aligned) {
      if (contains(row, col)) loaded = *reinterpret_cast<const Chunk<T>*>(from);
      return loaded;
    }
#pragma unroll
    for (int i = 0; i < kChunk; ++i) {
      if (contains(row, col + i)) loaded.values[i] = from[i];
    }
    return loaded;
  }

  __device__ void store(int chunk, uint64_t bytes) const {
    const auto [row, col] = row_and_col(chunk);
    uint8_t* to = static_cast<uint8_t*>(args.values) + int64_t{row} * args.cols + col;
    if (aligned) {
      if (contains(row, col)) *reinterpret_cast<uint64_t*>(to) = bytes;
      return;
    }
#pragma unroll
    for (int i = 0; i < kChunk; ++i) {
      if (contains(row, col + i)) to[i] = bytes >> 8 * i;
    }
  }
};

// Divides by one scale with the rounding of `/`, in a third of its instructions: a product with the
// reciprocal is corrected by its remainder, which a multiply-add gives exactly.
struct Divider {
  float lift;  // a power of two, by which tiny numbers are raised so that no remainder underflows
  float divisor;
  float reciprocal;

  __device__ explicit Divider(float scale)
      : lift(scale < 0x1p-64f ? 0x1p64f : 1), divisor(scale * lift), reciprocal(1 / divisor) {}

  __device__ float operator()(float x) const {
    const float near = x * lift * reciprocal;
    const float exact = fmaf(-fmaf(near, divisor, -(x * lift)), reciprocal, near);
    return fabsf(near) <= FLT_MAX ? exact : near;  // an infinity has no remainder
  }
};

template <typename T>
__device__ uint64_t round_to_e4m3(const Chunk<T>& chunk, const Divider& divide) {
  uint64_t bytes = 0;
#pragma unroll
  for (int i = 0; i < kChunk; i += 2) {
    const float2 pair{divide(chunk.values[i]), divide(chunk.values[i + 1])};
    bytes |= uint64_t{__nv_cvt_float2_to_fp8x2(pair, __NV_SATFINITE, __NV_E4M3)} << 8 * i;
  }
  return bytes;
}

// The largest `mine` of a team, which is kSmallTeam lanes or the whole thread block.
__device__ float team_maximum(float mine, int team) {
  const auto across_lanes = [](float value, int lanes) {
    for (int step = 1; step < lanes; step *= 2) {
      value = fmaxf(value, __shfl_xor_sync(~0U, value, step));
    }
    return value;
  };
  if (team == kSmallTeam) return across_lanes(mine, kSmallTeam);

  __shared__ float of_warps[kMostThreads / 32];
  const int lane = threadIdx.x % 32;
  const float of_warp = across_lanes(mine, 32);
  if (lane == 0) of_warps[threadIdx.x / 32] = of_warp;
  __syncthreads();  // every warp is about to read what the others stored
  return across_lanes(lane < team / 32 ? of_warps[lane] : 0, 32);
}

template <typename T>
__global__ void __launch_bounds__(kMostThreads, 2)
    quantize_kernel(const __grid_constant__ QuantizeFp8<T> args, int team, bool aligned) {
  let_next_kernel_start();  // the product can set itself up, and prefetch its weights
  const bool is_small = team == kSmallTeam;
  const int member = is_small ? threadIdx.x % kSmallTeam : threadIdx.x;
  const unsigned index =
      is_small ? blockIdx.x * (blockDim.x / kSmallTeam) + threadIdx.x / kSmallTeam : blockIdx.x;
  const unsigned across = args.cols / args.block_cols;
  const Block<T> block{args, aligned, static_cast<int>(index / across * args.block_rows),
                       static_cast<int>(index % across * args.block_cols)};
  const int chunks = args.block_rows * ceil_div(args.block_cols, kChunk);
  wait_for_earlier_kernels();

  Chunk<T> held[kHeld];
  const auto load_round = [&](int first) {
#pragma unroll
    for (int i = 0; i < kHeld; ++i) held[i] = block.load(first + i * team + member);
  };
  float largest = 0;
  int first = 0;
  for (;; first += kHeld * team) {
    load_round(first);
#pragma unroll
    for (int i = 0; i < kHeld * kChunk; ++i) {
      const float size = fabsf(held[i / kChunk].values[i % kChunk]);
      if (size <= FLT_MAX) largest = fmaxf(largest, size);
    }
    if (first + kHeld * team >= chunks) break;
  }

  largest = team_maximum(largest, team);
  const float scale = largest > 0 ? fmaxf(largest * (1 / kLargest), FLT_MIN) : 1;
  if (member == 0 && block.first_row < args.rows) args.scales[index] = scale;

  // Backwards, since the last round is still in registers. Only a very long row has any other.
  const Divider divide(scale);
  for (;; load_round(first)) {
#pragma unroll
    for (int i = 0; i < kHeld; ++i) {
      block.store(first + i * team + member, round_to_e4m3(held[i], divide));
    }
    first -= kHeld * team;
    if (first < 0) break;
  }
}

template <typename T>
cudaError_t launch(const QuantizeFp8<T>& args, cudaStream_t stream) {
  const int chunks = args.block_rows * ceil_div(args.block_cols, kChunk);
  const bool is_small = chunks <= kSmallTeam * kHeld;
  const int threads = is_small ? 256 : std::min(ceil_div(chunks, 32 * kHeld) * 32, kMostThreads);
  const int team = is_small ? kSmallTeam : threads;
  const int64_t blocks =
      int64_t{ceil_div(args.rows, args.block_rows)} * (args.cols / args.block_cols);
  if (blocks > 1 << 30) return cudaErrorInvalidConfiguration;
  const bool aligned =
      reinterpret_cast<uintptr_t>(args.x) % 16 == 0 && (args.ld | args.cols) % kChunk == 0;

  cudaLaunchAttribute dependent{};
  dependent.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  dependent.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(ceil_div(static_cast<int>(blocks), threads / team));
  config.blockDim = dim3(threads);
  config.stream = stream;
  config.attrs = &dependent;
  config.numAttrs = require_target(90) == cudaSuccess ? 1 : 0;  // older code would not wait
  RETURN_IF_ERROR(cudaLaunchKernelEx(&config, quantize_kernel<T>, args, team, aligned));
  return cudaSuccess;
}

}  // namespace

/// See quantize_fp8.cuh. A block's largest finite value becomes 448, and infinities saturate.
cudaError_t quantize_fp8(const QuantizeFp8<float>& args, cudaStream_t stream) {
  return launch(args, stream);
}

/// The same from FP16.
cudaError_t quantize_fp8(const QuantizeFp8<__half>& args, cudaStream_t stream) {
  return launch(args, stream);
}

/// The same from BF16.
cudaError_t quantize_fp8(const QuantizeFp8<__nv_bfloat16>& args, cudaStream_t stream) {
  return launch(args, stream);
}

}  // namespace gemm_steps::package
