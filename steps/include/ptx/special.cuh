// SPDX-License-Identifier: MIT
/// @file
/// Single instructions of the special function unit, which gives an SM 16 results in a clock.
#pragma once

namespace gemm_steps {

/// 2 to the power of x, to 2 units in the last place. A result below 2^-126 is 0.
__device__ inline float fast_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// 1 / x, to 1 unit in the last place. A result below 2^-126 is 0.
__device__ inline float fast_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

/// tanh(x), with a relative error of up to 2^-11.
__device__ inline float fast_tanh(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}

}  // namespace gemm_steps
