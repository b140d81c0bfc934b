// SPDX-License-Identifier: MIT
/// @file
/// Which keys a query sees, with no mask or with either of the causal ones.
#pragma once

#include <cuda_runtime.h>

#include "../attention.cuh"

namespace gemm_steps {

/// The keys that the queries of one sequence see. Each query sees one more than the query before.
struct Visible {
  int keys;      ///< The sequence's length.
  int by_first;  ///< What query 0 sees. Below 1, the first queries see nothing.

  /// For a sequence of a call that has `length` keys.
  template <typename T>
  __host__ __device__ Visible(const Attention<T>& x, int length)
      : keys(length), by_first(x.causal ? 1 : length) {
    if (x.causal_from_end) by_first = length - x.queries + 1;
  }

  /// How many keys a query sees, from key 0 on. It is 0 or less if there are none.
  __device__ int by(int query) const { return by_first + min(query, keys - by_first); }
};

}  // namespace gemm_steps
