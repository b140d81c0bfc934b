// SPDX-License-Identifier: MIT
/// @file
/// The online softmax that step 29 spells out, cut into parts that a kernel can put between its
/// products. It is for one warp's 16 rows, which lie in a row of 16x8 fragments.
#pragma once

#include <cuda_runtime.h>

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "../attention.cuh"
#include "../fragments.cuh"
#include "../ptx/special.cuh"
#include "visible.cuh"

namespace gemm_steps {

/// As in step 29, e^(scale * x) is 2^(factor * x). This factor has the scale's sign, and is never
/// 0.
template <typename T>
float exponent_factor(const Attention<T>& args) {
  constexpr float kLog2E = 1.44269504f;
  const float scale = scale_of(args);
  return copysignf(fmaxf(fabsf(scale) * kLog2E, FLT_MIN), scale);
}

/// Gives -infinity to each key that its query does not see. The scores start at (query0, key0).
template <int kFragments>
__device__ void mask(float (&scores)[kFragments][4], int query0, int key0, Visible visible) {
  const auto seen_by = [&](int query) { return visible.by(query) - key0; };
  if (seen_by(query0) >= 8 * kFragments) return;  // as for all but the last tile or two
  const int lane = threadIdx.x % 32;
#pragma unroll
  for (int half = 0; half < 2; ++half) {
    const int seen = seen_by(query0 + 8 * half + lane / 4) - lane % 4 * 2;
#pragma unroll
    for (int j = 0; j < 2 * kFragments; ++j) {
      if (j / 2 * 8 + j % 2 >= seen) scores[j / 2][2 * half + j % 2] = -INFINITY;
    }
  }
}

/// Rounds to 16 bits. Each two fragments become one 16 x 16 A operand, and stay in their lanes.
template <typename T, int kPieces>
__device__ void round_to_operands(uint32_t (&a)[kPieces][4], const float (&sums)[2 * kPieces][4]) {
#pragma unroll
  for (int i = 0; i < 4 * kPieces; ++i) {
    a[i / 4][i % 4] = pack<T>(sums[i / 2][i % 2 * 2], sums[i / 2][i % 2 * 2 + 1]);
  }
}

/// One number for each of a lane's two rows.
struct RowFactors {
  float of[2];  ///< For values 0 and 1 of a fragment, and for values 2 and 3.

  /// Multiplies each row by its factor.
  template <int kFragments>
  __device__ void apply(float (&sums)[kFragments][4]) const {
#pragma unroll
    for (int i = 0; i < 4 * kFragments; ++i) sums[i / 4][i % 4] *= of[i % 4 / 2];
  }
};

/// 1 over the sum of a row's weights. A query that sees no key has none, and gives 0.
__device__ inline float share_of(float sum) { return sum == 0 ? 0 : fast_reciprocal(sum); }

/// The softmax of a lane's two rows, as far as it has got. Four neighbouring lanes share a row.
struct OnlineSoftmax {
  float factor;                         ///< A weight is 2^(factor * score - max). It is above 0.
  float max[2] = {-FLT_MAX, -FLT_MAX};  ///< Of factor * score.
  float sum[2] = {0, 0};                ///< Of this lane's weights.

  /// Takes in a tile's maximum. Returns what the output so far must shrink by.
  template <int kFragments>
  __device__ RowFactors raise_max(const float (&scores)[kFragments][4]) {
    RowFactors shrink;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      float left = scores[0][2 * half];  // two chains, so that neither waits for its last result
      float right = scores[0][2 * half + 1];
#pragma unroll
      for (int j = 1; j < kFragments; ++j) {
        left = fmaxf(left, scores[j][2 * half]);
        right = fmaxf(right, scores[j][2 * half + 1]);
      }
      float top = fmaxf(left, right);
      top = fmaxf(top, __shfl_xor_sync(0xffffffff, top, 1));
      top = fmaxf(top, __shfl_xor_sync(0xffffffff, top, 2));
      top = fmaxf(max[half], factor * top);
      shrink.of[half] = fast_exp2(max[half] - top);
      max[half] = top;
      sum[half] *= shrink.of[half];
    }
    return shrink;
  }

  /// Turns that tile's scores into weights.
  template <int kFragments>
  __device__ void weigh(float (&scores)[kFragments][4]) {
#pragma unroll
    for (int i = 0; i < 4 * kFragments; ++i) {
      float& score = scores[i / 4][i % 4];
      score = fast_exp2(fmaf(factor, score, -max[i % 4 / 2]));
      sum[i % 4 / 2] += score;
    }
  }

  /// After the last tile: the sum of a row's weights, over the four lanes that share it.
  __device__ float whole_sum(int half) const {
    const float pair = sum[half] + __shfl_xor_sync(0xffffffff, sum[half], 1);
    return pair + __shfl_xor_sync(0xffffffff, pair, 2);
  }

  /// What each row of the output is multiplied by.
  __device__ RowFactors inverse_sums() const {
    return {{share_of(whole_sum(0)), share_of(whole_sum(1))}};
  }
};

}  // namespace gemm_steps
