// SPDX-License-Identifier: MIT
/// @file
/// Step 28: 4-bit weights, widened in registers.
///
/// With a few tokens, a layer takes as long as its weights take to read. So the weights stay 4 bits
/// wide in memory, in L2 and in shared memory, and become 16-bit numbers only in the registers from
/// which mma.sync takes them. They are packed beforehand, in the order of its fragments.
///
/// The weights are the instruction's A operand and the tokens are its B, so a warp computes a piece
/// of C transposed. A block has few elements of C, so its warps share out the groups along K.
///
/// Needs compute capability 8.0. Compile: `nvcc -O3 -arch=native -c 28_int4.cu`

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <iterator>
#include <type_traits>

#include "include/ampere/swizzled.cuh"
#include "include/check.cuh"
#include "include/fragments.cuh"
#include "include/int4_linear.cuh"
#include "include/launch/choice.cuh"
#include "include/launch/device.cuh"
#include "include/launch/with_tile.cuh"
#include "include/matrix.cuh"
#include "include/ptx/cp_async.cuh"
#include "include/ptx/mma.cuh"
#include "include/ptx/pairs.cuh"
#include "include/ptx/target.cuh"
#include "include/repack.cuh"
#include "include/scratch.cuh"

namespace gemm_steps::int4_weights {  // `int4` would hide CUDA's type of that name
namespace {

struct Tiling {
  int block_m;  // tokens
  int block_n;  // rows of weights
  int warps;    // on an SM; each takes the whole tile, for a share of the groups
  int speed;    // fitted: elements of C in a given time, in percent of the best tile's
};
constexpr Tiling kTiles[] = {
    {.block_m = 8, .block_n = 32, .warps = 16, .speed = 47},
    {.block_m = 8, .block_n = 112, .warps = 8, .speed = 50},
    {.block_m = 16, .block_n = 16, .warps = 16, .speed = 48},
    {.block_m = 16, .block_n = 32, .warps = 16, .speed = 65},
    {.block_m = 16, .block_n = 48, .warps = 12, .speed = 70},
    {.block_m = 16, .block_n = 64, .warps = 12, .speed = 72},
    {.block_m = 16, .block_n = 112, .warps = 8, .speed = 75},
    {.block_m = 32, .block_n = 32, .warps = 8, .speed = 84},
    {.block_m = 32, .block_n = 48, .warps = 8, .speed = 92},
    {.block_m = 32, .block_n = 64, .warps = 8, .speed = 100},
};
constexpr int kDepth = kInt4Group / 2;  // of a stage, in which a lane has 16 bytes of each strip
constexpr float kShrink = 512;          // widen() gives the integers divided by this

template <typename Element, int kIndex>
struct Config {
  using T = Element;
  static constexpr int kBlockM = kTiles[kIndex].block_m;
  static constexpr int kBlockN = kTiles[kIndex].block_n;
  static constexpr int kWarps = kTiles[kIndex].warps;
  static constexpr int kStrips = kBlockN / kInt4Strip;  // a strip is the 16 rows of an mma's A
  static constexpr int kOctets = kBlockM / 8;           // and 8 tokens are the columns of its B
  static_assert(kBlockN % kInt4Strip == 0 && kBlockM % 8 == 0, "tiles are whole fragments");
  static_assert(kStrips <= 16, "two lanes copy the scales of each strip");
  static_assert(kWarps <= 32 && kWarps % 2 == 0, "a block has these warps, or half of them");

  using Sums = float[kStrips][kOctets][4];

  // One group, in two stages.
  struct Stages {
    Swizzled<T, kBlockM, kDepth> a[2];
    uint4 weights[2][kStrips][32];
    uint32_t scales[kStrips][8];  // for rows r and r + 8; they come with the second stage
  };

  // No warp needs what another has copied, so each has shared memory of its own.
  union Shared {
    Stages stages;
    float4 sums[kStrips][kOctets][32];  // after the mainloop
  };
  static_assert(kWarps * sizeof(Shared) <= 99 * 1024, "RTX cards give a block 99 KiB at most");
};

__device__ inline int warps() { return blockDim.x / 32; }

// Turns a lane's 8 weights into the 4 registers of an A fragment. Masked, and left where it is, a
// nibble is already a 16-bit float, since the smallest floats count in units of the least one. An
// exact multiply-add changes the unit to 1/512, and takes off the 8 that was added.
template <typename T>
__device__ void widen(uint32_t (&to)[4], uint32_t word) {
  constexpr int kLeast = std::is_same_v<T, __half> ? -24 : -133;
  constexpr uint32_t kLowFactor = kPowerOfTwo<T, -9 - kLeast>;
  constexpr uint32_t kHighFactor = kPowerOfTwo<T, -9 - kLeast - 4>;
  constexpr uint32_t kMinusEight = 0x80008000 | kPowerOfTwo<T, -9 + 3>;
  to[0] = fma_pairs<T>(word & 0x000f000f, kLowFactor, kMinusEight);
  to[1] = fma_pairs<T>(word & 0x00f000f0, kHighFactor, kMinusEight);
  to[2] = fma_pairs<T>(word >> 8 & 0x000f000f, kLowFactor, kMinusEight);
  to[3] = fma_pairs<T>(word >> 8 & 0x00f000f0, kHighFactor, kMinusEight);
}

// A lane's place in its warp's next group.
template <typename C, typename T = typename C::T>
struct Source {
  int strips;         // of all the weights
  int strips_inside;  // from the block's first strip to the end of the weights
  Matrix<const T> a;
  const uint4* weights;
  const T* scales;

