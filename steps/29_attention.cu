// SPDX-License-Identifier: MIT
/// @file
/// Step 29: two products and an online softmax, with nothing written between.
///
/// Attention is softmax(scale * Q * K^T) * V. As two batched products it spends its time on writing
/// and reading the scores, Q * K^T. Here a block keeps some queries and walks along the keys. Each
/// tile of scores turns into weights in the registers where it was summed, and goes straight into
/// the second product. A running maximum and a running sum make the softmax come out right.
///
/// Needs compute capability 8.0. Compile: `nvcc -O3 -arch=native -c 29_attention.cu`

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "include/ampere/swizzled.cuh"
#include "include/ampere/warp_tile.cuh"
#include "include/attention.cuh"
#include "include/attention/heads.cuh"
#include "include/check.cuh"
#include "include/fragments.cuh"
#include "include/matrix.cuh"
#include "include/ptx/cp_async.cuh"
#include "include/ptx/mma.cuh"
#include "include/ptx/special.cuh"
#include "include/ptx/target.cuh"
#include "include/scratch.cuh"
#include "include/tiles/patch.cuh"
#include "include/tiles/schedule.cuh"

namespace gemm_steps::attention {
namespace {

constexpr int kBlockM = 128;  // queries in a block
constexpr int kBlockN = 64;   // keys in a tile
constexpr int kWarpM = 32;    // queries in a warp, which has whole rows to itself
constexpr int kGroupM = 8;    // heads that are worked through together

constexpr int kThreads = kBlockM / kWarpM * 32;
constexpr int kBands = kWarpM / 16;  // a warp's rows of fragments
constexpr int kRows = 2 * kBands;    // the rows of which a lane holds a part
static_assert(kBlockM % kWarpM == 0 && kThreads <= 1024, "warps must share the queries evenly");
static_assert(kWarpM % 16 == 0 && kBlockN % 16 == 0, "tensor cores work on pieces of 16 x 16");

template <typename T, int kDepth>
struct Tiles {
  Swizzled<T, kBlockM, kDepth> q;
  Swizzled<T, kBlockN, kDepth> k;
  Swizzled<T, kBlockN, kDepth> v;
};

using Scores = float[kBands][kBlockN / 8][4];
template <int kDepth>
using Output = float[kBands][kDepth / 8][4];

// A lane's value number j in one of its rows. Of each 16 x 8 fragment, it has two rows of two.
template <int kFragments>
__device__ float& at(float (&acc)[kBands][kFragments][4], int row, int j) {
  return acc[row / 2][j / 2][row % 2 * 2 + j % 2];
}

// The softmax of one row, as far as it has got.
struct Running {
  float max = -FLT_MAX;  // of the scaled scores
  float sum = 0;         // of this lane's weights, each 2^(scaled score - max)
};

__device__ unsigned lane() { return threadIdx.x % 32; }
__device__ unsigned warp_row() { return threadIdx.x / 32 * kWarpM; }

// Four neighbouring lanes share a row.
__device__ float max_of_row(float x) {
  x = fmaxf(x, __shfl_xor_sync(0xffffffff, x, 1));
  return fmaxf(x, __shfl_xor_sync(0xffffffff, x, 2));
}
__device__ float sum_of_row(float x) {
  x += __shfl_xor_sync(0xffffffff, x, 1);
  return x + __shfl_xor_sync(0xffffffff, x, 2);
}

// Starts to fill a tile from row `first` on. Zeros stand in for rows past the end.
template <typename T, int kLength, int kDepth>
__device__ void start_copy(Swizzled<T, kLength, kDepth>& tile, Matrix<const T> from, int first) {
  using P = LinePatch<kThreads, kLength, kDepth>;
  from = from.window(first + P::thread_row(), P::thread_col());
#pragma unroll
  for (int i = 0; i < P::kMoves; ++i) {
    cp_async_16(&tile.at(P::thread_row(), P::thread_col(), P::row(i), P::col(i)),
                &from.at(P::row(i), 0) + P::col(i), P::row(i) < from.rows);
  }
  cp_async_commit();
}

// scores += Q * K^T. The sums run along the rows of both, as in step 23's layout NT.
template <typename T, int kDepth>
__device__ void multiply_keys(Scores& scores, Tiles<T, kDepth>& tiles) {
  constexpr int kUnroll = kTarget >= 100 ? 4 : kDepth / 16;  // with more, Blackwell would spill
#pragma unroll kUnroll
  for (int k = 0; k < kDepth; k += 16) {
    uint32_t q[kBands][4];
#pragma unroll
    for (int i = 0; i < kBands; ++i) {
      ldmatrix_x4(q[i], &tiles.q.at(warp_row() + lane() % 16, lane() / 16 * 8, 16 * i, k));
    }
#pragma unroll
    for (int j = 0; j < kBlockN / 8; j += 2) {
      uint32_t keys[4];
      ldmatrix_x4(keys, &tiles.k.at(lane() / 16 * 8 + lane() % 8, lane() / 8 % 2 * 8, 8 * j, k));
#pragma unroll
      for (int i = 0; i < kBands; ++i) {
        mma_16x8x16<T>(scores[i][j], q[i], keys[0], keys[1]);
        mma_16x8x16<T>(scores[i][j + 1], q[i], keys[2], keys[3]);
      }
    }
  }
}

// Gives the scores the scale's sign, and -infinity to each key that its query does not see.
__device__ void mask(Scores& scores, float sign, int query0, int key0, int keys, bool causal) {
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    const int query = query0 + warp_row() + 8 * row + lane() / 4;
    const int seen = (causal ? min(keys, query + 1) : keys) - key0 - lane() % 4 * 2;
#pragma unroll
    for (int j = 0; j < kBlockN / 4; ++j) {
      at(scores, row, j) = j / 2 * 8 + j % 2 < seen ? sign * at(scores, row, j) : -INFINITY;
    }
  }
}

// The online softmax: turns a tile's scores into weights, each 2^(factor * score - max).
template <int kDepth>
__device__ void weigh(Scores& scores, Running (&rows)[kRows], Output<kDepth>& out, float factor) {
  float shrink[kRows];
  bool rose = false;
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    float top = at(scores, row, 0);
#pragma unroll
    for (int j = 1; j < kBlockN / 4; ++j) top = fmaxf(top, at(scores, row, j));
    const float max = fmaxf(rows[row].max, factor * max_of_row(top));
    shrink[row] = fast_exp2(rows[row].max - max);  // corrects all that was weighed by the old max
    rose |= max > rows[row].max;
    rows[row] = {max, rows[row].sum * shrink[row]};
  }
  if (__any_sync(0xffffffff, rose)) {  // otherwise, every shrink is 1
#pragma unroll
    for (int i = 0; i < kRows * kDepth / 4; ++i) at(out, i % kRows, i / kRows) *= shrink[i % kRows];
  }
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
#pragma unroll
    for (int j = 0; j < kBlockN / 4; ++j) {
      at(scores, row, j) = fast_exp2(fmaf(factor, at(scores, row, j), -rows[row].max));
      rows[row].sum += at(scores, row, j);
    }
  }
}

