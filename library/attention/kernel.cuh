// SPDX-License-Identifier: MIT
/// @file
/// Attention on a cache of keys. With few queries it is memory-bound, so unlike step 29 it packs a
/// group's heads into one tile of rows (rows.cuh), keeps several tiles of keys in flight, and
/// splits the keys among its warps and among blocks, whose parts it then merges (merge.cuh).
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "include/ampere/swizzled.cuh"
#include "include/attention/heads.cuh"
#include "include/attention/softmax.cuh"
#include "include/matrix.cuh"
#include "include/ptx/cp_async.cuh"
#include "include/ptx/mma.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/target.cuh"
#include "include/tiles/patch.cuh"
#include "merge.cuh"
#include "plans.cuh"
#include "rows.cuh"

namespace gemm_steps::tuned::split_keys {

constexpr int kWarps = 4;              ///< In a block.
constexpr int kThreads = 32 * kWarps;  ///< The same.

/// The sizes of one kernel. Warps that the rows leave over share each tile's keys.
template <typename Element, int kIndex>
struct Config {
  using T = Element;                                        ///< FP16 or BF16.
  static constexpr int kDepth = kTiles[kIndex].depth;       ///< As in Tile.
  static constexpr int kRows = kTiles[kIndex].rows;         ///< The same.
  static constexpr int kKeys = kTiles[kIndex].keys;         ///< The same.
  static constexpr int kStages = kTiles[kIndex].stages;     ///< The same.
  static constexpr bool kAligned = kTiles[kIndex].aligned;  ///< The same.

  static constexpr int kRowWarps = std::min(kWarps, kRows / 16);  ///< Warps along the rows.
  static constexpr int kKeyWarps = kWarps / kRowWarps;            ///< Warps along the keys.
  static constexpr int kBands = kRows / kRowWarps / 16;           ///< A warp's bands of 16 rows.
  static constexpr int kWarpKeys = kKeys / kKeyWarps;             ///< A warp's keys of each tile.
  static constexpr bool kIsLargest = kBands * kDepth > 128;       ///< It needs every register.
  static_assert(kWarpKeys % 16 == 0, "tensor cores work on pieces of 16 x 16");

  using KeyTile = Swizzled<T, kKeys, kDepth>;      ///< Of K or of V.
  using Scores = float[kBands][kWarpKeys / 8][4];  ///< A warp's accumulators for Q * K^T,
  using Output = float[kBands][kDepth / 8][4];     ///< and for the weights times V.

