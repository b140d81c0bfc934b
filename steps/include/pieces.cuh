// SPDX-License-Identifier: MIT
/// @file
/// An FP32 value as the sum of three BF16 pieces, and what to do about the values that are not.
#pragma once

#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cfloat>
#include <cstdint>

#include "fragments.cuh"

namespace gemm_steps {

using Piece = __nv_bfloat16;  ///< 8 of FP32's 24 bits, and nearly all of its range.
constexpr int kHigh = 0;      ///< The nearest BF16 value.
constexpr int kMiddle = 1;    ///< The nearest to what that leaves over.
constexpr int kLow = 2;       ///< The rest.
constexpr int kPieces = 3;    ///< High, middle and low.

/// Splits 2 * kPairs values, and packs the pieces of each kind in pairs. Infinities and NaN have no
/// such pieces, and nor have most values under 2^-110. If there is one, the first low pieces become
/// NaN, which marks each sum that they enter.
template <int kPairs>
__device__ void split_pairs(uint32_t (&pieces)[kPieces][kPairs], const float* values) {
  uint32_t rests = 0;
#pragma unroll
  for (int i = 0; i < kPairs; ++i) {
    float first = values[2 * i];
    float second = values[2 * i + 1];
    // BF16 is the upper half of FP32, so a shift or a mask widens a piece.
#pragma unroll
    for (int piece = kHigh; piece < kLow; ++piece) {
      pieces[piece][i] = pack<Piece>(first, second);
      first -= __uint_as_float(pieces[piece][i] << 16);
      second -= __uint_as_float(pieces[piece][i] & 0xffff0000);
    }
    pieces[kLow][i] = pack<Piece>(first, second);
    rests |= __float_as_uint(first) | __float_as_uint(second);
  }
  // What was left fitted the low piece exactly, unless it had a bit in its lower half.
  constexpr uint32_t kTwoNans = 0x7fff7fff;
  if ((rests & 0xffff) != 0) pieces[kLow][0] = kTwoNans;
}

/// Whether a warp's sums of pieces are as good as FP32's. They are not if one is marked or has
/// overflowed, or is so small that its low pieces' products have underflowed.
template <int kFragments>
__device__ bool are_trusted(const float (&acc)[kFragments][4]) {
  constexpr float kSmallest = 0x1p-100f;
  bool trusted = true;
#pragma unroll
  for (int i = 0; i < 4 * kFragments; ++i) {
    const float size = fabsf(acc[i / 4][i % 4]);
    trusted &= size <= FLT_MAX && (size >= kSmallest || size == 0);  // false for a NaN
  }
  return __all_sync(~0u, trusted);
}

/// A warp works out its row of fragments again with plain FP32 multiply-adds, straight from global
/// memory. `a(row, k)` and `b(k, col)` read an element, counting from the warp's corner.
template <int kFragments, typename A, typename B>
__device__ void multiply_plainly(float (&acc)[kFragments][4], int depth, A a, B b) {
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int i = 0; i < 4 * kFragments; ++i) acc[i / 4][i % 4] = 0;
#pragma unroll 1
  for (int k = 0; k < depth; ++k) {
    const float upper = a(lane / 4, k);
    const float lower = a(lane / 4 + 8, k);
#pragma unroll
    for (int j = 0; j < 2 * kFragments; ++j) {
      const float value = b(k, j / 2 * 8 + lane % 4 * 2 + j % 2);
      acc[j / 2][j % 2] += upper * value;
      acc[j / 2][2 + j % 2] += lower * value;
    }
  }
}

}  // namespace gemm_steps
