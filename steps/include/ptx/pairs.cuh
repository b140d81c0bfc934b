// SPDX-License-Identifier: MIT
/// @file
/// Arithmetic on the two 16-bit values in a register.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "target.cuh"

namespace gemm_steps {

/// a * b + c in each half, where T is __half or, from 8.0, __nv_bfloat16. Subnormal values are
/// kept, whatever the compiler's flags, and take no longer than others.
template <typename T>
__device__ uint32_t fma_pairs(uint32_t a, uint32_t b, uint32_t c) {
  if constexpr (std::is_same_v<T, __half>) {
    asm("fma.rn.f16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
  } else if constexpr (kTarget >= 80) {
    asm("fma.rn.bf16x2 %0, %0, %1, %2;" : "+r"(a) : "r"(b), "r"(c));
  } else {
    __trap();
  }
  return a;
}

/// The bits of 2^kExponent as a T, in both halves. It must be a normal number.
template <typename T, int kExponent>
constexpr uint32_t kPowerOfTwo =
    0x00010001U * (std::is_same_v<T, __half> ? (15 + kExponent) << 10 : (127 + kExponent) << 7);

}  // namespace gemm_steps