// out += weights * V. Two accumulators that lie side by side hold, in each lane, the very elements
// that mma wants from that lane in a 16 x 16 A operand. So they only have to be rounded and packed.
template <typename T, int kDepth>
__device__ void multiply_values(Output<kDepth>& out, const Scores& weights,
                                Tiles<T, kDepth>& tiles) {
#pragma unroll
  for (int k = 0; k < kBlockN; k += 16) {
    uint32_t p[kBands][4];
#pragma unroll
    for (int i = 0; i < kBands; ++i) {
      const float* left = weights[i][k / 8];
      const float* right = weights[i][k / 8 + 1];
      p[i][0] = pack<T>(left[0], left[1]);    // top left
      p[i][1] = pack<T>(left[2], left[3]);    // bottom left
      p[i][2] = pack<T>(right[0], right[1]);  // top right
      p[i][3] = pack<T>(right[2], right[3]);  // bottom right
    }
#pragma unroll
    for (int j = 0; j < kDepth / 8; j += 2) {
      uint32_t values[4];
      ldmatrix_x4_trans(values, &tiles.v.at(lane() % 16, lane() / 16 * 8, k, 8 * j));
#pragma unroll
      for (int i = 0; i < kBands; ++i) {
        mma_16x8x16<T>(out[i][j], p[i], values[0], values[1]);
        mma_16x8x16<T>(out[i][j + 1], p[i], values[2], values[3]);
      }
    }
  }
}

// Divides each row by the sum of its weights, and writes the block's rows by way of `staged`.
template <typename T, int kDepth>
__device__ void store_output(Matrix<T> to, Output<kDepth>& out, const Running (&rows)[kRows],
                             Swizzled<T, kBlockM, kDepth>& staged) {
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    const float sum = sum_of_row(rows[row].sum);
    const float share = sum == 0 ? 0 : fast_reciprocal(sum);  // with no keys, the result is 0
#pragma unroll
    for (int j = 0; j < kDepth / 4; ++j) at(out, row, j) *= share;
    if (row % 2 == 1) lay_out(staged, out[row / 2], warp_row() + row / 2 * 16, 0);
  }
  __syncthreads();  // the tile is complete
  store_tile<kThreads>(to, staged);
}

