// SPDX-License-Identifier: MIT
/// @file
/// One group's product in FP64, and how far from it a kernel may be. It shares no code with the
/// step.
#pragma once

#include "common/ops/gemm/reference.hpp"
#include "common/ops/grouped/grouped.hpp"

namespace harness::grouped {

/// The part of a call that belongs to one group, in the form that gemm/sums.hpp takes.
struct Product {
  /// The group after the last stands for the rows that are in none. Their sums have no terms.
  Product(const Call& call, Reference reference, int group, Rows rows);

  Tensor a;            ///< filled
  Tensor b;            ///< filled
  Position in_a;       ///< where the group's part of A starts, as it is stored
  Position in_b;       ///< the same for B
  Position in_c;       ///< the same for C
  int64_t c_cols;      ///< of the whole tensor
  bool transpose_a;    ///< as in Args
  bool transpose_b;    ///< the same
  gemm::Extents size;  ///< of this product
  Reference whole;     ///< where the results of all the groups go
  Reference out;       ///< only says which of this product's elements are wanted

  /// Its sizes.
  [[nodiscard]] HARNESS_PORTABLE gemm::Extents extents() const { return size; }
  /// An element of A.
  [[nodiscard]] HARNESS_PORTABLE float left(int64_t /*product*/, Position at) const {
    if (transpose_a) at = {at.col, at.row};
    return a.value(in_a.row + at.row, in_a.col + at.col);
  }
  /// An element of B.
  [[nodiscard]] HARNESS_PORTABLE float right(int64_t /*product*/, Position at) const {
    if (transpose_b) at = {at.col, at.row};
    return b.value(in_b.row + at.row, in_b.col + at.col);
  }
  /// Stores what one element should be, given its sum of a * b and its sum of |a * b|.
  HARNESS_PORTABLE void store(int64_t /*product*/, Position at, double sum,
                              double magnitude) const {
    const bool exact = a.values.data == Data::kIntegers;
    whole.set((in_c.row + at.row) * c_cols + in_c.col + at.col,
              {sum, exact ? 0 : gemm::summing_error(size.k, magnitude, DType::kFp32)});
  }
};

/// For tensors in host memory.
void multiply_on_cpu(const Product& product);

/// For tensors in device memory. Only a build with CUDA defines it.
void multiply_on_gpu(const Product& product);

}  // namespace harness::grouped
