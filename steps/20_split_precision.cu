// SPDX-License-Identifier: MIT
/// @file
/// Step 20: FP32 accuracy from tensor cores.
///
/// An FP32 value is exactly the sum of three BF16 pieces: high, middle and low. Of the nine
/// products of pieces, six are large enough to matter, and tensor cores do those in less than half
/// the time that the FP32 units need for one. The rest is step 18, with a smaller tile, and
/// with its ring, its schedule and its launch taken from headers.
///
/// A warp that meets an infinity, a NaN or a tiny value falls back on plain FP32 arithmetic.
/// Takes 6 bytes of scratch memory for each element of A and of B.
///
/// Needs an H100 or H200.
/// Compile: `nvcc -O3 -gencode arch=compute_90a,code=sm_90a -c 20_split_precision.cu`

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "include/check.cuh"
#include "include/descriptor.cuh"
#include "include/hopper/ring.cuh"
#include "include/launch/clusters.cuh"
#include "include/matrix.cuh"
#include "include/pieces.cuh"
#include "include/ptx/cluster.cuh"
#include "include/ptx/mbarrier.cuh"
#include "include/ptx/target.cuh"
#include "include/ptx/tma.cuh"
#include "include/ptx/wgmma.cuh"
#include "include/scratch.cuh"
#include "include/tensor_map.cuh"
#include "include/tiles/schedule.cuh"

