// SPDX-License-Identifier: MIT
/// @file
/// A split of K that no cluster bounds. Any of the library's kernels can be launched with several
/// rows of blocks. Each row takes a slice of K, and writes FP32 sums to scratch memory. A second
/// kernel adds up the slices, always in the same order, and applies the epilogue.
#pragma once

#include <cuda_runtime.h>

#include <climits>
#include <cstdint>

#include "finish.cuh"
#include "include/check.cuh"
#include "include/launch/dependent.cuh"
#include "include/matmul.cuh"
#include "include/matmul/batch.cuh"
#include "include/scratch.cuh"
#include "product.cuh"

namespace gemm_steps::tuned {

/// The sums of all slices: for each product in turn, a matrix for each slice.
struct Slices {
  Batch<const float> sums;  ///< With as many columns as B.
  int count;                ///< For one product.
  int sharers;              ///< Neighbouring lanes that add up one vector together: a power of 2.

  /// The sharers each add up some of the slices, and then exchange their totals.
  template <int kCount>
  __device__ Vector<float, kCount> add_up(int product, int row, int col) const {
    using Sums = Vector<float, kCount>;
    Sums total{};
#pragma unroll 4
    for (int slice = threadIdx.x % sharers; slice < count; slice += sharers) {
      const Sums part = reinterpret_cast<const Sums&>(sums[product * count + slice].at(row, col));
#pragma unroll
      for (int i = 0; i < kCount; ++i) total.values[i] += part.values[i];
    }
    for (int distance = 1; distance < sharers; distance *= 2) {
#pragma unroll
      for (float& value : total.values) value += __shfl_xor_sync(~0u, value, distance);
    }
    return total;
  }
};

constexpr int kAddingThreads = 256;  ///< In a block of add_slices_kernel.

/// Each group of sharers finishes kCount elements of C.
template <typename T, int kCount>
static __global__ void __launch_bounds__(kAddingThreads)
    add_slices_kernel(const __grid_constant__ Matmul<T> args, Slices slices) {
  const uint64_t thread = uint64_t{blockIdx.x} * kAddingThreads + threadIdx.x;
  const uint64_t element = thread / slices.sharers * kCount;
  const int col = static_cast<int>(element % args.n);
  const int row = static_cast<int>(element / args.n % args.m);
  const int matrix = static_cast<int>(element / args.n / args.m);
  const int product = min(matrix, args.batch - 1);  // a lane past the end still joins the shuffles
  let_next_kernel_start();
  wait_for_earlier_kernels();

  auto results = slices.add_up<kCount>(product, row, col);
  const auto up = args.gated ? slices.add_up<kCount>(product, row, args.n + col) : results;
  if (matrix >= args.batch || threadIdx.x % slices.sharers != 0) return;
#pragma unroll
  for (int i = 0; i < kCount; ++i) {
    results.values[i] = activated(args, results.values[i], col + i);
    if (!args.gated) continue;
    const float bias = args.bias == nullptr ? 0 : static_cast<float>(args.bias[args.n + col + i]);
    results.values[i] *= args.alpha * up.values[i] + bias;
  }
  with_output(args, matrix, [&](auto c) { write(c.at(row, col), results, args.beta); });
}

/// Computes a valid call that is not empty. `multiply(call)` launches a kernel with `count` rows of
/// blocks.
template <typename T, typename Multiply>
cudaError_t multiply_in_slices(const Matmul<T>& args, int count, cudaStream_t stream,
                               Multiply multiply) {
  Matmul<T> plain = without_epilogue(args);
  float* sums = nullptr;
  Scratch scratch(stream, args.allocator);
  RETURN_IF_ERROR(scratch.allocate(sums, plain.stride_c * args.batch * count));
  plain.c = sums;

  Slices slices{{{sums, plain.m, plain.n, plain.ldc}, plain.stride_c}, count, 1};
  while (slices.sharers < 16 && count > 4 * slices.sharers) slices.sharers *= 2;
  const bool vectors = has_output_vectors(args);
  const int64_t threads =
      int64_t{args.batch} * args.m * args.n / (vectors ? 4 : 1) * slices.sharers;
  const int64_t blocks = (threads + kAddingThreads - 1) / kAddingThreads;
  if (blocks > INT_MAX) return cudaErrorInvalidConfiguration;

  // An SM cannot change its split between L1 and shared memory while it runs a block. If this
  // kernel asked for none, the next kernel's blocks would pile up on the few SMs that it left
  // empty.
  const auto kernel = vectors ? add_slices_kernel<T, 4> : add_slices_kernel<T, 1>;
  RETURN_IF_ERROR(cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout,
                                       cudaSharedmemCarveoutMaxShared));
  RETURN_IF_ERROR(multiply(plain));
  return launch_dependent(kernel, dim3(blocks), kAddingThreads, 0, stream, args, slices);
}

}  // namespace gemm_steps::tuned