template <typename T, int kDepth>
__global__ void __launch_bounds__(kThreads)
    attention_kernel(Attention<T> args, float sign, float factor) {
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& tiles = *reinterpret_cast<Tiles<T, kDepth>*>(memory);

  // Step 12's order, with a head for each row. The last queries of a head come first, because under
  // a causal mask they have the most keys, and the grid should end on short blocks.
  const int blocks = ceil_div(args.queries, kBlockM);
  const Corner place =
      Schedule<1, 1, kGroupM>{args.batch * args.heads, blocks, {1, 1}}.corner(blockIdx.x);
  const int sequence = place.row / args.heads;
  const int head = place.row % args.heads;
  const int key_head = head / (args.heads / args.key_heads);
  const int query0 = (blocks - 1 - place.col) * kBlockM;
  const int keys = args.causal ? min(args.keys, query0 + kBlockM) : args.keys;  // that it needs
  const int seen_by_all = args.causal ? min(keys, query0 + 1) : keys;

  const Matrix<const T> q = head_of(args.q, sequence, head, args.queries, kDepth);
  const Matrix<const T> k = head_of(args.k, sequence, key_head, keys, kDepth);
  const Matrix<const T> v = head_of(args.v, sequence, key_head, keys, kDepth);
  start_copy(tiles.q, q, query0);
  start_copy(tiles.k, k, 0);
  Output<kDepth> out = {};
  Running rows[kRows];
  for (int key0 = 0; key0 < keys; key0 += kBlockN) {
    cp_async_wait<0>();
    __syncthreads();  // these keys have landed, and nobody still reads the last values
    start_copy(tiles.v, v, key0);
    Scores scores = {};
    multiply_keys(scores, tiles);

    cp_async_wait<0>();
    __syncthreads();  // the values have landed, and nobody still reads these keys
    const bool hides_keys = key0 + kBlockN > seen_by_all;
    if (hides_keys || sign < 0) mask(scores, sign, query0, key0, keys, args.causal);
    start_copy(tiles.k, k, key0 + kBlockN);
    weigh<kDepth>(scores, rows, out, factor);
    multiply_values(out, scores, tiles);
  }

  cp_async_wait<0>();
  __syncthreads();  // even if there were no keys, Q has landed in the tile that the output takes
  // Keeping `sequence` and `head` would spill. The shuffle makes the compiler work them out again.
  const int again = __shfl_sync(0xffffffff, place.row, 0);
  const auto to = head_of(args.out, again / args.heads, again % args.heads, args.queries, kDepth);
  store_output(to.window(query0, 0), out, rows, tiles.q);
}

template <int kDepth, typename T>
cudaError_t launch_depth(const Attention<T>& args, int grid, cudaStream_t stream) {
  constexpr int kBytes = sizeof(Tiles<T, kDepth>);
  static_assert(kBytes <= 99 * 1024, "RTX cards give a block 99 KiB at most");
  RETURN_IF_ERROR(cudaFuncSetAttribute(attention_kernel<T, kDepth>,
                                       cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes));
  // e^(scale * x) is 2^(factor * x). The factor must be above 0, so that the largest score stays
  // the largest, and a hidden key's -infinity stays what it is.
  const float scale = scale_of(args);
  const float factor = fmaxf(fabsf(scale) * 1.44269504f, FLT_MIN);  // log2(e)
  const float sign = copysignf(1, scale);
  cudaGetLastError();  // forget any earlier call's error, so that only the launch's is returned
  attention_kernel<T, kDepth><<<grid, kThreads, kBytes, stream>>>(args, sign, factor);
  return cudaGetLastError();
}

template <typename T>
cudaError_t launch(Attention<T> args, cudaStream_t stream) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (args.key_lengths != nullptr || args.causal_from_end) return cudaErrorNotSupported;
  const double blocks = 1.0 * args.batch * args.heads * ceil_div(args.queries, kBlockM);
  if (blocks == 0) return cudaSuccess;
  if (blocks > kMaxSize) return cudaErrorInvalidConfiguration;
  RETURN_IF_ERROR(require_target(80));

  Scratch scratch(stream, args.allocator);
  RETURN_IF_ERROR(align_inputs(args, scratch, stream));
  const auto chosen = args.depth == 64 ? launch_depth<64, T> : launch_depth<128, T>;
  return chosen(args, static_cast<int>(blocks), stream);
}

}  // namespace

/// out = softmax(scale * Q * K^T) * V, for each head of each sequence. See include/attention.cuh.
cudaError_t attention(const Attention<__half>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

/// The same in BF16.
cudaError_t attention(const Attention<__nv_bfloat16>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

}  // namespace gemm_steps::attention
