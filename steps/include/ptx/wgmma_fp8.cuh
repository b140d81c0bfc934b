// SPDX-License-Identifier: MIT
/// @file
/// wgmma.cuh's product for E4M3 operands. Needs sm_90a.
#pragma once

#include <cstdint>

#include "target.cuh"
#include "wgmma.cuh"

// clang-format off
// 8-bit operands must be K-major, so nothing follows the signs of A and B.
#define GEMM_STEPS_WGMMA_E4M3(n, descriptors, keep_name) \
  if constexpr (kN == (n)) \
    asm volatile("{\n" \
                 ".reg .pred keep;\n" \
                 "setp.ne.b32 keep, " keep_name ", 0;\n" \
                 "wgmma.mma_async.sync.aligned.m64n" #n "k32.f32.e4m3.e4m3" \
                 " {" GEMM_STEPS_NAMES_##n "}, " descriptors ", keep, 1, 1;\n" \
                 "}" \
                 : GEMM_STEPS_SUMS_##n \
                 : "l"(a), "l"(b), "r"(static_cast<int>(accumulate)) \
                 : "memory")
// clang-format on

namespace gemm_steps {

/// Starts sums (64 x N) += A (64 x 32) * B (32 x N), or sums = A * B if `accumulate` is false.
/// Both operands are K-major. The sums are in FP32 registers, but keep only 13 fraction bits.
template <int kFragments>
__device__ void wgmma_e4m3(float (&sums)[kFragments][4], uint64_t a, uint64_t b, bool accumulate) {
  constexpr int kN = 8 * kFragments;
  static_assert(kN % 64 == 0 && kN <= 256, "this N has no wrapper");
  if constexpr (kTargetHasWgmma) {
    GEMM_STEPS_WGMMA_E4M3(64, "%32, %33", "%34");
    GEMM_STEPS_WGMMA_E4M3(128, "%64, %65", "%66");
    GEMM_STEPS_WGMMA_E4M3(192, "%96, %97", "%98");
    GEMM_STEPS_WGMMA_E4M3(256, "%128, %129", "%130");
  } else {
    __trap();
  }
}

/// No instructions: this makes the compiler work out two descriptors here, and keep them.
__device__ inline void pin_descriptors(uint64_t& a, uint64_t& b) {
  asm volatile("" : "+l"(a), "+l"(b));
}

}  // namespace gemm_steps
