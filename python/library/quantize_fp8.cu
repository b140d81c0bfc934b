// SPDX-License-Identifier: MIT
/// @file
/// gs.quantize_fp8 in one kernel. A team of threads reads a block into registers, agrees on its
/// largest finite magnitude, and rounds what it holds. So memory is read once and written once.
///
/// A thread stays in one row, given by threadIdx.y, which it shares with blockDim.x others.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cfloat>
#include <cstdint>
#include <cstring>

#include "include/check.cuh"
#include "include/fragments.cuh"
#include "include/matrix.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/target.cuh"
#include "quantize_fp8.cuh"

namespace gemm_steps::package {
namespace {

constexpr float kLargest = 448;  // of E4M3
constexpr int kChunk = 8;        // neighbours that a thread loads and stores together
constexpr int kHeld = 4;         // chunks in a thread's registers
constexpr int kFewLanes = 4;     // which hold 128 columns
constexpr int kMostThreads = 1024;

// It is kept as words, which the compiler would otherwise take apart as soon as they are loaded.
template <typename T>
struct alignas(16) Chunk {
  uint32_t words[kChunk * sizeof(T) / 4];

  __device__ float2 pair(int first) const {
    if constexpr (sizeof(T) == 2) {
      return unpack<T>(words[first / 2]);
    } else {
      return {__uint_as_float(words[first]), __uint_as_float(words[first + 1])};
    }
  }
};

// The part of one row that lies in a block. With kAligned, each of its chunks is whole, and starts
// on a 16-byte boundary.
template <typename T, bool kAligned>
struct Segment {
  const T* from;
  uint8_t* to;
  int cols;  // 0 for a row below the matrix

  // Zeros stand in for what lies outside.
  __device__ Chunk<T> load(int col) const {
    Chunk<T> chunk = {};
    if constexpr (kAligned) {
      if (col < cols) chunk = *reinterpret_cast<const Chunk<T>*>(from + col);
    } else {
      T values[kChunk] = {};
#pragma unroll
      for (int i = 0; i < kChunk; ++i) {
        if (col + i < cols) values[i] = from[col + i];
      }
      memcpy(&chunk, values, sizeof(chunk));
    }
    return chunk;
  }

  __device__ void store(int col, uint64_t bytes) const {
    if constexpr (kAligned) {
      *reinterpret_cast<uint64_t*>(to + col) = bytes;
    } else {
#pragma unroll
      for (int i = 0; i < kChunk; ++i) {
        if (col + i < cols) to[col + i] = bytes >> 8 * i;
      }
    }
  }
};

template <typename T>
__device__ float largest_finite(float largest, const Chunk<T>& chunk) {
#pragma unroll
  for (int i = 0; i < kChunk; i += 2) {
    const float2 pair = chunk.pair(i);
    if (fabsf(pair.x) <= FLT_MAX) largest = fmaxf(largest, fabsf(pair.x));
    if (fabsf(pair.y) <= FLT_MAX) largest = fmaxf(largest, fabsf(pair.y));
  }
  return largest;
}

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
    const float2 pair{divide(chunk.pair(i).x), divide(chunk.pair(i).y)};
    bytes |= uint64_t{__nv_cvt_float2_to_fp8x2(pair, __NV_SATFINITE, __NV_E4M3)} << 8 * i;
  }
  return bytes;
}

template <int kLanes>
__device__ float largest_of_lanes(float mine) {
#pragma unroll
  for (int step = 1; step < kLanes; step *= 2) mine = fmaxf(mine, __shfl_xor_sync(~0U, mine, step));
  return mine;
}

__device__ float largest_of_threads(float mine) {
  __shared__ float of_warps[kMostThreads / 32];
  const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
  const unsigned lane = thread % 32;
  const float of_warp = largest_of_lanes<32>(mine);
  if (lane == 0) of_warps[thread / 32] = of_warp;
  __syncthreads();  // every warp is about to read what the others stored
  return largest_of_lanes<32>(lane < blockDim.x * blockDim.y / 32 ? of_warps[lane] : 0);
}

