// SPDX-License-Identifier: MIT
/// @file
/// Aligned copies of whole operands would grow with K. So a long K is copied and multiplied in
/// chunks, one after the other. They take turns in one buffer, and each adds to the same FP32 sums.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "include/check.cuh"
#include "include/matmul.cuh"
#include "include/matrix.cuh"
#include "include/scratch.cuh"

namespace gemm_steps::tuned {

constexpr double kMostCopyBytes = 256 << 20;  ///< Of one chunk, unless C is large.
constexpr int kChunkMultiple = 64;            ///< A chunk is made of whole stages.

/// How many chunks keep a call's copies small. Each chunk reads and writes all the sums, so it may
/// copy at least as many bytes as that moves.
template <typename T>
int count_chunks(const Matmul<T>& x) {
  const double room = std::max(kMostCopyBytes, 8.0 * x.batch * x.m * (x.n << x.gated));
  const double wanted = std::ceil(static_cast<double>(workspace_bytes(x)) / room);
  return static_cast<int>(std::max(std::min<double>(wanted, ceil_div(x.k, kChunkMultiple)), 1.0));
}

/// The values of k in each of `count` chunks. The last may have fewer.
inline int chunk_depth(int k, int count) {
  return std::max(ceil_div(ceil_div(k, count), kChunkMultiple), 1) * kChunkMultiple;
}

/// The call for the chunk that starts at `first`. The first chunk sets C, and the others add to it.
template <typename T>
Matmul<T> chunk_of(Matmul<T> x, int first, int depth) {
  x.a += int64_t{first} * (x.transpose_a ? x.lda : 1);
  x.b += int64_t{first} * (x.transpose_b ? 1 : x.ldb);
  x.k = std::min(depth, x.k - first);
  x.beta = first == 0 ? 0 : 1;
  return x;
}

/// Computes a call from without_epilogue(). `multiply(call)` copies the operands, and multiplies.
template <typename T, typename Multiply>
cudaError_t multiply_in_chunks(Matmul<T> sums, int count, cudaStream_t stream, Multiply multiply) {
  const int depth = chunk_depth(sums.k, count);
  if (depth >= sums.k) return multiply(sums);

  // An odd K can leave the last chunk as the only one that needs a copy.
  const int last = (sums.k - 1) / depth * depth;
  const size_t bytes = std::max(workspace_bytes(chunk_of(sums, 0, depth)),
                                workspace_bytes(chunk_of(sums, last, depth)));
  Scratch scratch(stream, sums.allocator);
  if (sums.workspace == nullptr && bytes > 0) {
    char* buffer = nullptr;
    RETURN_IF_ERROR(scratch.allocate(buffer, bytes));
    sums.workspace = buffer;
  }
  for (int first = 0; first <= last; first += depth) {
    RETURN_IF_ERROR(multiply(chunk_of(sums, first, depth)));
  }
  return cudaSuccess;
}

}  // namespace gemm_steps::tuned
