// SPDX-License-Identifier: MIT
/// @file
/// The product in FP64 with the values that the packed weights stand for, and how far from it a
/// kernel may be. It shares no code with the step, or with pack_int4().
#pragma once

#include "common/ops/gemm/reference.hpp"
#include "common/ops/int4_linear/int4_linear.hpp"

namespace harness::int4_linear {

/// W, as a problem's tensors hold it before a call. They need no buffers.
struct Weights {
  Tensor words;   ///< the packed integers
  Tensor scales;  ///< the packed scales

  /// Weight `k` of row `n`. A float holds the product of its 4 bits and its scale exactly.
  [[nodiscard]] HARNESS_PORTABLE float at(int64_t n, int64_t k) const {
    const int64_t group = k / kGroup;
    const int64_t strip = n / kStrip;
    const int64_t row = n % kStrip;
    const int64_t word = k % kGroup / 64 * 128 + row % 8 * 16 + k % 8 / 2 * 4 + k % 64 / 16;
    const int64_t nibble = k % 2 * 4 + k % 16 / 8 * 2 + row / 8;
    const uint32_t stored = words.initial_bits({group, strip * kPiece + word}) >> (4 * nibble) & 15;
    const Position of_scale{group, strip * kStrip + row % 8 * 2 + row / 8};
    return (static_cast<float>(stored) - 8) * decode(scales.dtype, scales.initial_bits(of_scale));
  }
};

/// A call whose reference is wanted, in the form that gemm/sums.hpp takes.
///
/// A kernel may apply the scales to FP32 sums, or it may round each scaled weight to 16 bits, as
/// cuBLAS's copy of W does. A first pass leaves the product with rounded weights in the reference.
/// The second works out the true one, and its bound reaches as far as the first.
struct Product {
  Tensor a;       ///< filled
  Weights w;      ///< of the call
  int64_t n;      ///< the rows of W
  Reference out;  ///< where the result goes
  bool rounded;   ///< whether this is the first pass

  /// Whether nothing rounds, since the activations are small integers and the scales powers of two.
  /// There is then no first pass.
  [[nodiscard]] HARNESS_PORTABLE bool exact() const { return a.values.data == Data::kIntegers; }

  /// Its sizes.
  [[nodiscard]] HARNESS_PORTABLE gemm::Extents extents() const { return {1, a.rows, n, a.cols}; }
  /// An element of A.
  [[nodiscard]] HARNESS_PORTABLE float left(int64_t /*product*/, Position at) const {
    return a.value(at.row, at.col);
  }
  /// An element of the transpose of W.
  [[nodiscard]] HARNESS_PORTABLE float right(int64_t /*product*/, Position at) const {
    const float weight = w.at(at.col, at.row);
    return rounded ? round_to(a.dtype, weight) : weight;
  }
  /// Stores what one element should be, given its sum of a * w and its sum of |a * w|.
  HARNESS_PORTABLE void store(int64_t /*product*/, Position at, double sum,
                              double magnitude) const {
    const int64_t index = at.row * n + at.col;
    if (rounded || exact()) return out.set(index, {sum, 0});
    const double of_rounding = fabs(out.value[index] - sum);
    out.set(index, {sum, of_rounding + gemm::summing_error(a.cols, magnitude, DType::kFp32)});
  }
};

/// One pass, for tensors in host memory.
void multiply_on_cpu(const Product& product);

/// The same in device memory. Only a build with CUDA defines it.
void multiply_on_gpu(const Product& product);

}  // namespace harness::int4_linear