  __device__ Source(const Int4Linear<T>& args, int token, int strip, int group)
      : strips(ceil_div(args.n, kInt4Strip)), strips_inside(strips - strip) {
    const int lane = threadIdx.x % 32;
    const size_t piece = static_cast<size_t>(group) * strips + strip;
    a = Matrix<const T>{args.a, args.m, args.k, args.lda}.window(token + lane / 8,
                                                                 group * kInt4Group + lane % 8 * 8);
    weights = reinterpret_cast<const uint4*>(args.weights) + piece * 64 + lane;
    scales = args.scales + piece * kInt4Strip + lane * 8;
  }

  // Starts the copies of one half of the group, and moves on after the second. Zeros stand in for
  // the tokens and the strips that there are not.
  __device__ void start_copy(typename C::Stages& to, int half, bool exists) {
    const int lane = threadIdx.x % 32;
    if (exists) {
#pragma unroll
      for (int i = 0; i < C::kStrips; ++i) {
        cp_async_16(&to.weights[half][i][lane], weights + 64 * i + 32 * half, i < strips_inside);
      }
      if (half == 1 && lane < 2 * C::kStrips) {
        cp_async_16(&to.scales[lane / 2][lane % 2 * 4], scales, lane / 2 < strips_inside);
      }
#pragma unroll
      for (int row = 0; row < C::kBlockM; row += 4) {
        cp_async_16(&to.a[half].at(lane / 8, lane % 8 * 8, row, 0), &a.at(row, 0) + half * kDepth,
                    row < a.rows);
      }
    }
    cp_async_commit();
    if (half == 0) return;
    a = a.window(0, warps() * kInt4Group);
    weights += static_cast<size_t>(strips) * warps() * 64;
    scales += static_cast<size_t>(strips) * warps() * kInt4Strip;
  }
};

// A whole stage in a lane's registers, with the weights still packed.
template <typename C>
struct Fragments {
  uint4 weights[C::kStrips];               // a word for each 16 of K
  uint32_t a[C::kOctets][kDepth / 32][4];  // two registers for each 16 of K
  uint32_t scales[C::kStrips];

  __device__ void load(typename C::Stages& from, int half) {
    const int lane = threadIdx.x % 32;
#pragma unroll
    for (int i = 0; i < C::kStrips; ++i) {
      weights[i] = from.weights[half][i][lane];
      if (half == 1) scales[i] = from.scales[i][lane / 4];
    }
#pragma unroll
    for (int k = 0; k < kDepth; k += 32) {
#pragma unroll
      for (int j = 0; j < C::kOctets; ++j) {
        ldmatrix_x4(a[j][k / 32], &from.a[half].at(lane % 8, lane / 8 * 8, 8 * j, k));
      }
    }
  }
};

template <typename C>
__device__ void multiply_stage(typename C::Sums& sums, const Fragments<C>& frags) {
#pragma unroll
  for (int step = 0; step < kDepth / 16; ++step) {
#pragma unroll
    for (int i = 0; i < C::kStrips; ++i) {
      const uint4 words = frags.weights[i];
      const uint32_t by_step[] = {words.x, words.y, words.z, words.w};
      uint32_t wide[4];
      widen<typename C::T>(wide, by_step[step]);
#pragma unroll
      for (int j = 0; j < C::kOctets; ++j) {
        const uint32_t* tokens = &frags.a[j][step / 2][step % 2 * 2];
        mma_16x8x16<typename C::T>(sums[i][j], wide, tokens[0], tokens[1]);
      }
    }
  }
}

// All of a group's products in one sum have the same scale, so it multiplies just the sum.
template <typename C>
__device__ void add_scaled(typename C::Sums& acc, const typename C::Sums& sums,
                           const Fragments<C>& frags) {
#pragma unroll
  for (int i = 0; i < C::kStrips; ++i) {
    const float2 scale = unpack<typename C::T>(frags.scales[i]);
#pragma unroll
    for (int j = 0; j < 4 * C::kOctets; ++j) {
      acc[i][j / 4][j % 4] += (j % 4 < 2 ? scale.x : scale.y) * sums[i][j / 4][j % 4];
    }
  }
}

// Adds up the warps' sums in a fixed order, and writes them to the corner of `c`, transposed.
template <typename C, typename T>
__device__ void store_results(typename C::Shared* shared, const typename C::Sums& acc,
                              Matrix<T> c) {
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int f = 0; f < C::kStrips * C::kOctets; ++f) {
    const float* sum = acc[f / C::kOctets][f % C::kOctets];
    shared[warp].sums[f / C::kOctets][f % C::kOctets][lane] = {sum[0], sum[1], sum[2], sum[3]};
  }
  __syncthreads();  // every warp has handed over
  for (int f = warp; f < C::kStrips * C::kOctets; f += warps()) {
    float4 total = {};
#pragma unroll 4
    for (int other = 0; other < warps(); ++other) {
      const float4 part = shared[other].sums[f / C::kOctets][f % C::kOctets][lane];
      total = {total.x + part.x, total.y + part.y, total.z + part.z, total.w + part.w};
    }
    const uint32_t pairs[] = {pack<T>(kShrink * total.x, kShrink * total.y),
                              pack<T>(kShrink * total.z, kShrink * total.w)};
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = f % C::kOctets * 8 + lane % 4 * 2 + i % 2;
      const int col = f / C::kOctets * kInt4Strip + lane / 4 + i / 2 * 8;
      const uint16_t bits = pairs[i / 2] >> 16 * (i % 2);
      if (c.contains(row, col)) reinterpret_cast<uint16_t&>(c.at(row, col)) = bits;
    }
  }
}

