// SPDX-License-Identifier: MIT
/// @file
/// The parts of a layer of experts that are no products. Each is one pass over a matrix, at the
/// speed of memory, and is written as a function that gives kCount neighbouring elements.
#pragma once

#include <cuda_runtime.h>

#include <climits>
#include <cstdint>
#include <type_traits>

#include "../matmul/product.cuh"
#include "include/launch/dependent.cuh"
#include "include/matmul/activations.cuh"
#include "include/matrix.cuh"

namespace gemm_steps::tuned {

/// The elements from (row, col) on, in one load.
template <int kCount, typename T>
__device__ Vector<T, kCount> read(Matrix<const T> from, int row, int col) {
  if constexpr (kCount == 1) {
    return {{from.at(row, col)}};
  } else {
    return load_vector<kCount>(&from.at(row, col));
  }
}

/// Each row is its token's.
template <typename T>
struct GatherPass {
  static constexpr int kRows = 4;  ///< For one thread, so that it has several loads in flight.

  Matrix<const T> from;  ///< The tokens.
  const int* sources;    ///< For each row, its token.

  /// The result from (row, col) on.
  template <int kCount>
  __device__ Vector<T, kCount> at(int row, int col) const {
    return read<kCount>(from, sources[row], col);
  }
};

/// silu(gate) * up.
template <typename T>
struct GatePass {
  static constexpr int kRows = 2;  ///< As in GatherPass.

  Matrix<const T> from;  ///< The gate is its left half.

  /// The result from (row, col) on.
  template <int kCount>
  __device__ Vector<T, kCount> at(int row, int col) const {
    Vector<T, kCount> gate = read<kCount>(from, row, col);
    const Vector<T, kCount> up = read<kCount>(from, row, from.cols / 2 + col);
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      gate.values[i] = static_cast<T>(silu(static_cast<float>(gate.values[i])) *
                                      static_cast<float>(up.values[i]));
    }
    return gate;
  }
};

/// Each token's weighted sum, in FP32 and in the order of its choices. Atomic additions in the
/// product's epilogue would save this pass, but their order would change from call to call.
template <typename T>
struct SumPass {
  static constexpr int kRows = 1;  ///< As in GatherPass.

  Matrix<const T> from;  ///< The experts' outputs.
  const int* rows;       ///< For each choice, its row there, or -1.
  const void* weights;   ///< For each choice.
  bool fp32_weights;     ///< Whether they are `float`, and not T.
  int top;               ///< The choices of one token.

  /// The result from (token, col) on.
  template <int kCount>
  __device__ Vector<T, kCount> at(int token, int col) const {
    float sums[kCount] = {};
#pragma unroll 4
    for (int choice = token * top; choice < (token + 1) * top; ++choice) {
      const int row = rows[choice];
      const float weight = fp32_weights
                               ? static_cast<const float*>(weights)[choice]
                               : static_cast<float>(static_cast<const T*>(weights)[choice]);
      // A skipped choice loads row 0 all the same, so that no branch keeps the loads apart.
      const Vector<T, kCount> part = read<kCount>(from, max(row, 0), col);
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        sums[i] = row < 0 ? sums[i] : sums[i] + weight * static_cast<float>(part.values[i]);
      }
    }
    Vector<T, kCount> result;
#pragma unroll
    for (int i = 0; i < kCount; ++i) result.values[i] = static_cast<T>(sums[i]);
    return result;
  }
};

constexpr int kPassThreads = 256;  ///< In a block of pass_kernel.

/// Each thread writes kCount elements in each of Pass::kRows rows of `to`.
template <int kCount, typename T, typename Pass>
static __global__ void __launch_bounds__(kPassThreads) pass_kernel(Pass pass, Matrix<T> to) {
  const uint64_t element = (uint64_t{blockIdx.x} * kPassThreads + threadIdx.x) * kCount;
  const int row = static_cast<int>(element / to.cols) * Pass::kRows;
  const int col = static_cast<int>(element % to.cols);
  let_next_kernel_start();
  wait_for_earlier_kernels();
  if (row >= to.rows) return;
  Vector<T, kCount> results[Pass::kRows];
#pragma unroll
  for (int i = 0; i < Pass::kRows; ++i) {
    results[i] = pass.template at<kCount>(min(row + i, to.rows - 1), col);
  }
  using Bits = std::conditional_t<kCount == 1, T, uint4>;
#pragma unroll
  for (int i = 0; i < Pass::kRows; ++i) {
    if (row + i >= to.rows) break;
    reinterpret_cast<Bits&>(to.at(row + i, col)) = reinterpret_cast<const Bits&>(results[i]);
  }
}

/// Fills `to` with the results of `pass`.
template <typename T, typename Pass>
cudaError_t run_pass(Pass pass, Matrix<T> to, cudaStream_t stream) {
  const bool vectors = to.aligned() && pass.from.aligned();
  const int64_t threads = int64_t{ceil_div(to.rows, Pass::kRows)} * to.cols / (vectors ? 8 : 1);
  const int64_t blocks = (threads + kPassThreads - 1) / kPassThreads;
  if (blocks == 0) return cudaSuccess;
  if (blocks > INT_MAX) return cudaErrorInvalidConfiguration;
  const auto kernel = vectors ? pass_kernel<8, T, Pass> : pass_kernel<1, T, Pass>;
  return launch_dependent(kernel, dim3(blocks), kPassThreads, 0, stream, pass, to);
}

}  // namespace gemm_steps::tuned
