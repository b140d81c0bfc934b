// SPDX-License-Identifier: MIT
/// @file
/// Warpgroup instructions. A warpgroup is four warps, starting at a multiple of four, and all its
/// 128 threads must call these together. Needs sm_90a.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "target.cuh"

// PTX wants every accumulator register spelled out, so these macros write the lists.
// clang-format off
#define GEMM_STEPS_NAMES_64 \
  "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15" \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define GEMM_STEPS_NAMES_128 GEMM_STEPS_NAMES_64 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47" \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define GEMM_STEPS_NAMES_160 GEMM_STEPS_NAMES_128 \
  ", %64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79"
#define GEMM_STEPS_NAMES_192 GEMM_STEPS_NAMES_160 \
  ", %80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95"
#define GEMM_STEPS_NAMES_256 GEMM_STEPS_NAMES_192 \
  ", %96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111" \
  ", %112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127"

#define GEMM_STEPS_FOUR(j) "+f"(sums[j][0]), "+f"(sums[j][1]), "+f"(sums[j][2]), "+f"(sums[j][3])
#define GEMM_STEPS_SIXTEEN(j) \
  GEMM_STEPS_FOUR(j), GEMM_STEPS_FOUR((j) + 1), GEMM_STEPS_FOUR((j) + 2), GEMM_STEPS_FOUR((j) + 3)
#define GEMM_STEPS_SUMS_64 GEMM_STEPS_SIXTEEN(0), GEMM_STEPS_SIXTEEN(4)
#define GEMM_STEPS_SUMS_128 GEMM_STEPS_SUMS_64, GEMM_STEPS_SIXTEEN(8), GEMM_STEPS_SIXTEEN(12)
#define GEMM_STEPS_SUMS_160 GEMM_STEPS_SUMS_128, GEMM_STEPS_SIXTEEN(16)
#define GEMM_STEPS_SUMS_192 GEMM_STEPS_SUMS_160, GEMM_STEPS_SIXTEEN(20)
#define GEMM_STEPS_SUMS_256 GEMM_STEPS_SUMS_192, GEMM_STEPS_SIXTEEN(24), GEMM_STEPS_SIXTEEN(28)

// The last four operands say: add A, not -A; add B, not -B; A's rows run along K; B's run along N.
#define GEMM_STEPS_WGMMA_AS(type, n, a_name, b_name, keep_name) \
  asm volatile("{\n" \
               ".reg .pred keep;\n" \
               "setp.ne.b32 keep, " keep_name ", 0;\n" \
               "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32." type "." type \
               " {" GEMM_STEPS_NAMES_##n "}, " a_name ", " b_name ", keep, 1, 1, 0, 1;\n" \
               "}" \
               : GEMM_STEPS_SUMS_##n \
               : "l"(a), "l"(b), "r"(static_cast<int>(accumulate)) \
               : "memory")
#define GEMM_STEPS_WGMMA(n, ...) \
  if constexpr (kN == (n) && kHalf) GEMM_STEPS_WGMMA_AS("f16", n, __VA_ARGS__); \
  if constexpr (kN == (n) && !kHalf) GEMM_STEPS_WGMMA_AS("bf16", n, __VA_ARGS__)
// clang-format on

namespace gemm_steps {

/// Starts sums (64 x N) += A (64 x 16) * B (16 x N), or sums = A * B if `accumulate` is false.
///
/// `a` and `b` describe row-major tiles of T in shared memory (see descriptor.cuh). Warp w of the
/// group holds rows 16 * w onwards, and sums[j] is columns 8 * j onwards, laid out as for mma.sync.
template <typename T, int kFragments>
__device__ void wgmma_async(float (&sums)[kFragments][4], uint64_t a, uint64_t b, bool accumulate) {
  constexpr int kN = 8 * kFragments;
  [[maybe_unused]] constexpr bool kHalf = std::is_same_v<T, __half>;
  static_assert((kN % 64 == 0 && kN <= 256) || kN == 160, "this N has no wrapper");
  if constexpr (kTargetHasWgmma) {
    GEMM_STEPS_WGMMA(64, "%32", "%33", "%34");
    GEMM_STEPS_WGMMA(128, "%64", "%65", "%66");
    GEMM_STEPS_WGMMA(160, "%80", "%81", "%82");
    GEMM_STEPS_WGMMA(192, "%96", "%97", "%98");
    GEMM_STEPS_WGMMA(256, "%128", "%129", "%130");
  } else {
    __trap();
  }
}

/// Opens a batch of wgmma calls, ordering it after ordinary uses of the sums' registers.
__device__ inline void wgmma_fence() {
  if constexpr (kTargetHasWgmma) asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

/// Closes the batch.
__device__ inline void wgmma_commit() {
  if constexpr (kTargetHasWgmma) asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

/// No instructions: this stops the compiler from moving a read or a write of `sums` across it.
template <int kFragments>
__device__ void pin_registers(float (&sums)[kFragments][4]) {
#pragma unroll
  for (int j = 0; j < kFragments; ++j) asm volatile("" : GEMM_STEPS_FOUR(j)::"memory");
}

/// Waits until all but the newest `kPending` batches have read their tiles and written `sums`.
template <int kPending, int kFragments>
__device__ void wgmma_wait(float (&sums)[kFragments][4]) {
  if constexpr (kTargetHasWgmma) {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kPending) : "memory");
    pin_registers(sums);
  }
}

/// Hands back all of this warpgroup's registers but `kRegisters` for each thread.
template <int kRegisters>
__device__ void warpgroup_shrink_registers() {
  if constexpr (kTargetHasWgmma)
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

/// Takes registers that another warpgroup handed back, up to `kRegisters` for each thread.
template <int kRegisters>
__device__ void warpgroup_grow_registers() {
  if constexpr (kTargetHasWgmma)
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(kRegisters));
}

}  // namespace gemm_steps