namespace gemm_steps::split_precision {
namespace {

constexpr int kBlockM = 128;  // a block computes kBlockM x kBlockN elements of C
constexpr int kBlockN = 128;
constexpr int kBlockK = 64;                   // and moves along K by this much at a time
constexpr int kStages = 2;                    // pairs of tiles in shared memory
constexpr int kGroupM = 8;                    // rows of tiles that are worked through together
constexpr int kClusterBlocks = 2;             // blocks, one above the other, that share B's tiles
constexpr int kConsumerWarps = kBlockM / 16;  // a warpgroup for each 64 rows
constexpr int kThreads = 32 * kConsumerWarps + 128;  // and one more, for the producer
constexpr int kProducerRegisters = 40;               // 128 * 40 + 256 * 232 fit in the SM's 65,536
constexpr int kConsumerRegisters = 232;

static_assert(kBlockM == 64 || kBlockM == 128, "registers hold the sums of two warpgroups at most");
static_assert(kBlockK == kPanelCols && kBlockN % kPanelCols == 0,
              "TMA swizzles rows of 64 elements");
static_assert(kBlockN / kPanelCols % kClusterBlocks == 0,
              "the blocks must share B's panels evenly");

// One tensor map for each piece of a matrix.
struct Maps {
  CUtensorMap pieces[kPieces];
};

// TMA swizzles as it writes, but only rows of 128 bytes. So B's tile is several panels.
struct Tiles {
  Panel<Piece, kBlockM> a[kPieces];
  Panel<Piece, kBlockK> b[kPieces][kBlockN / kPanelCols];
};

struct Shared {
  Tiles tiles[kStages];
  Ring<kStages> ring;
};

using PipelineState = Ring<kStages>::PipelineState;
using Accumulators = float[kBlockN / 8][4];  // each lane holds 4 values of a 16 x 8 fragment

// Writes the pieces of `from`, 4 elements to a thread, as three matrices one after the other.
__global__ void split_kernel(Matrix<const float> from, Matrix<Piece> to) {
  const int col = (blockIdx.x * blockDim.x + threadIdx.x) * 4;
  if (col >= from.cols) return;
  for (int row = blockIdx.y * blockDim.y + threadIdx.y; row < from.rows;
       row += gridDim.y * blockDim.y) {
    float values[4];
#pragma unroll
    for (int i = 0; i < 4; ++i) values[i] = col + i < from.cols ? from.at(row, col + i) : 0.0f;
    uint32_t pairs[kPieces][2];
    split_pairs(pairs, values);
#pragma unroll
    for (int piece = 0; piece < kPieces; ++piece) {
      Piece* out = &to.at(row, col) + static_cast<size_t>(piece) * to.rows * to.ld;
      *reinterpret_cast<uint2*>(out) = {pairs[piece][0], pairs[piece][1]};
    }
  }
}

// Which cluster takes which tiles of C. Its blocks are multicast, and none splits K.
__host__ __device__ Schedule<kBlockM, kBlockN, kGroupM> schedule_of(Matrix<float> c) {
  return {c.rows, c.cols, {kClusterBlocks, 1}};
}

// One thread starts to copy A's tile, and this block's share of B's. The barrier still expects the
// whole of both, since the neighbours send the rest. Zeros stand in for what lies outside.
__device__ void start_tiles(Tiles& tiles, Mbarrier& full, const Maps& a, const Maps& b,
                            Corner corner, int k0) {
  mbarrier_arrive_expect(full, sizeof(tiles));
#pragma unroll
  for (int piece = 0; piece < kPieces; ++piece) {
    tma_load(&tiles.a[piece], a.pieces[piece], corner.row, k0, full);
#pragma unroll
    for (int first = 0; first < kBlockN / kPanelCols; first += kClusterBlocks) {
      const int j = first + blockIdx.x % kClusterBlocks;
      tma_load_multicast<kClusterBlocks>(&tiles.b[piece][j], b.pieces[piece], k0,
                                         corner.col + j * kPanelCols, full);
    }
  }
}

// A warpgroup starts to multiply 64 rows of A's tile, from `row` on, by all of B's tile. The small
// products go first, while the sum is still too small to swallow their last bits.
__device__ void start_multiply(Accumulators& partial, const Tiles& tiles, int row) {
  constexpr int kProducts[6][2] = {{kLow, kHigh},    {kHigh, kLow},    {kMiddle, kMiddle},
                                   {kMiddle, kHigh}, {kHigh, kMiddle}, {kHigh, kHigh}};
  wgmma_fence();
#pragma unroll
  for (int p = 0; p < 6; ++p) {
#pragma unroll
    for (int k = 0; k < kBlockK; k += 16) {
      wgmma_async<Piece>(partial, describe(tiles.a[kProducts[p][0]], row, k),
                         describe(tiles.b[kProducts[p][1]][0], k, 0), p > 0 || k > 0);
    }
  }
  wgmma_commit();
}

// Loads the tiles for one tile of C, as fast as stages come free.
__device__ void produce(Shared& shared, PipelineState& state, const Maps& a, const Maps& b,
                        Corner corner, int k_tiles) {
  for (int t = 0; t < k_tiles; ++t, state.advance()) {
    shared.ring.wait_until_empty(state);
    start_tiles(shared.tiles[state.stage], shared.ring.full[state.stage], a, b, corner,
                t * kBlockK);
  }
}

// Multiplies the tiles for one tile of C, as fast as they land. Tensor cores round their sums
// toward zero, an error that never cancels. So each tile starts afresh, and ordinary adds keep the
// long sum.
__device__ void consume(Accumulators& acc, Shared& shared, PipelineState& state, int row,
                        int k_tiles) {
  Accumulators partial = {};
  for (int t = 0; t < k_tiles; ++t, state.advance()) {
    shared.ring.wait_until_full(state);  // tile t has landed
    start_multiply(partial, shared.tiles[state.stage], row);
    wgmma_wait<0>(partial);  // meanwhile the other warpgroup keeps the tensor cores busy
    shared.ring.release(state.stage, kClusterBlocks);
#pragma unroll
    for (int i = 0; i < kBlockN / 2; ++i) acc[i / 4][i % 4] += partial[i / 4][i % 4];
  }
}

// The way out for a warp whose sums are not to be trusted. A row or a column past the edge stands
// for the last, since its results are never stored.
__device__ void multiply_again(Accumulators& acc, Matrix<const float> a, Matrix<const float> b,
                               int row0, int col0) {
  multiply_plainly(
      acc, a.cols, [&](int row, int k) { return a.at(min(row0 + row, a.rows - 1), k); },
      [&](int k, int col) { return b.at(k, min(col0 + col, b.cols - 1)); });
}

// A warp stores its 16 rows of the tile. Lane l holds pairs of columns in rows l / 4 and l / 4 + 8.
__device__ void store_results(Matrix<float> c, int row0, int col0, const Accumulators& acc,
                              float alpha, float beta) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < kBlockN / 2; ++i) {
    const int row = row0 + lane / 4 + i % 4 / 2 * 8;
    const int col = col0 + i / 4 * 8 + lane % 4 * 2 + i % 2;
    const float sum = acc[i / 4][i % 4];
    // With beta == 0, C may hold NaN, so it must not be read.
    if (c.contains(row, col))
      c.at(row, col) = beta == 0.0f ? alpha * sum : alpha * sum + beta * c.at(row, col);
  }
}

