// SPDX-License-Identifier: MIT
/// @file
/// Warp-wide matrix instructions: ldmatrix, stmatrix and mma.sync. All 32 lanes must call them.
///
/// They work on 8x8 matrices of 16-bit values. A matrix takes one register in each lane: lane l
/// holds row l / 4, columns 2 * (l % 4) and the one after it.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "target.cuh"

namespace gemm_steps {

/// Loads four 8x8 matrices. Lane l points at the 16 bytes of row l % 8 of matrix l / 8.
__device__ inline void ldmatrix_x4(uint32_t (&to)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(shared_address(row))
               : "memory");
}

/// As ldmatrix_x4, but transposes each matrix on its way to the registers.
__device__ inline void ldmatrix_x4_trans(uint32_t (&to)[4], const void* row) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(shared_address(row))
               : "memory");
}

/// The reverse of ldmatrix_x4. Needs compute capability 9.0.
__device__ inline void stmatrix_x4(void* row, const uint32_t (&from)[4]) {
  if constexpr (kTarget >= 90) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                 :
                 : "r"(shared_address(row)), "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3])
                 : "memory");
  } else {
    __trap();
  }
}

/// The reverse of ldmatrix_x4_trans. Needs compute capability 9.0.
__device__ inline void stmatrix_x4_trans(void* row, const uint32_t (&from)[4]) {
  if constexpr (kTarget >= 90) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};"
                 :
                 : "r"(shared_address(row)), "r"(from[0]), "r"(from[1]), "r"(from[2]), "r"(from[3])
                 : "memory");
  } else {
    __trap();
  }
}

/// acc (16x8, FP32) += a (16x16) * b (16x8), where T is __half or, from 8.0, __nv_bfloat16.
///
/// `a` is four 8x8 matrices: top left, bottom left, top right, bottom right. `b_top` and `b_bottom`
/// are transposed. Lane l holds acc[0] and acc[1] in row l / 4, and the others 8 rows below.
template <typename T>
__device__ void mma_16x8x16(float (&acc)[4], const uint32_t (&a)[4], uint32_t b_top,
                            uint32_t b_bottom) {
  constexpr bool kHalf = std::is_same_v<T, __half>;
  if constexpr (kTarget >= 80 && kHalf) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(acc[0]), "+f"(acc[1]), "+f"(acc[2]), "+f"(acc[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_top), "r"(b_bottom));
  } else if constexpr (kTarget >= 80) {
    asm("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+f"(acc[0]), "+f"(acc[1]), "+f"(acc[2]), "+f"(acc[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_top), "r"(b_bottom));
  } else if constexpr (kHalf) {  // 7.5 goes only 8 deep, so it takes two instructions
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%4, %5}, {%8}, {%0, %1, %2, %3};\n"
        "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 "
        "{%0, %1, %2, %3}, {%6, %7}, {%9}, {%0, %1, %2, %3};"
        : "+f"(acc[0]), "+f"(acc[1]), "+f"(acc[2]), "+f"(acc[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b_top), "r"(b_bottom));
  } else {
    __trap();
  }
}

}  // namespace gemm_steps