template <typename C, typename T>
__global__ void __launch_bounds__(32 * C::kWarps, 1) int4_linear_kernel(Int4Linear<T> args) {
  extern __shared__ __align__(128) unsigned char memory[];
  auto* shared = reinterpret_cast<typename C::Shared*>(memory);
  const int warp = __shfl_sync(~0U, threadIdx.x / 32, 0);  // tells the compiler that lanes agree
  const int tiles_down = ceil_div(args.m, C::kBlockM);  // these share weights, so they run together
  const int token = blockIdx.x % tiles_down * C::kBlockM;
  const int strip = blockIdx.x / tiles_down * C::kStrips;
  const int groups = args.k / kInt4Group;

  typename C::Stages& stages = shared[warp].stages;
  Source<C> source(args, token, strip, warp);
  source.start_copy(stages, 0, warp < groups);
  source.start_copy(stages, 1, warp < groups);

  typename C::Sums acc = {};
  for (int group = warp; group < groups; group += warps()) {
    typename C::Sums sums = {};
    Fragments<C> frags;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      cp_async_wait<1>();  // this lane's part of the stage has landed
      __syncwarp();        // so has every lane's
      frags.load(stages, half);
      __syncwarp();  // the stage is in registers, so it is refilled before it is multiplied
      source.start_copy(stages, half, group + warps() < groups);
      multiply_stage<C>(sums, frags);
    }
    add_scaled<C>(acc, sums, frags);
  }

  const Matrix<T> c{args.c, args.m, args.n, args.ldc};
  store_results<C>(shared, acc, c.window(token, strip * kInt4Strip));
}

template <typename C, typename T>
cudaError_t launch_tile(const Int4Linear<T>& args, int sm_count, cudaStream_t stream) {
  constexpr int kBytes = sizeof(typename C::Shared);
  RETURN_IF_ERROR(cudaFuncSetAttribute(
      int4_linear_kernel<C, T>, cudaFuncAttributeMaxDynamicSharedMemorySize, C::kWarps * kBytes));
  // With blocks to spare, two share an SM, so that one works while the other starts or finishes.
  const int grid = ceil_div(args.m, C::kBlockM) * ceil_div(args.n, C::kBlockN);
  const int block_warps = grid > sm_count ? C::kWarps / 2 : C::kWarps;
  cudaGetLastError();  // forget any earlier call's error, so that only the launch's is returned
  int4_linear_kernel<C, T><<<grid, 32 * block_warps, block_warps * kBytes, stream>>>(args);
  return cudaGetLastError();
}

template <typename T>
cudaError_t launch(Int4Linear<T> args, cudaStream_t stream) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (args.m == 0 || args.n == 0) return cudaSuccess;
  if (!has_few_enough_tiles(args.m, args.n)) return cudaErrorInvalidConfiguration;
  RETURN_IF_ERROR(require_target(80));

  Matrix<const T> a{args.a, args.m, args.k, args.lda};
  Scratch scratch(stream, args.allocator);
  if (!a.aligned()) RETURN_IF_ERROR(repack(a, scratch, stream));
  args.a = a.data;
  args.lda = a.ld;
  int sm_count = 0;
  RETURN_IF_ERROR(count_sms(sm_count));
  const int tile = choose_tile(kTiles, args.m, args.n, sm_count);
  return with_tile<std::size(kTiles)>(
      tile, [&](auto index) { return launch_tile<Config<T, index>>(args, sm_count, stream); });
}

}  // namespace

/// C = A * transpose(W), with W packed by pack_int4(). See include/int4_linear.cuh.
cudaError_t int4_linear(const Int4Linear<__half>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

/// The same in BF16.
cudaError_t int4_linear(const Int4Linear<__nv_bfloat16>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

}  // namespace gemm_steps::int4_weights