  /// The first of the block's rows that this warp takes.
  __device__ static unsigned warp_row() { return threadIdx.x / 32 % kRowWarps * 16 * kBands; }
  /// Which share of a tile's keys it takes.
  __device__ static unsigned key_warp() {
    return kKeyWarps == 1 ? 0 : threadIdx.x / 32 / kRowWarps;
  }
};

/// The mainloop's part of shared memory.
template <typename C>
struct Tiles {
  Swizzled<typename C::T, C::kRows, C::kDepth> q;  ///< The block's rows.
  typename C::KeyTile k[C::kStages];               ///< A ring.
  typename C::KeyTile v[C::kStages];               ///< The same.
};

/// A block's shared memory.
template <typename C>
union Shared {
  Tiles<C> tiles;                                    ///< During the mainloop,
  RowPart<C::kDepth> parts[C::kKeyWarps][C::kRows];  ///< and after it.
};

/// Fills 16 bytes of a tile, with zeros unless they are `inside`. An unaligned input is read where
/// it lies, since an aligned copy of a whole cache would read the keys past each length.
template <typename C, typename T>
__device__ void copy_vector(T& to, const T* from, bool inside) {
  if constexpr (C::kAligned) {
    cp_async_16(&to, from, inside);
  } else {
    const auto* bits = reinterpret_cast<const uint16_t*>(from);
    const auto pair = [&](int i) { return inside ? bits[i] | uint32_t{bits[i + 1]} << 16 : 0; };
    reinterpret_cast<uint4&>(to) = {pair(0), pair(2), pair(4), pair(6)};
  }
}

/// Starts to gather the block's rows of Q from their heads.
template <typename C, typename T>
__device__ void start_queries(Tiles<C>& tiles, const Work<T>& work, Place at) {
  constexpr int kVectors = C::kDepth / 8;  // in a row
  const int col = threadIdx.x % kVectors * 8;
#pragma unroll 1
  for (int row = threadIdx.x / kVectors; row < C::kRows; row += kThreads / kVectors) {
    const T* from = work.row_of(work.args.q, at.group, at.row0 + row);
    copy_vector<C>(tiles.q.at(row, col), from + col, row < at.rows);
  }
}

/// Starts to fill a tile of K or V from `key0` on, as one group of copies. `from` ends with the
/// block's last key.
template <typename C, typename T>
__device__ void start_keys(typename C::KeyTile& tile, Matrix<const T> from, int key0) {
  using P = LinePatch<kThreads, C::kKeys, C::kDepth>;
  if (key0 < from.rows) {
    from = from.window(key0 + P::thread_row(), P::thread_col());
#pragma unroll
    for (int i = 0; i < P::kMoves; ++i) {
      copy_vector<C>(tile.at(P::thread_row(), P::thread_col(), P::row(i), P::col(i)),
                     &from.at(P::row(i), 0) + P::col(i), P::row(i) < from.rows);
    }
  }
  cp_async_commit();
}

/// Asks L2 for a tile of K or V, a cache line for each thread. Unlike a load, this need not wait
/// for the earlier kernel, during whose end DRAM would otherwise idle.
template <typename C, typename T>
__device__ void prefetch_tile(Matrix<const T> from, int key0) {
  constexpr int kLines = C::kDepth / 64;  // in a row
  const int key = threadIdx.x / kLines;
  if (key >= C::kKeys || key0 + key >= from.rows) return;
  asm volatile("prefetch.global.L2 [%0];" ::"l"(&from.at(key0 + key, threadIdx.x % kLines * 64)));
}

/// scores += Q * K^T, for the warp's rows and its share of the keys.
template <typename C>
__device__ void multiply_keys(typename C::Scores& scores, Tiles<C>& tiles, int stage) {
  const unsigned lane = threadIdx.x % 32;
  const unsigned key = C::key_warp() * C::kWarpKeys + lane / 16 * 8 + lane % 8;
  constexpr int kUnroll = !C::kIsLargest ? C::kDepth / 16 : kTarget >= 100 ? 2 : 4;  // or it spills
#pragma unroll kUnroll
  for (int col = 0; col < C::kDepth; col += 16) {
    uint32_t q[C::kBands][4];
#pragma unroll
    for (int i = 0; i < C::kBands; ++i) {
      ldmatrix_x4(q[i], &tiles.q.at(C::warp_row() + lane % 16, lane / 16 * 8, 16 * i, col));
    }
#pragma unroll
    for (int j = 0; j < C::kWarpKeys / 8; j += 2) {
      uint32_t k[4];
      ldmatrix_x4(k, &tiles.k[stage].at(key, lane / 8 % 2 * 8, 8 * j, col));
#pragma unroll
      for (int i = 0; i < C::kBands; ++i) {
        mma_16x8x16<typename C::T>(scores[i][j], q[i], k[0], k[1]);
        mma_16x8x16<typename C::T>(scores[i][j + 1], q[i], k[2], k[3]);
      }
    }
  }
}

/// out += weights * V, for the same rows and keys.
template <typename C>
__device__ void multiply_values(typename C::Output& out, const typename C::Scores& weights,
                                typename C::KeyTile& values) {
  const unsigned lane = threadIdx.x % 32;
  const unsigned key = C::key_warp() * C::kWarpKeys + lane % 16;
  uint32_t p[C::kBands][C::kWarpKeys / 16][4];
#pragma unroll
  for (int i = 0; i < C::kBands; ++i) round_to_operands<typename C::T>(p[i], weights[i]);
#pragma unroll
  for (int k = 0; k < C::kWarpKeys / 16; ++k) {
#pragma unroll
    for (int j = 0; j < C::kDepth / 8; j += 2) {
      uint32_t v[4];
      ldmatrix_x4_trans(v, &values.at(key, lane / 16 * 8, 16 * k, 8 * j));
#pragma unroll
      for (int i = 0; i < C::kBands; ++i) {
        mma_16x8x16<typename C::T>(out[i][j], p[i][k], v[0], v[1]);
        mma_16x8x16<typename C::T>(out[i][j + 1], p[i][k], v[2], v[3]);
      }
    }
  }
}

/// Gives a tile's scores the scale's sign, and -infinity to each key that its row does not see.
template <typename C, typename T>
__device__ void mask_rows(typename C::Scores& scores, const Work<T>& work, Visible seen, int row0,
                          int key0, float sign) {
  const int lane = threadIdx.x % 32;
  const int lane_key = key0 + C::key_warp() * C::kWarpKeys + lane % 4 * 2;
  // The largest tile has no registers to keep each row's limit from one tile of keys to the next.
  // The shuffle makes the compiler work them out here.
  if (C::kIsLargest) row0 = __shfl_sync(0xffffffff, row0, 0);
#pragma unroll
  for (int i = 0; i < 2 * C::kBands; ++i) {
    const int row = row0 + C::warp_row() + 8 * i + lane / 4;
    const int left = seen.by(work.group.quotient(row)) - lane_key;
#pragma unroll
    for (int j = 0; j < C::kWarpKeys / 4; ++j) {
      float& score = scores[i / 2][j / 2][i % 2 * 2 + j % 2];
      score = j / 2 * 8 + j % 2 < left ? sign * score : -INFINITY;
    }
  }
}

/// Turns a tile's scores into weights, and rescales the output if any row's maximum rose.
template <typename C>
__device__ void weigh(typename C::Scores& scores, OnlineSoftmax (&softmax)[C::kBands],
                      typename C::Output& out) {
  RowFactors shrink[C::kBands];
  bool rose = false;
#pragma unroll
  for (int i = 0; i < C::kBands; ++i) {
    shrink[i] = softmax[i].raise_max(scores[i]);
    rose |= shrink[i].of[0] != 1 || shrink[i].of[1] != 1;
  }
  if (__any_sync(0xffffffff, rose)) {
#pragma unroll
    for (int i = 0; i < C::kBands; ++i) shrink[i].apply(out[i]);
  }
#pragma unroll
  for (int i = 0; i < C::kBands; ++i) softmax[i].weigh(scores[i]);
}

/// Lays a warp's results out as parts of rows.
template <typename C>
__device__ void lay_out_parts(Shared<C>& shared, const typename C::Output& out,
                              const OnlineSoftmax (&softmax)[C::kBands]) {
  const unsigned lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < 2 * C::kBands; ++i) {
    const int band = i / 2;
    const int half = i % 2;
    auto& part = shared.parts[C::key_warp()][C::warp_row() + 8 * i + lane / 4];
    const float sum = softmax[band].whole_sum(half);
    if (lane % 4 == 0) part.max_and_sum = {softmax[band].max[half], sum};
#pragma unroll
    for (int j = 0; j < C::kDepth / 8; ++j) {
      reinterpret_cast<float2&>(part.out[8 * j + lane % 4 * 2]) = {out[band][j][2 * half],
                                                                   out[band][j][2 * half + 1]};
    }
  }
}

