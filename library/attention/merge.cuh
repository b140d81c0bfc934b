// SPDX-License-Identifier: MIT
/// @file
/// Warps and blocks that took different keys each end with a part of a row's softmax. Merging two
/// parts is the online softmax's rescaling once more. The order is fixed, and so are the bits.
#pragma once

#include <cuda_runtime.h>

#include <cfloat>
#include <cstddef>
#include <cstdint>

#include "include/attention/softmax.cuh"
#include "include/fragments.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/special.cuh"
#include "rows.cuh"

namespace gemm_steps::tuned::split_keys {

constexpr int kPieceCols = 8;       ///< A thread merges a piece of a row: 16 bytes of the output.
constexpr int kPartsAtOnce = 4;     ///< The parts whose loads a thread has in flight.
constexpr int kMergeThreads = 128;  ///< In a block of merge_kernel.

/// What some of the keys give to one piece of a row, before the division. By default, no keys.
struct Part {
  float max = -FLT_MAX;        ///< Of the scaled scores.
  float sum = 0;               ///< Of the weights, each 2^(scaled score - max).
  float out[kPieceCols] = {};  ///< The weights times the values.

  /// Takes in the keys of another part.
  __device__ void add(const Part& other) {
    const float top = fmaxf(max, other.max);
    const float mine = fast_exp2(max - top);
    const float theirs = fast_exp2(other.max - top);
    max = top;
    sum = mine * sum + theirs * other.sum;
#pragma unroll
    for (int i = 0; i < kPieceCols; ++i) out[i] = mine * out[i] + theirs * other.out[i];
  }

  /// The part of the lane whose number differs from this one's in the bits of `distance`.
  __device__ Part of_lane(int distance) const {
    const auto fetch = [&](float x) { return __shfl_xor_sync(0xffffffff, x, distance); };
    Part other{fetch(max), fetch(sum)};
#pragma unroll
    for (int i = 0; i < kPieceCols; ++i) other.out[i] = fetch(out[i]);
    return other;
  }

  /// Once it has all the keys: divides, rounds and writes the piece.
  template <typename T>
  __device__ void finish(T* to) const {
    const float share = share_of(sum);
    const auto pair = [&](int i) { return pack<T>(share * out[i], share * out[i + 1]); };
    if (reinterpret_cast<uintptr_t>(to) % 16 == 0) {
      *reinterpret_cast<uint4*>(to) = {pair(0), pair(2), pair(4), pair(6)};
    } else {
#pragma unroll
      for (int i = 0; i < kPieceCols; ++i) to[i] = static_cast<T>(share * out[i]);
    }
  }
};

/// The parts of a whole row, in shared or global memory. Its size is 8 floats more than a multiple
/// of the 32 banks, so a warp stores its accumulators to such rows with no conflict.
template <int kDepth>
struct alignas(32) RowPart {
  float out[kDepth];   ///< As in Part.
  float2 max_and_sum;  ///< The same.

  /// The piece that starts at `col`.
  __device__ Part piece(int col) const {
    const float2 both = max_and_sum;
    const float4 a = reinterpret_cast<const float4&>(out[col]);
    const float4 b = reinterpret_cast<const float4&>(out[col + 4]);
    return {both.x, both.y, {a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
  }

  /// Stores that piece.
  __device__ void set_piece(int col, const Part& part) {
    const float* x = part.out;
    reinterpret_cast<float4&>(out[col]) = {x[0], x[1], x[2], x[3]};
    reinterpret_cast<float4&>(out[col + 4]) = {x[4], x[5], x[6], x[7]};
    if (col == 0) max_and_sum = {part.max, part.sum};
  }
};

/// The base-2 logarithm of how many neighbouring lanes share the merging of one piece. Each then
/// needs only one trip to memory, unless a whole warp is too few for that.
__host__ __device__ inline int merging_shift(int parts) {
  int shift = 0;
  while (shift < 5 && kPartsAtOnce << shift < parts) ++shift;
  return shift;
}

/// The threads that merge_kernel needs.
template <typename T>
int merging_threads(const Work<T>& work) {
  return (work.all_rows() * work.args.depth / kPieceCols) << merging_shift(work.splits.value);
}

/// Writes the output, from `parts` of [all rows][splits].
template <typename T, int kDepth>
__global__ void __launch_bounds__(kMergeThreads, 1)
    merge_kernel(const __grid_constant__ Work<T> work, const RowPart<kDepth>* parts) {
  constexpr int kPieces = kDepth / kPieceCols;
  const int splits = work.splits.value;
  const int shift = merging_shift(splits);
  const unsigned thread = blockIdx.x * kMergeThreads + threadIdx.x;
  const int number = (thread >> shift) / kPieces;
  const int col = (thread >> shift) % kPieces * kPieceCols;
  const int lanes = 1 << shift;
  const int lane = thread & (lanes - 1);
  const bool inside = number < work.all_rows();
  int index = number;
  const int row = take_digit(index, work.rows);
  T* to = work.row_of(work.args.out, work.group_at(index), row) + col;

  let_next_kernel_start();
  wait_for_earlier_kernels();
  Part total;
#pragma unroll 1
  for (int first = lane; inside && first < splits; first += kPartsAtOnce * lanes) {
    Part some[kPartsAtOnce];
#pragma unroll
    for (int i = 0; i < kPartsAtOnce; ++i) {
      const int split = first + i * lanes;
      if (split < splits) some[i] = parts[number * splits + split].piece(col);
    }
#pragma unroll
    for (const Part& part : some) total.add(part);
  }
#pragma unroll 1
  for (int distance = 1; distance < lanes; distance *= 2) total.add(total.of_lane(distance));
  if (inside && lane == 0) total.finish(to);
}

}  // namespace gemm_steps::tuned::split_keys