__global__ void CLUSTER_DIMS(kClusterBlocks, 1, 1) __launch_bounds__(kThreads, 1)
    gemm_kernel(float alpha, const __grid_constant__ Maps a, const __grid_constant__ Maps b,
                Matrix<const float> plain_a, Matrix<const float> plain_b, float beta,
                Matrix<float> c) {
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared*>(memory);
  const auto schedule = schedule_of(c);
  const int tiles = schedule.tiles();
  const int cluster = schedule.cluster();
  const int clusters = schedule.clusters();
  const int warp = warp_index();
  const int k_tiles = ceil_div(plain_a.cols, kBlockK);

  if (threadIdx.x == 0) shared.ring.init(kConsumerWarps, kClusterBlocks);
  cluster_meet();  // nobody may use a barrier, in any block, before it is set up

  PipelineState state;
  if (warp >= kConsumerWarps) {
    warpgroup_shrink_registers<kProducerRegisters>();
    if (threadIdx.x == 32 * kConsumerWarps) {
      for (int tile = cluster; tile < tiles; tile += clusters) {
        produce(shared, state, a, b, schedule.corner(tile), k_tiles);
      }
      shared.ring.drain(state);
    }
  } else {
    warpgroup_grow_registers<kConsumerRegisters>();
    for (int tile = cluster; tile < tiles; tile += clusters) {
      const Corner corner = schedule.corner(tile);
      Accumulators acc = {};
      consume(acc, shared, state, warp / 4 * 64, k_tiles);
      const int row = corner.row + 16 * warp;
      if (!are_trusted(acc)) multiply_again(acc, plain_a, plain_b, row, corner.col);
      store_results(c, row, corner.col, acc, alpha, beta);
    }
  }
}

// Splits `matrix` into `scratch`, and describes the pieces for boxes of `box_rows` rows.
cudaError_t split(Maps& maps, Matrix<const float> matrix, int box_rows, Scratch& scratch,
                  cudaStream_t stream) {
  if (matrix.rows == 0 || matrix.cols == 0) return cudaSuccess;
  Matrix<Piece> piece{nullptr, matrix.rows, matrix.cols, padded_row(matrix.cols)};
  const size_t piece_size = static_cast<size_t>(piece.rows) * piece.ld;
  RETURN_IF_ERROR(scratch.allocate(piece.data, kPieces * piece_size));

  constexpr int kMaxGridY = 65535;
  const dim3 block(64, 4);
  const dim3 grid(ceil_div(piece.cols, 64 * 4), std::min(ceil_div(piece.rows, 4), kMaxGridY));
  cudaGetLastError();  // forget any earlier call's error, so that only the launch's is returned
  split_kernel<<<grid, block, 0, stream>>>(matrix, piece);
  RETURN_IF_ERROR(cudaGetLastError());
  for (CUtensorMap& map : maps.pieces) {
    RETURN_IF_ERROR(make_tensor_map(map, piece, box_rows));
    piece.data += piece_size;
  }
  return cudaSuccess;
}

}  // namespace

/// C = alpha * A * B + beta * C. Row-major; A is m x k, B is k x n; device pointers.
cudaError_t gemm(int m, int n, int k, float alpha, const float* a, int lda, const float* b, int ldb,
                 float beta, float* c, int ldc, cudaStream_t stream = nullptr) {
  if (!valid_shape(m, n, k, lda, ldb, ldc)) return cudaErrorInvalidValue;
  if (m == 0 || n == 0) return cudaSuccess;
  RETURN_IF_ERROR(require_wgmma());

  const Matrix<const float> matrix_a{a, m, k, lda};
  const Matrix<const float> matrix_b{b, k, n, ldb};
  const Matrix<float> matrix_c{c, m, n, ldc};
  Scratch scratch_a(stream);
  Scratch scratch_b(stream);
  Maps maps_a{};
  Maps maps_b{};
  RETURN_IF_ERROR(split(maps_a, matrix_a, kBlockM, scratch_a, stream));
  RETURN_IF_ERROR(split(maps_b, matrix_b, kBlockK, scratch_b, stream));

  const ClusterGrid grid{schedule_of(matrix_c).tiles(), kClusterBlocks, kThreads};
  return launch_clusters<Shared>(gemm_kernel, grid, stream, alpha, maps_a, maps_b, matrix_a,
                                 matrix_b, beta, matrix_c);
}

}  // namespace gemm_steps::split_precision
