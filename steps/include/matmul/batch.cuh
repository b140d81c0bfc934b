// SPDX-License-Identifier: MIT
/// @file
/// A Matmul's operands as the kernels take them: batches of row-major matrices with aligned rows.
/// An operand whose rows are not aligned is first copied, in the order in which it is stored.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "../check.cuh"
#include "../launch/dependent.cuh"
#include "../matmul.cuh"
#include "../matrix.cuh"
#include "../scratch.cuh"

namespace gemm_steps {

/// Matrices of one shape, evenly spaced in global memory.
template <typename T>
struct Batch {
  Matrix<T> first;  ///< As it is stored.
  int64_t stride;   ///< Elements from each to the next. With 0, they are all the same one.

  /// One of them.
  __device__ Matrix<T> operator[](int index) const {
    return {first.data + index * stride, first.rows, first.cols, first.ld};
  }
};

/// A call's C, taken to hold elements of `Out`.
template <typename Out, typename T>
__host__ __device__ Batch<Out> output_of(const Matmul<T>& args) {
  return {{static_cast<Out*>(args.c), args.m, args.n, args.ldc}, args.stride_c};
}

/// The operands of a call.
template <typename T>
struct Operands {
  Batch<const T> a;   ///< m x k, or k x m if it is transposed.
  Batch<const T> b;   ///< k x n, or n x k if it is transposed. The gate's half, if it is gated.
  Batch<const T> up;  ///< The other half, or else B again.
};

/// An aligned copy of a batch's 16-bit matrices, one below the other.
template <typename T>
struct Stacking {
  Batch<const T> from{};  ///< The operand.
  T* to = nullptr;        ///< The copy.
  int ld = 0;             ///< The copy's leading dimension.
  int row_vectors = 0;    ///< The 16-byte vectors that are written in each row.
  int64_t vectors = 0;    ///< In all the rows, or 0 if no copy is needed.

  /// Copies one vector, with zeros for what lies past the end of its row.
  __device__ void copy(int64_t vector) const {
    const int64_t row = vector / row_vectors;
    const int col = static_cast<int>(vector % row_vectors) * 8;
    const Matrix<const T> matrix = from[static_cast<int>(row / from.first.rows)];
    const auto* values = reinterpret_cast<const uint16_t*>(&matrix.at(row % matrix.rows, col));
    uint32_t pairs[4] = {};
    wait_for_earlier_kernels();
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      if (col + i < matrix.cols) pairs[i / 2] |= uint32_t{values[i]} << (i % 2 * 16);
    }
    reinterpret_cast<uint4&>(to[row * ld + col]) = {pairs[0], pairs[1], pairs[2], pairs[3]};
  }
};

/// Makes all of a call's copies, since a small one costs little more than its launch. Each thread
/// copies one vector.
template <typename T>
static __global__ void stack_kernel(Stacking<T> a, Stacking<T> b, Stacking<T> up) {
  let_next_kernel_start();
  int64_t vector = int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (vector < a.vectors) return a.copy(vector);
  vector -= a.vectors;
  if (vector < b.vectors) return b.copy(vector);
  vector -= b.vectors;
  if (vector < up.vectors) up.copy(vector);
}

/// Points `batch` at an operand, or at `space`, which then moves on. Returns what to copy there.
template <typename T>
Stacking<T> place_operand(Batch<const T>& batch, const Storage& stored, char*& space) {
  batch = {{static_cast<const T*>(stored.data), stored.rows, stored.cols, stored.ld},
           stored.stride};
  if (stored.copy_bytes() == 0) return {};

  // Rows are written in whole sectors. Of half a sector, L2 would have to fetch the other half.
  const int row_vectors = 2 * ceil_div(stored.cols, 16);
  const int ld = stored.copy_ld();
  const Stacking<T> stacking{batch, reinterpret_cast<T*>(space), ld, row_vectors,
                             int64_t{stored.count} * stored.rows * row_vectors};
  space += stored.copy_bytes();
  batch = {{stacking.to, stored.rows, stored.cols, ld},
           stored.count > 1 ? int64_t{stored.rows} * ld : 0};
  return stacking;
}

/// Fills in `operands`. Any copies go to the caller's workspace, or else to `scratch`.
template <typename T>
static cudaError_t align_operands(Operands<T>& operands, const Matmul<T>& args, Scratch& scratch,
                                  cudaStream_t stream) {
  char* space = static_cast<char*>(args.workspace);
  const size_t bytes = workspace_bytes(args);
  if (space == nullptr && bytes > 0) RETURN_IF_ERROR(scratch.allocate(space, bytes));
  const Stacking<T> a = place_operand(operands.a, storage_of_a(args), space);
  const Stacking<T> b = place_operand(operands.b, storage_of_b(args), space);
  operands.up = operands.b;
  const Stacking<T> up =
      args.gated ? place_operand(operands.up, storage_of_b(args, true), space) : Stacking<T>{};
  if (bytes == 0) return cudaSuccess;

  constexpr int kThreads = 256;  // so a grid can copy 8 TB, which is more than `space` can hold
  const auto blocks =
      static_cast<unsigned>((a.vectors + b.vectors + up.vectors - 1) / kThreads + 1);
  return launch_dependent(stack_kernel<T>, blocks, kThreads, 0, stream, a, b, up);
}

}  // namespace gemm_steps