/// Merges the parts of the block's warps. The result is the output, or goes to `scratch` if the
/// block has only some of the keys.
template <typename C, typename T>
__device__ void merge_warps(Shared<C>& shared, const Work<T>& work, Place at,
                            RowPart<C::kDepth>* scratch) {
  constexpr int kPieces = C::kDepth / kPieceCols;  // in a row
  const int col = threadIdx.x % kPieces * kPieceCols;
  __syncthreads();  // every warp's parts are laid out
  for (int row = threadIdx.x / kPieces; row < at.rows; row += kThreads / kPieces) {
    Part total = shared.parts[0][row].piece(col);
#pragma unroll
    for (int i = 1; i < C::kKeyWarps; ++i) total.add(shared.parts[i][row].piece(col));
    if (scratch == nullptr) {
      total.finish(work.row_of(work.args.out, at.group, at.row0 + row) + col);
    } else {
      const int number = work.number_of(at.group, at.row0 + row);
      scratch[number * work.splits.value + at.split].set_piece(col, total);
    }
  }
}

/// The head of K or V that a place uses, up to the last of `keys`.
template <typename C, typename T>
__device__ Matrix<const T> keys_in(const Heads<const T>& tensor, Place at, KeyRange keys) {
  return head_of(tensor, at.group.sequence, at.group.key_head, keys.end, C::kDepth);
}

