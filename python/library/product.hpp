// SPDX-License-Identifier: MIT
/// @file
/// The call of `gemm` and of `matmul`.
#pragma once

#include <array>

#include "call.hpp"

namespace binding {

/// The fields of `Matmul`. Sizes fit an `int`.
struct Product {
  int64_t m, n, k, batch;
  const void* a;
  int64_t lda, transpose_a, stride_a;
  const void* b;
  int64_t ldb, transpose_b, stride_b;
  void* c;  ///< Contiguous.
  const void* bias;
  int64_t activation, gated;
  int64_t type, output_type;  ///< Each is a `Type`.
  Where where;

  /// All that the call may touch.
  [[nodiscard]] std::array<Range, 4> tensors() const {
    const auto bytes_of = [](int64_t of) { return of == kFp32 ? 4 : 2; };
    const auto span = [&](int64_t rows, int64_t cols, int64_t ld, int64_t transposed,
                          int64_t stride) {
      return (batch - 1) * stride +
             (transposed != 0 ? (cols - 1) * ld + rows : (rows - 1) * ld + cols);
    };
    const int64_t b_cols = gated != 0 ? 2 * n : n;
    return {{{"A", a, span(m, k, lda, transpose_a, stride_a), bytes_of(type)},
             {"B", b, span(k, b_cols, ldb, transpose_b, stride_b), bytes_of(type)},
             {"the bias", bias, b_cols, bytes_of(type)},
             {"C", c, batch * m * n, bytes_of(output_type), true}}};
  }
};

}  // namespace binding
