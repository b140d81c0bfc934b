// SPDX-License-Identifier: MIT
/// @file
/// The arguments that steps 23 to 26, 31 and the library take. Each defines, in its own namespace,
///
///     cudaError_t matmul(const Matmul<__half>& args, cudaStream_t stream = nullptr);
///
/// and the same for `__nv_bfloat16`. The library also has it for `float`. A step returns
/// `cudaErrorNotSupported` for a field that only a later step implements.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "allocator.cuh"

namespace gemm_steps {

/// What is applied to each element of the result.
enum class Activation {
  kNone,      ///< x
  kRelu,      ///< max(x, 0)
  kGelu,      ///< x * (1 + erf(x / sqrt(2))) / 2
  kGeluTanh,  ///< x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3))) / 2
  kSilu,      ///< x / (1 + exp(-x))
  kCustom,    ///< For a copy of a step to define. The steps themselves refuse it.
};

/// C = activation(alpha * A * B + bias) + beta * C, for each product of a batch. Every pointer is
/// to device memory, and every stride counts elements of the matrix that it belongs to.
template <typename T>
struct Matmul {
  int m = 0;             ///< The rows of A and of C.
  int n = 0;             ///< The columns of B and of C.
  int k = 0;             ///< The columns of A, and the rows of B.
  const T* a = nullptr;  ///< Row-major, unless `transpose_a`.
  int lda = 0;           ///< From one row of A, as it is stored, to the next.
  const T* b = nullptr;  ///< Row-major, unless `transpose_b`.
  int ldb = 0;           ///< The same for B.
  void* c = nullptr;     ///< Row-major, with elements of T unless `fp32_output`.
  int ldc = 0;           ///< The same for C.
  float alpha = 1;       ///< Scales the product.
  float beta = 0;        ///< Scales the old C, which is not read if this is 0.

  bool transpose_a = false;  ///< From step 23: A is stored as k rows of m.
  bool transpose_b = false;  ///< From step 23: B is stored as n rows of k, as in `nn.Linear`.

  int batch = 1;         ///< From step 24: the number of products.
  int64_t stride_a = 0;  ///< From one product's A to the next's. With 0, they all share one.
  int64_t stride_b = 0;  ///< The same for B.
  int64_t stride_c = 0;  ///< The same for C, but no two products may share an element.

  const T* bias = nullptr;                    ///< From step 25: one value for each column of B.
  Activation activation = Activation::kNone;  ///< From step 25.
  /// From step 25: B has 2 * n columns, first the gate's and then the up projection's, and
  /// activation(gate) * up takes the place of activation(...).
  bool gated = false;
  bool fp32_output = false;  ///< From step 25: C holds `float`.

  /// Null, or at least workspace_bytes() at a multiple of 128 bytes, for the aligned copies.
  void* workspace = nullptr;
  /// Supplies any scratch memory that `workspace` does not. If it is null, the stream's pool does.
  Allocator* allocator = nullptr;
};

/// How an operand lies in memory.
struct Storage {
  const void* data;  ///< The first element.
  int rows;          ///< Of one matrix, as it is stored.
  int cols;          ///< The same.
  int ld;            ///< From one row to the next.
  int count;         ///< The matrices: 1 if the whole batch shares one.
  int64_t stride;    ///< From one matrix to the next, and 0 if there is only one.

  /// Whether every row of 16-bit elements starts and ends on a 16-byte boundary.
  [[nodiscard]] bool aligned() const {
    return reinterpret_cast<uintptr_t>(data) % 16 == 0 && (cols | ld | stride) % 8 == 0;
  }
  /// The leading dimension of an aligned copy, whose rows start on cache lines.
  [[nodiscard]] int copy_ld() const { return (cols + 63) / 64 * 64; }
  /// The bytes of that copy, or 0 if none is needed. They stop at 2^60, and so never wrap.
  [[nodiscard]] size_t copy_bytes() const {
    return aligned() ? 0 : static_cast<size_t>(std::min(2.0 * count * rows * copy_ld(), 0x1p60));
  }
};

/// How A is stored.
template <typename T>
Storage storage_of_a(const Matmul<T>& x) {
  const bool shared = x.batch == 1 || x.stride_a == 0;
  return {x.a,   x.transpose_a ? x.k : x.m, x.transpose_a ? x.m : x.k,
          x.lda, shared ? 1 : x.batch,      shared ? 0 : x.stride_a};
}

/// How B is stored. If it is gated, this describes the gate's half, or with `up` the other.
template <typename T>
Storage storage_of_b(const Matmul<T>& x, bool up = false) {
  const bool shared = x.batch == 1 || x.stride_b == 0;
  const T* first = up ? x.b + int64_t{x.n} * (x.transpose_b ? x.ldb : 1) : x.b;
  return {first, x.transpose_b ? x.n : x.k, x.transpose_b ? x.k : x.n,
          x.ldb, shared ? 1 : x.batch,      shared ? 0 : x.stride_b};
}

/// The scratch memory that a call with valid arguments takes: a copy of each operand that is not
/// aligned, and nothing else.
template <typename T>
size_t workspace_bytes(const Matmul<T>& x) {
  const size_t up = x.gated ? storage_of_b(x, true).copy_bytes() : 0;
  return storage_of_a(x).copy_bytes() + storage_of_b(x).copy_bytes() + up;
}

/// In FP32, which only the library takes, no operand is ever copied.
inline size_t workspace_bytes(const Matmul<float>&) { return 0; }

/// Whether the sizes are in range, each leading dimension holds a row, and no two products write
/// the same element.
template <typename T>
bool valid_arguments(const Matmul<T>& x) {
  const int64_t b_cols = int64_t{x.n} * (x.gated ? 2 : 1);
  const auto [least, most] = std::minmax<int64_t>({x.m, b_cols, x.k, x.batch});
  if (least < 0 || most > 1 << 30) return false;
  if (x.lda < (x.transpose_a ? x.m : x.k) || x.ldb < (x.transpose_b ? x.k : b_cols)) return false;
  if (x.ldc < x.n) return false;
  if (x.activation < Activation::kNone || x.activation > Activation::kCustom) return false;
  if (reinterpret_cast<uintptr_t>(x.workspace) % 128 != 0) return false;
  if (x.batch <= 1 || x.m == 0 || x.n == 0) return true;

  // The matrices of C lie one after the other, or side by side as the heads of attention do.
  const bool in_turn = x.stride_c >= int64_t{x.m - 1} * x.ldc + x.n;
  const bool side_by_side =
      x.stride_c >= x.n && (x.m == 1 || x.stride_c <= (x.ldc - x.n) / (x.batch - 1));
  return x.stride_a >= 0 && x.stride_b >= 0 && (in_turn || side_by_side);
}

/// Whether a call asks for anything that step 25 brings.
template <typename T>
bool has_epilogue(const Matmul<T>& x) {
  return x.bias != nullptr || x.activation != Activation::kNone || x.gated || x.fp32_output;
}

}  // namespace gemm_steps
