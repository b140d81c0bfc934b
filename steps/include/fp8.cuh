// SPDX-License-Identifier: MIT
/// @file
/// The arguments of step 27, which defines
///
///     cudaError_t fp8(const ScaledMatmul& args, cudaStream_t stream = nullptr);
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "allocator.cuh"

namespace gemm_steps {

constexpr int kScaleBlock = 128;  ///< The side of a block that has one scale.

/// Which elements of an operand share a scale.
enum class Scaling {
  kRows,    ///< A row. A has m x 1 scales, and B has n x 1.
  kBlocks,  ///< 1 x 128 of A, and 128 x 128 of B: m x k/128 scales, and ceil(n/128) x k/128.
};

/// A matrix of FP32 scales. A row stride of 0 gives every row the same scales.
struct Scales {
  const float* data = nullptr;  ///< The first scale.
  int row_stride = 1;           ///< From one row of scales to the next.
  int col_stride = 1;           ///< From one block along k to the next.
};

/// C = A * B^T, where an element of A or B stands for its E4M3 value times its scale. Every pointer
/// is to device memory, and every stride counts elements.
struct ScaledMatmul {
  int m = 0;                ///< The rows of A and of C.
  int n = 0;                ///< The rows of B, and the columns of C.
  int k = 0;                ///< The columns of A and of B. With kBlocks, a multiple of 128.
  const void* a = nullptr;  ///< Row-major `__nv_fp8_e4m3`: the activations.
  int lda = 0;              ///< From one row of A to the next.
  const void* b = nullptr;  ///< Row-major `__nv_fp8_e4m3`: the weights, as in `nn.Linear`.
  int ldb = 0;              ///< The same for B.
  void* c = nullptr;        ///< Row-major `__nv_bfloat16`. It is not read.
  int ldc = 0;              ///< The same for C.

  Scaling scaling = Scaling::kRows;  ///< For both operands.
  Scales a_scales{};                 ///< A's.
  Scales b_scales{};                 ///< B's.

  /// Null, or at least workspace_bytes() at a multiple of 128 bytes, for the aligned copies.
  void* workspace = nullptr;
  /// Supplies any scratch memory that `workspace` does not. If it is null, the stream's pool does.
  Allocator* allocator = nullptr;
};

/// An operand of a ScaledMatmul.
struct ByteMatrix {
  const void* data;  ///< The first element.
  int rows;          ///< The number of rows.
  int cols;          ///< The elements in a row.
  int ld;            ///< From one row to the next.

  /// The leading dimension of an aligned copy, whose rows start on cache lines.
  [[nodiscard]] int copy_ld() const { return (cols + 127) / 128 * 128; }
  /// The bytes of that copy. None is needed if each row starts on 16 bytes and has whole pairs.
  [[nodiscard]] size_t copy_bytes() const {
    const bool aligned = reinterpret_cast<uintptr_t>(data) % 16 == 0 && ld % 16 == 0;
    return aligned && cols % 2 == 0 ? 0 : static_cast<size_t>(rows) * copy_ld();
  }
};

/// The scratch memory that a call with valid arguments takes: a copy of each operand that is not
/// aligned, and nothing else.
inline size_t workspace_bytes(const ScaledMatmul& x) {
  return ByteMatrix{x.a, x.m, x.k, x.lda}.copy_bytes() +
         ByteMatrix{x.b, x.n, x.k, x.ldb}.copy_bytes();
}

/// Whether the sizes are in range, each leading dimension holds a row, no stride is negative, and k
/// is whole blocks if the scales are for blocks.
inline bool valid_arguments(const ScaledMatmul& x) {
  if (std::min({x.m, x.n, x.k}) < 0 || std::max({x.m, x.n, x.k}) > 1 << 30) return false;
  if (x.lda < x.k || x.ldb < x.k || x.ldc < x.n) return false;
  for (const Scales& scales : {x.a_scales, x.b_scales}) {
    if (scales.row_stride < 0 || scales.col_stride < 0) return false;
  }
  if (reinterpret_cast<uintptr_t>(x.workspace) % 128 != 0) return false;
  return x.scaling == Scaling::kRows || (x.scaling == Scaling::kBlocks && x.k % kScaleBlock == 0);
}

}  // namespace gemm_steps
