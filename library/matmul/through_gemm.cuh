// SPDX-License-Identifier: MIT
/// @file
/// A Matmul made of plain products, for the types and cards that have no kernel with layouts,
/// batches and an epilogue. Each product of the batch takes up to four launches: a row-major copy
/// of A, one of B, a step's `gemm`, and the epilogue.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "include/check.cuh"
#include "include/matmul.cuh"
#include "include/matrix.cuh"
#include "include/scratch.cuh"

namespace gemm_steps {

/// The function that steps 01 to 22 define.
template <typename T>
using Gemm = cudaError_t (*)(int m, int n, int k, float alpha, const T* a, int lda, const T* b,
                             int ldb, float beta, T* c, int ldc, cudaStream_t stream);

constexpr int kSquare = 32;  ///< A block of the kernels below works on squares of this side.

/// to = from, or its transpose. A square goes through shared memory, so that both the loads and the
/// stores are coalesced.
template <typename From, typename To>
static __global__ void copy_kernel(Matrix<const From> from, bool transpose, Matrix<To> to) {
  __shared__ float square[kSquare][kSquare + 1];  // padded, as in step 04
  const int lane = threadIdx.x;
  const int col = blockIdx.x * kSquare;
  for (int row = blockIdx.y * kSquare; row < to.rows; row += gridDim.y * kSquare) {
    const auto source = transpose ? from.window(col, row) : from.window(row, col);
    for (int i = threadIdx.y; i < kSquare; i += blockDim.y) {
      if (source.contains(i, lane)) square[i][lane] = static_cast<float>(source.at(i, lane));
    }
    __syncthreads();  // every thread is about to read what the others stored
    for (int i = threadIdx.y; i < kSquare; i += blockDim.y) {
      if (!to.contains(row + i, col + lane)) continue;
      to.at(row + i, col + lane) = static_cast<To>(transpose ? square[lane][i] : square[i][lane]);
    }
    __syncthreads();  // nobody may overwrite a square that is still being read
  }
}

/// An activation to FP32's accuracy, which the quick ones of include/matmul/activations.cuh do not
/// reach.
__device__ inline float activate_exactly(float x, Activation activation) {
  constexpr float kRootOfHalf = 0.7071067812f;
  constexpr float kRootOf2OverPi = 0.7978845608f;
  switch (activation) {
    case Activation::kRelu:
      return x < 0 ? 0 : x;
    case Activation::kGelu:
      return 0.5f * x * (1 + erff(kRootOfHalf * x));
    case Activation::kGeluTanh:
      return 0.5f * x * (1 + tanhf(kRootOf2OverPi * (x + 0.044715f * x * x * x)));
    case Activation::kSilu:
      return x / (1 + expf(-x));
    default:
      return x;
  }
}

/// c = activation(sums + bias) + beta * c.
template <typename T, typename Out>
static __global__ void epilogue_kernel(Matmul<T> args, Matrix<float> sums, Matrix<Out> c) {
  const int col = blockIdx.x * kSquare + threadIdx.x;
  for (int row = blockIdx.y * blockDim.y + threadIdx.y; c.contains(row, col);
       row += gridDim.y * blockDim.y) {
    const auto with_bias = [&](int j) {
      return sums.at(row, j) + (args.bias == nullptr ? 0 : static_cast<float>(args.bias[j]));
    };
    float result = activate_exactly(with_bias(col), args.activation);
    if (args.gated) result *= with_bias(args.n + col);
    if (args.beta != 0) result += args.beta * static_cast<float>(c.at(row, col));  // C may be NaN
    c.at(row, col) = static_cast<Out>(result);
  }
}

/// Launches one of the two kernels above, with a block for each square of `to`.
template <typename To, typename... Parameters, typename... Arguments>
cudaError_t launch_over(Matrix<To> to, void (*kernel)(Parameters...), cudaStream_t stream,
                        const Arguments&... arguments) {
  if (to.rows == 0 || to.cols == 0) return cudaSuccess;
  constexpr int kMaxGridY = 65535;
  const dim3 grid(ceil_div(to.cols, kSquare), std::min(ceil_div(to.rows, kSquare), kMaxGridY));
  cudaGetLastError();  // forget any earlier call's error, so that only the launch's is returned
  kernel<<<grid, dim3(kSquare, 8), 0, stream>>>(arguments..., to);
  return cudaGetLastError();
}

/// An operand as a `gemm` of `Sum` takes it: row-major, and of that type. Any other is copied.
template <typename Sum, typename T>
struct RowMajor {
  Matrix<const T> stored;  ///< The batch's first matrix, as it is stored.
  bool transposed;         ///< Whether that is column-major.
  int64_t stride;          ///< From one product's matrix to the next's.
  Sum* copy = nullptr;     ///< Room for copy_elements().

