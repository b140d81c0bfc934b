// SPDX-License-Identifier: MIT
/// @file
/// Step 34: two SMs on one tile.
///
/// The tensor cores of two SMs share B's tile, so each block loads and holds only half of it. The
/// pair stays for many tiles of C, and stores one from tensor memory while it multiplies the next.
///
/// Needs a B200, and CUDA 12.8. It has never run on a GPU: only the emulator has checked it.
/// Compile: `nvcc -O3 -gencode arch=compute_100a,code=sm_100a -c 34_block_pairs.cu`

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>

#include "include/blackwell/descriptors.cuh"
#include "include/check.cuh"
#include "include/descriptor.cuh"
#include "include/fragments.cuh"
#include "include/launch/clusters.cuh"
#include "include/matrix.cuh"
#include "include/ptx/cluster.cuh"
#include "include/ptx/mbarrier.cuh"
#include "include/ptx/target.cuh"
#include "include/ptx/tcgen05.cuh"
#include "include/ptx/tma.cuh"
#include "include/repack.cuh"
#include "include/tensor_map.cuh"
#include "include/tiles/schedule.cuh"

namespace gemm_steps::block_pairs {
namespace {

constexpr int kBlockM = 128;  // a block computes kBlockM x kBlockN elements of C
constexpr int kBlockN = 256;
constexpr int kBlockK = 64;              // and moves along K by this much at a time
constexpr int kStages = 6;               // pairs of tiles in shared memory
constexpr int kGroupM = 8;               // rows of tiles that are worked through together
constexpr int kPair = 2;                 // blocks, one above the other. The first is the leader.
constexpr int kHalfN = kBlockN / kPair;  // the columns of B that each of them holds
constexpr int kSumBuffers = 2;           // tiles of C in tensor memory
constexpr int kEpilogueWarps = 4;        // the first warps, each with 32 lanes of tensor memory
constexpr int kProducerWarp = kEpilogueWarps;
constexpr int kConsumerWarp = kEpilogueWarps + 1;
constexpr int kThreads = 32 * (kEpilogueWarps + 2);

static_assert(kBlockM == 128, "each row of the tile has one of tensor memory's 128 lanes");
static_assert(kBlockN == 128 || kBlockN == 256, "columns come in powers of 2");
static_assert(kBlockK == kPanelCols && kHalfN % kPanelCols == 0,
              "TMA swizzles rows of 64 elements");
static_assert(kStages >= 2, "one stage is multiplied while another loads");

// TMA swizzles as it writes, but only rows of 128 bytes. So B's half is several panels.
template <typename T>
struct Tiles {
  Panel<T, kBlockM> a;
  Panel<T, kBlockK> b[kHalfN / kPanelCols];
};

// Only the leader's `full` and `drained` are used, since only its consumer waits for those.
template <typename T>
struct Shared {
  Tiles<T> tiles[kStages];
  Mbarrier full[kStages];          // a phase ends each time that both blocks' tiles have landed
  Mbarrier empty[kStages];         // and each time that the tensor cores have finished with them
  Mbarrier finished[kSumBuffers];  // a phase ends each time that a buffer's sums are complete
  Mbarrier drained[kSumBuffers];   // and each time that both blocks have read them
  uint32_t sums;                   // where the first buffer is in tensor memory
};
static_assert(sizeof(Shared<__half>) <= 227 * 1024, "a B200 gives a block 227 KiB at most");

// A place in a ring. Those who fill it and those who empty it each have their own.
template <int kSize>
struct RingState {
  int stage = 0;
  int phase = 0;  // 0 or 1: the parity of the barriers' phase