/// The mainloop. It leaves each warp's parts in shared memory.
template <typename C, typename T>
__device__ void attend(Shared<C>& shared, const Work<T>& work, Place at, float factor) {
  Tiles<C>& tiles = shared.tiles;
  start_queries(tiles, work, at);
  const Visible seen = work.visible(at.group.sequence);
  const int seen_by_all = seen.by(work.group.quotient(at.row0));
  const KeyRange keys = work.template keys_of<C::kKeys>(at, seen);
  const Matrix<const T> k = keys_in<C>(work.args.k, at, keys);
  const Matrix<const T> v = keys_in<C>(work.args.v, at, keys);
  // The tiles arrive in the order K, V, K, V. All but the one that is being read are in flight.
  constexpr int kLaterTiles = 2 * C::kStages - 2;
#pragma unroll
  for (int i = 0; i < C::kStages; ++i) {
    start_keys<C>(tiles.k[i], k, keys.begin + i * C::kKeys);
    if (i + 1 < C::kStages) start_keys<C>(tiles.v[i], v, keys.begin + i * C::kKeys);
  }

  typename C::Output out = {};
  OnlineSoftmax softmax[C::kBands];
  for (OnlineSoftmax& band : softmax) band.factor = fabsf(factor);
  unsigned stage = 0;
  for (int key0 = keys.begin; key0 < keys.end; key0 += C::kKeys) {
    cp_async_wait<kLaterTiles>();
    __syncthreads();  // these keys have landed, and nobody still reads the last values
    start_keys<C>(tiles.v[(stage + C::kStages - 1) % C::kStages], v,
                  key0 + (C::kStages - 1) * C::kKeys);
    typename C::Scores scores = {};
    multiply_keys(scores, tiles, stage);

    cp_async_wait<kLaterTiles>();
    __syncthreads();  // these values have landed, and nobody still reads the keys
    if (key0 + C::kKeys > seen_by_all || factor < 0) {
      mask_rows<C>(scores, work, seen, at.row0, key0, copysignf(1, factor));
    }
    start_keys<C>(tiles.k[stage], k, key0 + C::kStages * C::kKeys);
    weigh<C>(scores, softmax, out);
    multiply_values<C>(out, scores, tiles.v[stage]);
    stage = (stage + 1) % C::kStages;
  }

  cp_async_wait<0>();
  __syncthreads();  // the parts overwrite the tiles, in which Q has landed even if there was no key
  lay_out_parts(shared, out, softmax);
}

/// A weight is 2^(|factor| * score - max), once the score has the sign of `factor`. If the keys are
/// split, the parts go to `scratch`. A call with lengths must not `prefetch`: the earlier kernel
/// may still be writing them.
template <typename C, typename T = typename C::T>
__global__ void __launch_bounds__(kThreads)
    attention_kernel(const __grid_constant__ Work<T> work, float factor,
                     RowPart<C::kDepth>* scratch, bool prefetch) {
  extern __shared__ __align__(128) unsigned char memory[];
  auto& shared = *reinterpret_cast<Shared<C>*>(memory);
  if (prefetch) {
    const Place at = work.template place<C::kRows>(blockIdx.x);
    const KeyRange keys = work.template keys_of<C::kKeys>(at, {work.args, work.args.keys});
    prefetch_tile<C>(keys_in<C>(work.args.k, at, keys), keys.begin);
    prefetch_tile<C>(keys_in<C>(work.args.v, at, keys), keys.begin);
  }
  wait_for_earlier_kernels();

  for (int job = blockIdx.x;; job += gridDim.x) {
    attend(shared, work, work.template place<C::kRows>(job), factor);
    const bool is_last = !can_persist(C::kRows) || job + gridDim.x >= work.jobs();
    if (is_last) let_next_kernel_start();
    // Keeping the place would spill. The shuffle makes the compiler work it out again.
    const int again = __shfl_sync(0xffffffff, job, 0);
    merge_warps(shared, work, work.template place<C::kRows>(again), scratch);
    if (is_last) return;
    __syncthreads();  // the next job's tiles overwrite the parts
  }
}

}  // namespace gemm_steps::tuned::split_keys
