// SPDX-License-Identifier: MIT
/// @file
/// Computes a checked product: reads its strides as leading dimensions, transposes and batches, and
/// makes up for whatever a forced step lacks.
#pragma once

#include "backend.hpp"
#include "matmul.cuh"
#include "operators.hpp"

namespace binding {

/// A tensor as a batch of matrices. It turns as a view would, without the cost of a new tensor.
struct Matrices {
  Tensor tensor;
  at::DimVector sizes;
  at::DimVector strides;

  /// A vector becomes one row.
  explicit Matrices(Tensor whole);
  [[nodiscard]] Matrices transposed() const;
};

/// How a kernel reads a batch of matrices.
struct Operand {
  int ld;
  bool transposed;
  int64_t stride;  ///< From one matrix of the batch to the next.
};

/// The tensor of `x` if a kernel can read it where it lies, or else a copy, and how to read that.
/// The matrices must not be empty. They may be column-major only if the kernel `transposes`.
std::pair<Tensor, Operand> readable(const Matrices& x, bool transposes);

/// What follows a product.
struct Epilogue {
  Tensor bias;  ///< May be undefined.
  gemm_steps::Activation activation = gemm_steps::Activation::kNone;
  bool gated = false;
};

/// Sets `out`, which is contiguous, to `epilogue(a @ b)`.
void multiply(const Entry& step, Matrices a, Matrices b, const Epilogue& epilogue,
              const Tensor& out);

/// `activation(sums)`, or if gated `activation(gate) * up` for the two halves of each row, by
/// torch's element-wise operators.
Tensor activate(const Tensor& sums, gemm_steps::Activation activation, bool gated);

}  // namespace binding
