// SPDX-License-Identifier: MIT
/// @file
/// Step 25's epilogue, for single elements and to FP32's accuracy.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "include/matmul.cuh"
#include "include/matmul/batch.cuh"
#include "product.cuh"

namespace gemm_steps::tuned {

/// activation(alpha * sum + bias), for column `col` of B. The quick activations of
/// include/matmul/activations.cuh are not exact enough for an FP32 result.
template <typename T>
__device__ float activated(const Matmul<T>& args, float sum, int col) {
  constexpr float kRootOfHalf = 0.7071067812f;
  constexpr float kRootOf2OverPi = 0.7978845608f;
  const float x =
      args.alpha * sum + (args.bias == nullptr ? 0 : static_cast<float>(args.bias[col]));
  if (args.activation == Activation::kNone) return x;
  if (args.activation == Activation::kRelu) return x < 0 ? 0 : x;
  if (args.activation == Activation::kSilu) return x / (1 + expf(-x));
  if (args.activation == Activation::kGelu) return 0.5f * x * (1 + erff(kRootOfHalf * x));
  return 0.5f * x * (1 + tanhf(kRootOf2OverPi * (x + 0.044715f * x * x * x)));
}

/// Whether each row of C is made of whole, aligned vectors of 4 elements.
template <typename T>
__host__ __device__ bool has_output_vectors(const Matmul<T>& args) {
  const size_t bytes = 4 * (args.fp32_output ? sizeof(float) : sizeof(T));
  return reinterpret_cast<uintptr_t>(args.c) % bytes == 0 &&
         (args.n | args.ldc | (args.batch > 1 ? args.stride_c : 0)) % 4 == 0;
}

/// Calls `action` with one matrix of C, whose elements are of T or of `float`.
template <typename T, typename Action>
__device__ void with_output(const Matmul<T>& args, int matrix, Action action) {
  if (std::is_same_v<T, float> || args.fp32_output) return action(output_of<float>(args)[matrix]);
  action(output_of<T>(args)[matrix]);
}

/// C = results + beta * C, for the aligned vector of C that starts at `first`.
template <typename Out, int kCount>
__device__ void write(Out& first, Vector<float, kCount> results, float beta) {
  auto& to = reinterpret_cast<Vector<Out, kCount>&>(first);
  Vector<Out, kCount> vector{};
  if (beta != 0) vector = to;  // otherwise C may hold NaN, and must not be read
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    const float old = static_cast<float>(vector.values[i]);
    vector.values[i] = static_cast<Out>(results.values[i] + beta * old);
  }
  to = vector;
}

/// Finishes and stores one sum of a kernel, unless it lies outside C.
template <typename T>
__device__ void finish(const Product<T>& product, int matrix, int row, int col, float sum) {
  if (row >= product.a.lines || col >= product.b.lines) return;
  const int c_row = product.is_swapped ? col : row;
  const int c_col = product.is_swapped ? row : col;
  const Vector<float, 1> result{activated(product.args, sum, c_col)};
  with_output(product.args, matrix,
              [&](auto c) { write(c.at(c_row, c_col), result, product.args.beta); });
}

}  // namespace gemm_steps::tuned
