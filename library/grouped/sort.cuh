// SPDX-License-Identifier: MIT
/// @file
/// Sorts a layer's choices by expert, with a counting sort in two launches. The order within a
/// group changes from call to call. The results do not, since no token's sums depend on its
/// neighbours.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>

#include "include/check.cuh"
#include "include/experts.cuh"
#include "include/launch/dependent.cuh"
#include "include/matrix.cuh"
#include "include/scratch.cuh"
#include "scan.cuh"

namespace gemm_steps::tuned {

/// A sort's input and its results. Each choice gets one row of the grouped products.
struct Sort {
  static constexpr int kThreads = 512;    ///< In a block.
  static constexpr int kMostBlocks = 32;  ///< Each reads the counts of all the others.

  const int64_t* chosen;  ///< `top` experts for each token.
  int choices;            ///< In all.
  int top;                ///< For one token.
  int experts;            ///< In the layer.
  int* ends;              ///< For each expert. The skipped choices come after the last.
  int* sources;           ///< For each row, its token.
  int* rows;              ///< For each choice, its row, or -1 if it is skipped.
  int* counts;            ///< For each block, its choices of each group.

  /// Calls action(choice, group) for each of this thread's choices.
  template <typename Action>
  __device__ void for_each_choice(Action action) const {
#pragma unroll 4
    for (int i = blockIdx.x * kThreads + threadIdx.x; i < choices; i += gridDim.x * kThreads) {
      const int64_t expert = chosen[i];
      action(i, expert >= 0 && expert < experts ? static_cast<int>(expert) : experts);
    }
  }

  /// The choices of one group that the first `blocks` blocks have.
  __device__ int count(int group, int blocks) const {
    int sum = 0;
#pragma unroll 8
    for (int block = 0; block < blocks; ++block) sum += counts[block * (experts + 1) + group];
    return sum;
  }
};

/// Each block counts its own choices.
static __global__ void __launch_bounds__(Sort::kThreads) count_kernel(Sort sort) {
  extern __shared__ int tally[];
  for (int group = threadIdx.x; group <= sort.experts; group += Sort::kThreads) tally[group] = 0;
  let_next_kernel_start();
  wait_for_earlier_kernels();
  __syncthreads();  // every counter is 0
  sort.for_each_choice([&](int, int group) { atomicAdd(&tally[group], 1); });
  __syncthreads();  // and now complete
  for (int group = threadIdx.x; group <= sort.experts; group += Sort::kThreads) {
    sort.counts[blockIdx.x * (sort.experts + 1) + group] = tally[group];
  }
}

/// Each block works out where its part of each group starts, and deals out the rows from there.
static __global__ void __launch_bounds__(Sort::kThreads) place_kernel(Sort sort) {
  extern __shared__ int tally[];
  let_next_kernel_start();
  wait_for_earlier_kernels();
  for (int group = threadIdx.x; group <= sort.experts; group += Sort::kThreads) {
    tally[group] = sort.count(group, gridDim.x);
  }
  __syncthreads();  // one warp turns the groups' sizes into their starts
  for (int first = 0, start = 0; threadIdx.x < 32 && first <= sort.experts; first += 32) {
    const int group = first + threadIdx.x;
    const int size = group <= sort.experts ? tally[group] : 0;
    const int end = start + running_sum(size);
    if (group <= sort.experts) tally[group] = end - size;
    if (group < sort.experts && blockIdx.x == 0) sort.ends[group] = end;
    start = __shfl_sync(~0u, end, 31);
  }
  __syncthreads();  // the earlier blocks' rows come first
  for (int group = threadIdx.x; group <= sort.experts; group += Sort::kThreads) {
    tally[group] += sort.count(group, blockIdx.x);
  }
  __syncthreads();  // each counter is now this block's next row
  sort.for_each_choice([&](int choice, int group) {
    const int row = atomicAdd(&tally[group], 1);
    sort.sources[row] = choice / sort.top;
    sort.rows[choice] = group < sort.experts ? row : -1;
  });
}

/// Fills in `sort`, whose results go to `scratch`. There must be at least one choice.
template <typename T>
cudaError_t sort_choices(Sort& sort, const Experts<T>& x, Scratch& scratch, cudaStream_t stream) {
  const int choices = x.tokens * x.top;
  const int blocks = std::min(ceil_div(choices, 2 * Sort::kThreads), Sort::kMostBlocks);
  const int groups = x.experts + 1;
  int* space = nullptr;
  RETURN_IF_ERROR(scratch.allocate(space, size_t{2} * choices + size_t{1} * groups * (blocks + 1)));
  sort.chosen = x.chosen;
  sort.choices = choices;
  sort.top = x.top;
  sort.experts = x.experts;
  sort.ends = space;
  sort.sources = sort.ends + groups;
  sort.rows = sort.sources + choices;
  sort.counts = sort.rows + choices;
  const int bytes = groups * static_cast<int>(sizeof(int));
  RETURN_IF_ERROR(launch_dependent(count_kernel, blocks, Sort::kThreads, bytes, stream, sort));
  return launch_dependent(place_kernel, blocks, Sort::kThreads, bytes, stream, sort);
}

}  // namespace gemm_steps::tuned
