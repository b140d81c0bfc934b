// SPDX-License-Identifier: MIT
// A block takes a few queries, and has a thread for each column. It works through as many keys at
// a time: a thread first scores one key, and then adds all of their values to its own column.
#include "common/gpu/runtime.hpp"
#include "common/ops/attention/reference.hpp"

namespace harness::attention {
namespace {

constexpr int kQueries = 16;
constexpr int kMostDepth = 128;
constexpr int kSlab = 32;  // columns of K that are staged at a time

struct alignas(16) Shared {
  double q[kMostDepth][kQueries];  // scaled
  union {
    float k[kMostDepth][kSlab + 1];
    double weights[kMostDepth][kQueries + 2];  // padded for the banks
  };
  float rough_weights[kMostDepth][kQueries + 4];
  double top[kQueries];  // as in Row
  double terms[kQueries];
};

struct Scores {
  double value[kQueries] = {};
  double terms[kQueries] = {};
};

// Of the key `key0 + threadIdx.x`.
__device__ __forceinline__ Scores score(const Args& args, Shared& shared, Input keys, int key0) {
  const int thread = static_cast<int>(threadIdx.x);
  Scores scores;
  for (int col0 = 0; col0 < args.depth; col0 += kSlab) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kSlab; ++i) {
      const int key = thread / kSlab * kSlab + i;
      shared.k[key][thread % kSlab] =
          keys.at(min(key0 + key, args.keys - 1), col0 + thread % kSlab);
    }
    __syncthreads();
#pragma unroll 4
    for (int col = 0; col < kSlab; ++col) {
      const double k = shared.k[thread][col];
#pragma unroll
      for (int i = 0; i < kQueries; ++i) {
        scores.value[i] += shared.q[col0 + col][i] * k;
        scores.terms[i] += fabs(shared.q[col0 + col][i]) * fabs(k);
      }
    }
  }
  return scores;
}

// Gives every thread the largest, or the sum, of each of the threads' values.
template <bool kLargest>
__device__ __forceinline__ void combine(double (&values)[kQueries], Shared& shared) {
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kQueries; ++i) shared.weights[threadIdx.x][i] = values[i];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kQueries; ++i) {
    values[i] = shared.weights[0][i];
#pragma unroll 1
    for (unsigned other = 1; other < blockDim.x; ++other) {
      const double x = shared.weights[other][i];
      values[i] = kLargest ? fmax(values[i], x) : values[i] + x;
    }
  }
}

// One copy of this long code is enough.
__device__ __noinline__ void store(const Task& task, int head, Position at, Sums sums, Row row) {
  task.store(head, at, sums, row);
}

__global__ void __launch_bounds__(kMostDepth, 3) average_kernel(const __grid_constant__ Task task) {
  __shared__ Shared shared;
  const int thread = static_cast<int>(threadIdx.x);
  const int depth = task.args.depth;
  const int blocks = (task.args.queries + kQueries - 1) / kQueries;
  const int head = static_cast<int>(blockIdx.x / blocks);
  const int query0 = static_cast<int>(blockIdx.x % blocks) * kQueries;
  const int keys = task.seen_by(head, min(query0 + kQueries, task.args.queries) - 1);
  int seen[kQueries];
#pragma unroll
  for (int i = 0; i < kQueries; ++i) {
    const int query = min(query0 + i, task.args.queries - 1);
    seen[i] = task.seen_by(head, query);
    shared.q[thread][i] = task.scale * task.input(kQ, head).at(query, thread);
  }

  Scores largest;
  for (double& top : largest.value) top = -HUGE_VAL;
  for (int key0 = 0; key0 < keys; key0 += depth) {
    const Scores scores = score(task.args, shared, task.input(kK, head), key0);
#pragma unroll
    for (int i = 0; i < kQueries; ++i) {
      if (key0 + thread >= seen[i]) continue;
      largest.value[i] = fmax(largest.value[i], scores.value[i]);
      largest.terms[i] = fmax(largest.terms[i], scores.terms[i]);
    }
  }
  combine<true>(largest.value, shared);
  combine<true>(largest.terms, shared);
#pragma unroll
  for (int i = 0; i < kQueries; ++i) {
    if (thread != 0) continue;
    shared.top[i] = largest.value[i];
    shared.terms[i] = largest.terms[i];
  }

  double totals[kQueries] = {};
  Sums sums[kQueries];
  const Input values = task.input(kV, head);
  for (int key0 = 0; key0 < keys; key0 += depth) {
    const Scores scores = score(task.args, shared, task.input(kK, head), key0);
    __syncthreads();  // the weights take the place of K
#pragma unroll
    for (int i = 0; i < kQueries; ++i) {
      const double weight = key0 + thread < seen[i] ? exp(scores.value[i] - shared.top[i]) : 0;
      totals[i] += weight;
      shared.weights[thread][i] = weight;
      shared.rough_weights[thread][i] = static_cast<float>(weight);
    }
    __syncthreads();
    // A hidden key has no weight. The few on the diagonal only add to the bound for underflow.
#pragma unroll 4
    for (int key = 0; key < min(depth, keys - key0); ++key) {
      const float v = values.at(key0 + key, thread);
#pragma unroll
      for (int i = 0; i < kQueries; ++i) {
        sums[i].add(shared.weights[key][i], v, shared.rough_weights[key][i], v);
      }
    }
  }
  combine<false>(totals, shared);
#pragma unroll
  for (int i = 0; i < kQueries; ++i) {
    if (query0 + i >= task.args.queries) continue;
    store(task, head, {query0 + i, thread}, sums[i], {shared.top[i], shared.terms[i], totals[i]});
  }
}

}  // namespace

void work_out_on_gpu(const Task& task) {
  const int blocks =
      (task.args.queries + kQueries - 1) / kQueries * task.args.batch * task.args.heads;
  if (blocks != 0) average_kernel<<<blocks, task.args.depth>>>(task);
  finish("computing attention in FP64");
}

}  // namespace harness::attention
