// SPDX-License-Identifier: MIT
/// @file
/// Batches of tiny matrices. A block for each product would leave most of its threads idle. So this
/// is step 02's kernel with the whole batch in one index: a warp may span several products, and L1
/// does the work of shared memory. Each thread computes 2 x 2 elements.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "finish.cuh"
#include "include/launch/dependent.cuh"
#include "include/tiles/divisor.cuh"
#include "kernels.cuh"
#include "product.cuh"

namespace gemm_steps::tuned::tiny {
namespace {

constexpr int kThreads = 128;

// `down` and `across` count one product's threads. A thread's two rows are `down` apart, and its
// two columns `across`, so that neighbouring lanes touch neighbouring elements.
template <typename T>
__global__ void __launch_bounds__(kThreads)
    tiny_kernel(const __grid_constant__ Product<T> product, Divisor down, Divisor across) {
  const int thread = blockIdx.x * kThreads + threadIdx.x;
  const int rows_before = across.quotient(thread);
  const int matrix = down.quotient(rows_before);
  const int row = rows_before - matrix * down.value;
  const int col = thread - rows_before * across.value;
  wait_for_earlier_kernels();
  if (matrix >= product.args.batch) return;

  const auto line_of = [&](const Side<T>& side, int line) {
    return side.window(matrix, min(line, side.lines - 1), 0).data;
  };
  const T* a[] = {line_of(product.a, row), line_of(product.a, row + down.value)};
  const T* b[] = {line_of(product.b, col), line_of(product.b, col + across.value)};
  const size_t a_step = product.a.k_major ? 1 : product.a.ld;
  const size_t b_step = product.b.k_major ? 1 : product.b.ld;
  float acc[4] = {};
  // A few products are summed on their own first, which keeps the rounding errors small.
  const auto add_run = [&](int first, int count) {
    float sums[4] = {};
#pragma unroll
    for (int k = first; k < first + count; ++k) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        sums[i] +=
            static_cast<float>(a[i / 2][k * a_step]) * static_cast<float>(b[i % 2][k * b_step]);
      }
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) acc[i] += sums[i];
  };
  constexpr int kRun = 4;
  int k = 0;
#pragma unroll 1
  for (; k + kRun <= product.args.k; k += kRun) add_run(k, kRun);
#pragma unroll 1
  for (; k < product.args.k; ++k) add_run(k, 1);
  let_next_kernel_start();
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    finish(product, matrix, row + i / 2 * down.value, col + i % 2 * across.value, acc[i]);
  }
}

}  // namespace

template <typename T>
cudaError_t launch(const Matmul<T>& args, cudaStream_t stream) {
  const int blocks = ceil_div(static_cast<int>(count_threads(args)), kThreads);
  return launch_dependent(tiny_kernel<T>, blocks, kThreads, 0, stream, Product<T>(args, false),
                          Divisor(ceil_div(args.m, 2)), Divisor(ceil_div(args.n, 2)));
}

/// @cond
template cudaError_t launch(const Matmul<float>&, cudaStream_t);
template cudaError_t launch(const Matmul<__half>&, cudaStream_t);
template cudaError_t launch(const Matmul<__nv_bfloat16>&, cudaStream_t);
/// @endcond

}  // namespace gemm_steps::tuned::tiny