  /// Whether `gemm` cannot read the operand where it lies.
  [[nodiscard]] bool is_copied() const { return transposed || !std::is_same_v<Sum, T>; }
  /// The size of the copy.
  [[nodiscard]] size_t copy_elements() const {
    return is_copied() ? static_cast<size_t>(stored.rows) * stored.cols : 0;
  }

  /// Points `matrix` at one product's operand. A matrix that the batch shares is copied once.
  cudaError_t get(Matrix<const Sum>& matrix, int product, cudaStream_t stream) const {
    const Matrix<const T> from{stored.data + product * stride, stored.rows, stored.cols, stored.ld};
    const int rows = transposed ? from.cols : from.rows;
    const int cols = transposed ? from.rows : from.cols;
    matrix = {reinterpret_cast<const Sum*>(from.data), rows, cols, from.ld};
    if (!is_copied()) return cudaSuccess;
    matrix = {copy, rows, cols, cols};
    if (product > 0 && stride == 0) return cudaSuccess;
    return launch_over(Matrix<Sum>{copy, rows, cols, cols}, copy_kernel<T, Sum>, stream, from,
                       transposed);
  }
};

/// c = alpha * a * b + beta * c. A grid's y stops at 65,535, so a very tall C goes in bands.
template <typename T>
cudaError_t multiply_in_bands(Gemm<T> gemm, float alpha, Matrix<const T> a, Matrix<const T> b,
                              float beta, Matrix<T> c, cudaStream_t stream) {
  constexpr int kBand = 1 << 22;
  for (int64_t row = 0; row < c.rows; row += kBand) {
    const int rows = static_cast<int>(std::min<int64_t>(c.rows - row, kBand));
    RETURN_IF_ERROR(gemm(rows, c.cols, a.cols, alpha, a.data + row * a.ld, a.ld, b.data, b.ld, beta,
                         c.data + row * c.ld, c.ld, stream));
  }
  return cudaSuccess;
}

/// Computes a valid call that is not empty. An epilogue needs FP32 sums, so with one, `Sum` must be
/// `float`. Without one, it must be T.
template <typename Sum, typename T>
cudaError_t matmul_through(Gemm<Sum> gemm, const Matmul<T>& args, cudaStream_t stream) {
  const int b_cols = args.n << args.gated;
  const auto stored = [](const T* data, int rows, int cols, int ld, bool transposed) {
    return transposed ? Matrix<const T>{data, cols, rows, ld}
                      : Matrix<const T>{data, rows, cols, ld};
  };
  RowMajor<Sum, T> a{stored(args.a, args.m, args.k, args.lda, args.transpose_a), args.transpose_a,
                     args.stride_a};
  RowMajor<Sum, T> b{stored(args.b, args.k, b_cols, args.ldb, args.transpose_b), args.transpose_b,
                     args.stride_b};

  // One allocation holds the two copies and the sums, each from the start of a cache line.
  const auto whole_lines = [](size_t elements) {
    constexpr size_t kLine = 128 / sizeof(Sum);
    return (elements + kLine - 1) / kLine * kLine;
  };
  const size_t b_at = whole_lines(a.copy_elements());
  const size_t sums_at = b_at + whole_lines(b.copy_elements());
  const size_t size = sums_at + (has_epilogue(args) ? static_cast<size_t>(args.m) * b_cols : 0);
  auto* space = static_cast<Sum*>(args.workspace);
  Scratch scratch(stream, args.allocator);
  if (space == nullptr && size > 0) RETURN_IF_ERROR(scratch.allocate(space, size));
  a.copy = space;
  b.copy = space + b_at;

  for (int product = 0; product < args.batch; ++product) {
    Matrix<const Sum> matrix_a{};
    Matrix<const Sum> matrix_b{};
    RETURN_IF_ERROR(a.get(matrix_a, product, stream));
    RETURN_IF_ERROR(b.get(matrix_b, product, stream));
    const auto c_of = [&](auto* first) {
      using Out = std::remove_pointer_t<decltype(first)>;
      return Matrix<Out>{first + product * args.stride_c, args.m, args.n, args.ldc};
    };
    if (!has_epilogue(args)) {
      RETURN_IF_ERROR(multiply_in_bands(gemm, args.alpha, matrix_a, matrix_b, args.beta,
                                        c_of(static_cast<Sum*>(args.c)), stream));
    } else if constexpr (std::is_same_v<Sum, float>) {
      const Matrix<float> sums{space + sums_at, args.m, b_cols, b_cols};
      RETURN_IF_ERROR(multiply_in_bands(gemm, args.alpha, matrix_a, matrix_b, 0, sums, stream));
      RETURN_IF_ERROR(args.fp32_output ? launch_over(c_of(static_cast<float*>(args.c)),
                                                     epilogue_kernel<T, float>, stream, args, sums)
                                       : launch_over(c_of(static_cast<T*>(args.c)),
                                                     epilogue_kernel<T, T>, stream, args, sums));
    }
  }
  return cudaSuccess;
}

}  // namespace gemm_steps