template <typename T, bool kAligned>
__global__ void __launch_bounds__(kMostThreads)
    quantize_kernel(QuantizeFp8<T> args, unsigned across) {
  let_next_kernel_start();  // the product can set itself up, and prefetch its weights
  const unsigned band = blockIdx.x / across;
  const unsigned block_col = blockIdx.x % across;
  const int64_t row = band * blockDim.y + threadIdx.y;
  const int first_col = block_col * args.block_cols;
  const Segment<T, kAligned> segment{
      args.x + row * args.ld + first_col,
      static_cast<uint8_t*>(args.values) + row * args.cols + first_col,
      row < args.rows ? args.block_cols : 0};
  const int step = blockDim.x * kChunk;  // from one of a thread's chunks to the next
  wait_for_earlier_kernels();

  Chunk<T> held[kHeld];
  const auto load_round = [&](int first) {
#pragma unroll
    for (int i = 0; i < kHeld; ++i) held[i] = segment.load(first + i * step);
  };
  float largest = 0;
  int col = threadIdx.x * kChunk;
  while (true) {
    load_round(col);
#pragma unroll
    for (const Chunk<T>& chunk : held) largest = largest_finite(largest, chunk);
    if (col + kHeld * step >= segment.cols) break;
    col += kHeld * step;
  }

  const bool is_shared = blockDim.y == args.block_rows;  // the threads all have the same block
  largest = is_shared ? largest_of_threads(largest) : largest_of_lanes<kFewLanes>(largest);
  const float scale = largest > 0 ? fmaxf(largest * (1 / kLargest), FLT_MIN) : 1;
  if (threadIdx.x == 0 && (is_shared ? threadIdx.y == 0 : row < args.rows)) {
    args.scales[(is_shared ? band : row) * across + block_col] = scale;
  }

  // Backwards, since the last round is still in registers. Only a very long row has any other.
  const Divider divide(scale);
  while (true) {
#pragma unroll
    for (int i = 0; i < kHeld; ++i) {
      const int at = col + i * step;
      if (at < segment.cols) segment.store(at, round_to_e4m3(held[i], divide));
    }
    col -= kHeld * step;
    if (col < 0) break;
    load_round(col);
  }
}

template <typename T>
dim3 threads_for(const QuantizeFp8<T>& args) {
  if (args.block_rows > 1) return dim3(kFewLanes, args.block_rows);
  if (args.block_cols <= kFewLanes * kHeld * kChunk) return dim3(kFewLanes, 32);
  // A few rows cannot fill the GPU, and are done soonest with one chunk for each thread.
  const int held = args.rows <= 64 ? 1 : kHeld;
  return dim3(std::min(ceil_div(args.block_cols, 32 * held * kChunk) * 32, kMostThreads));
}

template <typename T>
cudaError_t launch(const QuantizeFp8<T>& args, cudaStream_t stream) {
  const dim3 threads = threads_for(args);
  const unsigned across = args.cols / args.block_cols;
  const int64_t blocks = int64_t{ceil_div(args.rows, static_cast<int>(threads.y))} * across;
  if (blocks > INT32_MAX) return cudaErrorInvalidConfiguration;
  const bool aligned =
      reinterpret_cast<uintptr_t>(args.x) % 16 == 0 && (args.ld | args.cols) % kChunk == 0;

  cudaLaunchAttribute dependent{};
  dependent.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  dependent.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(blocks);
  config.blockDim = threads;
  config.stream = stream;
  config.attrs = &dependent;
  config.numAttrs = require_target(90) == cudaSuccess ? 1 : 0;  // older code would not wait
  const auto kernel = aligned ? quantize_kernel<T, true> : quantize_kernel<T, false>;
  RETURN_IF_ERROR(cudaLaunchKernelEx(&config, kernel, args, across));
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
