// SPDX-License-Identifier: MIT
/// @file
/// The arguments that step 32 and the library take. Each defines, in its own namespace,
///
///     cudaError_t grouped(const Grouped<__half>& args, cudaStream_t stream = nullptr);
///
/// and the same for `__nv_bfloat16`.
#pragma once

#include <cstdint>

// Each exported step has its own copy of this file, and a program may use several steps.
#ifndef GEMM_STEPS_HAS_MATMUL
#define GEMM_STEPS_HAS_MATMUL
#include "matmul.cuh"
#endif

namespace gemm_steps {

/// Products of unequal sizes, whose sizes only the GPU knows. `ends` cuts the stored rows of A into
/// groups. Every pointer is to device memory, and every stride counts elements.
///
/// Usually each group has its own B: C[rows of g] = A[rows of g] * B[g]. The rows of C past the
/// last group become zeros.
///
/// With `transpose_a` the stored rows of A run across K, so the groups cut K, and each has its own
/// C: C[g] = A[rows of g]^T * B[rows of g]. That is the gradient of the weights. An empty group's C
/// becomes zeros, and the rows past the last group count for nothing.
template <typename T>
struct Grouped {
  int m = 0;       ///< The rows of A and of C.
  int n = 0;       ///< The columns of B and of C.
  int k = 0;       ///< The columns of A, and the rows of B.
  int groups = 0;  ///< How many there are.
  /// For each group, the row after its last. A group starts where the one before it ended. An end
  /// that lies before that start makes the group empty, and one past the last row stops there.
  const int* ends = nullptr;

  const T* a = nullptr;  ///< Row-major, unless `transpose_a`.
  int lda = 0;           ///< From one row of A, as it is stored, to the next.
  const T* b = nullptr;  ///< Row-major, unless `transpose_b`.
  int ldb = 0;           ///< The same for B.
  T* c = nullptr;        ///< Row-major.
  int ldc = 0;           ///< The same for C.

  bool transpose_a = false;  ///< A is stored as k rows of m. Then B cannot be transposed.
  bool transpose_b = false;  ///< Each B is stored as n rows of k, as in `nn.Linear`.
  int64_t stride_b = 0;      ///< From one group's B to the next, unless `transpose_a`.
  int64_t stride_c = 0;      ///< From one group's C to the next, if `transpose_a`.

  /// Supplies the memory for a copy of an operand whose rows are not 16-byte aligned. If it is
  /// null, the stream's pool does.
  Allocator* allocator = nullptr;
};

/// The same matrices as a batch with one product for each group, in which each product has all the
/// rows. The operands that the groups cut are shared, and so have a stride of 0.
template <typename T>
Matmul<T> as_batch(const Grouped<T>& x) {
  Matmul<T> batch{x.m, x.n, x.k, x.a, x.lda, x.b, x.ldb, x.c, x.ldc};
  batch.transpose_a = x.transpose_a;
  batch.transpose_b = x.transpose_b;
  batch.batch = x.groups;
  batch.stride_b = x.transpose_a ? 0 : x.stride_b;
  batch.stride_c = x.transpose_a ? x.stride_c : 0;
  batch.allocator = x.allocator;
  if (x.groups == 0) batch.k = 0;  // there is no B, and nothing to multiply
  return batch;
}

/// Whether the sizes are in range, each leading dimension holds a row, and no two groups write the
/// same element.
template <typename T>
bool valid_arguments(const Grouped<T>& x) {
  Matmul<T> batch = as_batch(x);
  batch.k = x.k;
  if (x.transpose_a) return !x.transpose_b && valid_arguments(batch);
  batch.batch = 1;  // there is only one C
  return x.groups >= 0 && x.groups <= 1 << 30 && x.stride_b >= 0 && valid_arguments(batch);
}

}  // namespace gemm_steps
