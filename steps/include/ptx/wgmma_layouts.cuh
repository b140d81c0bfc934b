// SPDX-License-Identifier: MIT
/// @file
/// wgmma.cuh's product for operands in either order. Needs sm_90a.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "target.cuh"
#include "wgmma.cuh"

// clang-format off
#define GEMM_STEPS_NAMES_32 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define GEMM_STEPS_SUMS_32 GEMM_STEPS_SIXTEEN(0)
#define GEMM_STEPS_NAMES_96 GEMM_STEPS_NAMES_64 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47"
#define GEMM_STEPS_SUMS_96 GEMM_STEPS_SUMS_64, GEMM_STEPS_SIXTEEN(8)
#define GEMM_STEPS_NAMES_224 GEMM_STEPS_NAMES_192 \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111"
#define GEMM_STEPS_SUMS_224 GEMM_STEPS_SUMS_192, GEMM_STEPS_SIXTEEN(24)
#define GEMM_STEPS_NAMES_144 GEMM_STEPS_NAMES_128 ", %64, %65, %66, %67, %68, %69, %70, %71"
#define GEMM_STEPS_SUMS_144 GEMM_STEPS_SUMS_128, GEMM_STEPS_FOUR(16), GEMM_STEPS_FOUR(17)

// The last two operands say whether A's rows, and B's, run across K and not along it.
#define GEMM_STEPS_WGMMA_ORDERED_AS(type, n, descriptors, orders) \
  asm volatile("wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type \
               " {" GEMM_STEPS_NAMES_##n "}, " descriptors ", 1, 1, 1, " orders ";" \
               : GEMM_STEPS_SUMS_##n \
               : "l"(a), "l"(b), "n"(kAKMajor ? 0 : 1), "n"(kBKMajor ? 0 : 1) \
               : "memory")
#define GEMM_STEPS_WGMMA_ORDERED(n, ...) \
  if constexpr (kN == (n) && kHalf) GEMM_STEPS_WGMMA_ORDERED_AS("f16", n, __VA_ARGS__); \
  if constexpr (kN == (n) && !kHalf) GEMM_STEPS_WGMMA_ORDERED_AS("bf16", n, __VA_ARGS__)
// clang-format on

namespace gemm_steps {

/// Starts sums (64 x N) += A (64 x 16) * B (16 x N). An operand is K-major if its rows in shared
/// memory run along K. Otherwise the tensor cores transpose it as they read it.
template <typename T, bool kAKMajor, bool kBKMajor, int kFragments>
__device__ void wgmma_add(float (&sums)[kFragments][4], uint64_t a, uint64_t b) {
  constexpr int kN = 8 * kFragments;
  [[maybe_unused]] constexpr bool kHalf = std::is_same_v<T, __half>;
  static_assert((kN % 32 == 0 && kN <= 256) || kN == 144, "this N has no wrapper");
  if constexpr (kTargetHasWgmma) {
    GEMM_STEPS_WGMMA_ORDERED(32, "%16, %17", "%18, %19");
    GEMM_STEPS_WGMMA_ORDERED(64, "%32, %33", "%34, %35");
    GEMM_STEPS_WGMMA_ORDERED(96, "%48, %49", "%50, %51");
    GEMM_STEPS_WGMMA_ORDERED(128, "%64, %65", "%66, %67");
    GEMM_STEPS_WGMMA_ORDERED(144, "%72, %73", "%74, %75");
    GEMM_STEPS_WGMMA_ORDERED(160, "%80, %81", "%82, %83");
    GEMM_STEPS_WGMMA_ORDERED(192, "%96, %97", "%98, %99");
    GEMM_STEPS_WGMMA_ORDERED(224, "%112, %113", "%114, %115");
    GEMM_STEPS_WGMMA_ORDERED(256, "%128, %129", "%130, %131");
  } else {
    __trap();
  }
}

}  // namespace gemm_steps