  __device__ void advance() {
    stage = stage + 1 == kSize ? 0 : stage + 1;
    if (stage == 0) phase ^= 1;
  }
};
using PipelineState = RingState<kStages>;

// This block's place in its pair.
__device__ int block_rank() { return blockIdx.x % kPair; }

// Step 18's order of the tiles, for clusters of two blocks.
template <typename T>
__host__ __device__ Schedule<kBlockM, kBlockN, kGroupM> schedule_of(Matrix<T> c) {
  return {c.rows, c.cols, Team{kPair}};
}

// One thread starts to copy this block's tile of A, and its half of B's. The leader's barrier
// counts the bytes of both blocks. Zeros stand in for what lies outside the matrices.
template <typename T>
__device__ void start_tiles(Tiles<T>& tiles, Mbarrier& full, const CUtensorMap& a,
                            const CUtensorMap& b, Corner corner, int k0) {
  if (block_rank() == 0) mbarrier_arrive_expect(full, kPair * sizeof(tiles));
  tma_load_in_pair(&tiles.a, a, corner.row, k0, full);
  const int first_col = corner.col + block_rank() * kHalfN;
#pragma unroll
  for (int j = 0; j < kHalfN / kPanelCols; ++j) {
    tma_load_in_pair(&tiles.b[j], b, k0, first_col + j * kPanelCols, full);
  }
}

// One thread of the leader starts both SMs. A descriptor stands for the same place in each block.
// The very first product of a tile of C overwrites the sums, so nobody has to clear them.
template <typename T>
__device__ void start_multiply(uint32_t sums, const Tiles<T>& tiles, bool is_first) {
#pragma unroll
  for (int k = 0; k < kBlockK; k += 16) {
    tcgen05_mma<kPair>(sums, describe_operand(tiles.a, 0, k), describe_operand(tiles.b[0], k, 0),
                       describe_product<T, kPair * kBlockM, kBlockN>(), !is_first || k > 0);
  }
}

// Loads the tiles for one tile of C, as fast as stages come free.
template <typename T>
__device__ void produce(Shared<T>& shared, PipelineState& state, const CUtensorMap& a,
                        const CUtensorMap& b, Corner corner, int k_tiles) {
  for (int t = 0; t < k_tiles; ++t, state.advance()) {
    // Wait for the consumer's previous phase. The first time round, this passes at once.
    mbarrier_wait(shared.empty[state.stage], state.phase ^ 1);
    start_tiles(shared.tiles[state.stage], shared.full[state.stage], a, b, corner, t * kBlockK);
  }
}

// Starts the products for one tile of C, as fast as the tiles land. It never waits for a product:
// the tensor cores themselves release each stage.
template <typename T>
__device__ void consume(uint32_t sums, Shared<T>& shared, PipelineState& state, int k_tiles) {
  for (int t = 0; t < k_tiles; ++t, state.advance()) {
    mbarrier_wait(shared.full[state.stage], state.phase);  // tile t has landed
    tcgen05_fence_after_sync();
    start_multiply(sums, shared.tiles[state.stage], t == 0);
    tcgen05_commit<kPair>(shared.empty[state.stage]);
  }
}

// C = alpha * values + beta * C, for one thread's piece of a row. A whole piece is one sector.
template <typename T>
__device__ void store_piece(Matrix<T> c, int row, int col, const float (&values)[kTmemLoadCols],
                            float alpha, float beta) {
  constexpr int kPairs = kTmemLoadCols / 2;
  struct alignas(16) Piece {
    uint32_t pairs[kPairs];
  };
  const bool is_whole = c.rows_aligned(16) && c.contains(row, col + kTmemLoadCols - 1);
  Piece piece{};  // with beta = 0, C may hold NaN, so it must not be read
  if (beta != 0 && is_whole) {
    piece = reinterpret_cast<const Piece&>(c.at(row, col));
  } else if (beta != 0) {
#pragma unroll
    for (int i = 0; i < kPairs; ++i) piece.pairs[i] = read_pair<false>(c, row, col + 2 * i);
  }
#pragma unroll
  for (int i = 0; i < kPairs; ++i) {
    const float2 old = unpack<T>(piece.pairs[i]);
    piece.pairs[i] =
        pack<T>(alpha * values[2 * i] + beta * old.x, alpha * values[2 * i + 1] + beta * old.y);
  }
  if (is_whole) {
    reinterpret_cast<Piece&>(c.at(row, col)) = piece;
  } else {
#pragma unroll
    for (int i = 0; i < kPairs; ++i) write_pair<false>(c, row, col + 2 * i, piece.pairs[i]);
  }
}

// Each thread of the epilogue warps stores one row of the tile. With an empty K, no product has
// written the sums, and they count as zeros.
template <typename T>
__device__ void store_results(Matrix<T> c, Corner corner, uint32_t sums, bool has_sums, float alpha,
                              float beta) {
  const int row = threadIdx.x;
  const int warp_row = 32 * warp_index();
  for (int col = 0; col < kBlockN; col += kTmemLoadCols) {
    float values[kTmemLoadCols] = {};
    if (has_sums) tmem_load(values, tmem_at(sums, warp_row, col));
    store_piece(c, corner.row + row, corner.col + col, values, alpha, beta);
  }
}

template <typename T>
__global__ void CLUSTER_DIMS(kPair, 1, 1) __launch_bounds__(kThreads, 1)
    gemm_kernel(float alpha, const __grid_constant__ CUtensorMap a,
                const __grid_constant__ CUtensorMap b, int k, float beta, Matrix<T> c) {
  extern __shared__ __align__(1024) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared<T>*>(memory);
  const auto schedule = schedule_of(c);
  const int warp = warp_index();
  const int k_tiles = ceil_div(k, kBlockK);

  if (threadIdx.x == 0) {
    for (Mbarrier& full : shared.full) mbarrier_init(full, 1);
    for (Mbarrier& empty : shared.empty) mbarrier_init(empty, 1);
    for (Mbarrier& finished : shared.finished) mbarrier_init(finished, 1);
    for (Mbarrier& drained : shared.drained) mbarrier_init(drained, kPair * kEpilogueWarps);
    mbarrier_init_fence();
  }
  if (warp == kConsumerWarp) tmem_allocate<kPair>(shared.sums, kSumBuffers * kBlockN);
  cluster_sync();  // nobody may use a barrier, or the sums' address, before it is set up
  const uint32_t sums = shared.sums;

  PipelineState state;
  RingState<kSumBuffers> buffer;
  if (warp == kProducerWarp) {
    if (elect_one()) {
      for (int tile = schedule.cluster(); tile < schedule.tiles(); tile += schedule.clusters()) {
        produce(shared, state, a, b, schedule.corner(tile), k_tiles);
      }
    }
  } else if (warp == kConsumerWarp) {
    if (block_rank() == 0 && elect_one()) {
      for (int tile = schedule.cluster(); tile < schedule.tiles(); tile += schedule.clusters()) {
        // Wait for the epilogue of two tiles ago. The first time round, this passes at once.
        mbarrier_wait(shared.drained[buffer.stage], buffer.phase ^ 1);
        consume(tmem_at(sums, 0, buffer.stage * kBlockN), shared, state, k_tiles);
        tcgen05_commit<kPair>(shared.finished[buffer.stage]);
        buffer.advance();
      }
    }
  } else {
    for (int tile = schedule.cluster(); tile < schedule.tiles(); tile += schedule.clusters()) {
      mbarrier_wait(shared.finished[buffer.stage], buffer.phase);
      tcgen05_fence_after_sync();
      store_results(c, schedule.corner(tile), tmem_at(sums, 0, buffer.stage * kBlockN), k_tiles > 0,
                    alpha, beta);
      tcgen05_fence_before_sync();
      if (threadIdx.x % 32 == 0) mbarrier_arrive_at(shared.drained[buffer.stage], 0);
      buffer.advance();
    }
  }
  cluster_sync();  // every warp has read its sums, and the last arrivals have reached the leader
  if (warp == kConsumerWarp) tmem_free<kPair>(sums, kSumBuffers * kBlockN);
}

template <typename T>
cudaError_t launch(int m, int n, int k, float alpha, const T* a, int lda, const T* b, int ldb,
                   float beta, T* c, int ldc, cudaStream_t stream) {
  if (!valid_shape(m, n, k, lda, ldb, ldc)) return cudaErrorInvalidValue;
  if (m == 0 || n == 0) return cudaSuccess;
  RETURN_IF_ERROR(require_tcgen05());

  Matrix<const T> matrix_a{a, m, k, lda};
  Matrix<const T> matrix_b{b, k, n, ldb};
  const Matrix<T> matrix_c{c, m, n, ldc};
  Scratch scratch_a(stream);
  Scratch scratch_b(stream);
  if (!matrix_a.rows_aligned(16)) RETURN_IF_ERROR(repack(matrix_a, scratch_a, stream));
  if (!matrix_b.rows_aligned(16)) RETURN_IF_ERROR(repack(matrix_b, scratch_b, stream));

  CUtensorMap map_a;
  CUtensorMap map_b;
  RETURN_IF_ERROR(make_tensor_map(map_a, matrix_a, kBlockM));
  RETURN_IF_ERROR(make_tensor_map(map_b, matrix_b, kBlockK));

  const ClusterGrid grid{schedule_of(matrix_c).tiles(), kPair, kThreads};
  return launch_clusters<Shared<T>>(gemm_kernel<T>, grid, stream, alpha, map_a, map_b, k, beta,
                                    matrix_c);
}

}  // namespace

/// C = alpha * A * B + beta * C. Row-major; A is m x k, B is k x n; device pointers.
cudaError_t gemm(int m, int n, int k, float alpha, const __half* a, int lda, const __half* b,
                 int ldb, float beta, __half* c, int ldc, cudaStream_t stream = nullptr) {
  return launch(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, stream);
}

/// The same in BF16.
cudaError_t gemm(int m, int n, int k, float alpha, const __nv_bfloat16* a, int lda,
                 const __nv_bfloat16* b, int ldb, float beta, __nv_bfloat16* c, int ldc,
                 cudaStream_t stream = nullptr) {
  return launch(m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, stream);
}

}  // namespace gemm_steps::block_pairs
