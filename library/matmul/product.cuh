// SPDX-License-Identifier: MIT
/// @file
/// A call as the kernels without TMA see it. They read the operands where they lie, in any layout
/// and at any alignment, and finish C one element at a time.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <utility>

#include "include/matmul.cuh"
#include "include/matmul/batch.cuh"
#include "include/matrix.cuh"

namespace gemm_steps::tuned {

/// The call that gives C^T. No data moves: a transpose is the same memory in the other order.
/// `c`, `ldc` and `stride_c` still describe C, and the bias now goes by rows.
template <typename T>
Matmul<T> swapped(Matmul<T> x) {
  std::swap(x.m, x.n);
  std::swap(x.a, x.b);
  std::swap(x.lda, x.ldb);
  std::swap(x.stride_a, x.stride_b);
  std::swap(x.transpose_a, x.transpose_b);
  x.transpose_a = !x.transpose_a;
  x.transpose_b = !x.transpose_b;
  return x;
}

/// The same call, in the form that the kernels are best at. A single row or column is described as
/// one long row, and not as many rows of one element, which are never aligned.
template <typename T>
Matmul<T> simplified(Matmul<T> x) {
  if (x.alpha == 0) x.k = 0;  // as in BLAS, neither operand is then read
  const bool one_column = x.n == 1 && !x.gated;
  if (x.m == 1 && x.transpose_a && x.lda == 1) {
    x.transpose_a = false;
    x.lda = x.k;
  }
  if (one_column && !x.transpose_b && x.ldb == 1) {
    x.transpose_b = true;
    x.ldb = x.k;
  }
  if (one_column && x.ldc == 1 && x.bias == nullptr) {
    x = swapped(x);
    x.ldc = x.n;
  }
  return x;
}

/// The call whose result is one slice's sums: it has no epilogue, and both halves of a gated B.
template <typename T>
Matmul<T> without_epilogue(Matmul<T> x) {
  x.n <<= x.gated;
  x.ldc = x.n;
  x.stride_c = int64_t{x.m} * x.n;
  x.alpha = 1;
  x.beta = 0;
  x.bias = nullptr;
  x.activation = Activation::kNone;
  x.gated = false;
  x.fp32_output = true;
  return x;
}

/// So many neighbouring elements, which take one load or one store.
template <typename T, int kCount>
struct alignas(kCount * sizeof(T)) Vector {
  T values[kCount];  ///< In the order of their addresses.
};

/// The 16 bytes at `first`, in one load.
template <int kCount, typename T>
__device__ Vector<T, kCount> load_vector(const T* first) {
  const uint4 bits = *reinterpret_cast<const uint4*>(first);
  return reinterpret_cast<const Vector<T, kCount>&>(bits);
}

/// One operand, as lines that run along K: the rows of A, or the columns of B.
template <typename T>
struct Side {
  const T* data;   ///< The batch's first element.
  int lines;       ///< In one matrix.
  int depth;       ///< The length of a line: K.
  int ld;          ///< From one row, as it is stored, to the next.
  int64_t stride;  ///< From one matrix to the next.
  bool k_major;    ///< Whether the rows that are stored are the lines.

  /// Whether every stored row is made of whole, aligned vectors of `count` elements.
  [[nodiscard]] __host__ __device__ bool has_vectors_of(int count) const {
    return reinterpret_cast<uintptr_t>(data) % (count * sizeof(T)) == 0 &&
           ((k_major ? depth : lines) | ld | stride) % count == 0;
  }
  /// The matrices as they are stored.
  [[nodiscard]] __host__ __device__ Batch<const T> stored() const {
    return {{data, k_major ? lines : depth, k_major ? depth : lines, ld}, stride};
  }
  /// One product's matrix as it is stored, from `line` and `k` on.
  __device__ Matrix<const T> window(int product, int line, int k) const {
    return stored()[product].window(k_major ? line : k, k_major ? k : line);
  }
  /// A window, moved on along K.
  __device__ Matrix<const T> advanced(Matrix<const T> from, int k) const {
    return k_major ? from.window(0, k) : from.window(k, 0);
  }
  /// One element. A line past the edge stands for the last, since its results are never stored.
  __device__ float at(int product, int line, int k) const {
    return static_cast<float>(*window(product, min(line, lines - 1), k).data);
  }
};

/// A call's A. The stride of a single row, or of a single matrix, says nothing of its alignment.
template <typename T>
Side<T> side_of_a(const Matmul<T>& x) {
  const int rows = x.transpose_a ? x.k : x.m;
  return {x.a, x.m, x.k, rows == 1 ? 0 : x.lda, x.batch == 1 ? 0 : x.stride_a, !x.transpose_a};
}

/// A call that is not gated, or the call that gives its transpose.
template <typename T>
struct Product {
  Matmul<T> args;   ///< Never swapped: they describe C and the epilogue.
  bool is_swapped;  ///< Whether the kernel computes C^T.
  Side<T> a;        ///< Its lines are the rows of what the kernel computes,
  Side<T> b;        ///< and these are the columns.

  /// The host makes one for each launch.
  Product(const Matmul<T>& x, bool swap)
      : args(x),
        is_swapped(swap),
        a(side_of_a(swap ? swapped(x) : x)),
        b(side_of_a(swap ? x : swapped(x))) {}
};

}  // namespace gemm_steps::tuned
