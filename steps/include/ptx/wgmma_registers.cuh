// SPDX-License-Identifier: MIT
/// @file
/// wgmma.cuh's product with A in registers. Needs sm_90a.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "target.cuh"
#include "wgmma.cuh"

// clang-format off
// With A in registers, only B has an operand that says whether its rows run across K.
#define GEMM_STEPS_WGMMA_HELD_AS(type, n, operands, keep_name, order_name) \
  asm volatile("{\n" \
               ".reg .pred keep;\n" \
               "setp.ne.b32 keep, " keep_name ", 0;\n" \
               "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type \
               " {" GEMM_STEPS_NAMES_##n "}, " operands ", keep, 1, 1, " order_name ";\n" \
               "}" \
               : GEMM_STEPS_SUMS_##n \
               : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "l"(b), \
                 "r"(static_cast<int>(accumulate)), "n"(kBKMajor ? 0 : 1) \
               : "memory")
#define GEMM_STEPS_WGMMA_HELD(n, ...) \
  if constexpr (kN == (n) && kHalf) GEMM_STEPS_WGMMA_HELD_AS("f16", n, __VA_ARGS__); \
  if constexpr (kN == (n) && !kHalf) GEMM_STEPS_WGMMA_HELD_AS("bf16", n, __VA_ARGS__)
// clang-format on

namespace gemm_steps {

/// Starts sums (64 x N) += A (64 x 16) * B (16 x N), or sums = A * B if `accumulate` is false.
///
/// Each warp holds its 16 rows of A as for mma.sync. Like the sums, those registers belong to the
/// tensor cores until a wgmma_wait has seen the product end.
template <typename T, bool kBKMajor, int kFragments>
__device__ void wgmma_from_registers(float (&sums)[kFragments][4], const uint32_t (&a)[4],
                                     uint64_t b, bool accumulate) {
  constexpr int kN = 8 * kFragments;
  [[maybe_unused]] constexpr bool kHalf = std::is_same_v<T, __half>;
  static_assert(kN == 64 || kN == 128, "this N has no wrapper");
  if constexpr (kTargetHasWgmma) {
    GEMM_STEPS_WGMMA_HELD(64, "{%32, %33, %34, %35}, %36", "%37", "%38");
    GEMM_STEPS_WGMMA_HELD(128, "{%64, %65, %66, %67}, %68", "%69", "%70");
  } else {
    __trap();
  }
}

/// As for the sums: stops the compiler from moving a write of A's registers across it.
template <int kPieces>
__device__ void pin_registers(uint32_t (&a)[kPieces][4]) {
#pragma unroll
  for (auto& piece : a) {
    asm volatile("" : "+r"(piece[0]), "+r"(piece[1]), "+r"(piece[2]), "+r"(piece[3])::"memory");
  }
}

}  // namespace gemm_steps
