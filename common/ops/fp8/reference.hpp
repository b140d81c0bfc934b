// SPDX-License-Identifier: MIT
/// @file
/// The product in FP64 of the values that the operands stand for, and how far from it a kernel may
/// be.
#pragma once

#include "common/ops/fp8/fp8.hpp"
#include "common/ops/gemm/reference.hpp"

namespace harness::fp8 {

/// How far a sum of k products may be from the true one, if the tensor cores add up 128 at a time
/// and those partial sums are added in FP32. `magnitude` is the sum of the products' magnitudes.
HARNESS_PORTABLE inline double promoted_error(int64_t k, double sum, double magnitude) {
  // A wgmma cuts each of its 32 terms towards zero, by up to this much of the sum so far.
  constexpr double kCut = 0x1p-13;
  // Terms of one sign all err one way. The four wgmmas start from 0, 1/4, 2/4 and 3/4 of a partial
  // sum, so together they lose up to 32 * 6/4 cuts of it.
  const double drift = 48 * kCut * fabs(sum);
  // Terms of both signs err like a random walk, as in summing_error: within each partial sum, and
  // again from one to the next.
  const double partial_sums = fmax(static_cast<double>(k) / 128, 1.0);
  const double noise = 3 * sqrt(128.0 + 16) * kCut * magnitude / sqrt(partial_sums);
  return drift + noise + gemm::summing_error(k / 128, magnitude, DType::kFp32);
}

/// A call whose reference is wanted, in the form that gemm/sums.hpp takes. A value times its scale
/// is rounded to FP32, which the 16 roundings that summing_error sets aside allow for.
struct Product {
  /// For a call with filled tensors.
  Product(const Call& call, Reference reference)
      : a(call.tensors[kA]),
        b(call.tensors[kB]),
        a_scales(call.tensors[kAScales]),
        b_scales(call.tensors[kBScales]),
        layout(layout_of(call.problem)),
        out(reference) {}

  Tensor a;            ///< m x k
  Tensor b;            ///< n x k
  Tensor a_scales;     ///< A's
  Tensor b_scales;     ///< B's
  ScaleLayout layout;  ///< of both
  Reference out;       ///< where the result goes

  /// Its sizes.
  [[nodiscard]] HARNESS_PORTABLE gemm::Extents extents() const {
    return {1, a.rows, b.rows, a.cols};
  }
  /// What an element of A stands for.
  [[nodiscard]] HARNESS_PORTABLE float left(int64_t /*product*/, Position at) const {
    return a.value(at.row, at.col) * scale(a_scales, at.row, at.col / 128);
  }
  /// What an element of B^T stands for.
  [[nodiscard]] HARNESS_PORTABLE float right(int64_t /*product*/, Position at) const {
    const int64_t row = layout == ScaleLayout::kRows ? at.col : at.col / 128;
    return b.value(at.col, at.row) * scale(b_scales, row, at.row / 128);
  }
  /// Stores what one element should be, given its sum of a * b and its sum of |a * b|.
  HARNESS_PORTABLE void store(int64_t /*product*/, Position at, double sum,
                              double magnitude) const {
    // 128 products of small integers fit in 13 bits, and their scales are powers of two.
    const bool exact = a.values.data == Data::kIntegers;
    out.set(at.row * b.rows + at.col, {sum, exact ? 0 : promoted_error(a.cols, sum, magnitude)});
  }

 private:
  [[nodiscard]] HARNESS_PORTABLE float scale(const Tensor& of, int64_t row, int64_t block) const {
    if (layout == ScaleLayout::kTransposed) return of.value(block, row);
    return of.value(row, layout == ScaleLayout::kRows ? 0 : block);
  }
};

/// For tensors in host memory.
void work_out_on_cpu(const Product& product);

/// For tensors in device memory. Only a build with CUDA defines it.
void work_out_on_gpu(const Product& product);

}  // namespace harness::fp8
