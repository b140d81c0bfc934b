// SPDX-License-Identifier: MIT
/// @file
/// The arguments of a whole layer of experts. The library defines, in `gemm_steps::tuned`,
///
///     cudaError_t experts(const Experts<__half>& args, cudaStream_t stream = nullptr);
///
/// and the same for `__nv_bfloat16`.
#pragma once

#include <algorithm>
#include <cstdint>

#include "allocator.cuh"

namespace gemm_steps {

constexpr int kMostExperts = 8192;  ///< In one layer: a block counts them in shared memory.

/// A mixture of SwiGLU experts. For each token t, with e = chosen[t][j],
///
///     y[t] = sum over j of weights[t][j] * down[e] * (silu(gate[e] * x[t]) * (up[e] * x[t]))
///
/// Every pointer is to a row-major array in device memory, with no gaps between its rows.
template <typename T>
struct Experts {
  int tokens = 0;        ///< The rows of x and of y.
  int hidden = 0;        ///< Their columns.
  int intermediate = 0;  ///< The width of an expert's gate, and of its up projection.
  int experts = 0;       ///< How many the layer has.
  int top = 0;           ///< How many each token has chosen.

  const T* x = nullptr;  ///< tokens x hidden.
  const T* gate_up =
      nullptr;              ///< experts x (2 * intermediate) x hidden. The gate's rows are first.
  const T* down = nullptr;  ///< experts x hidden x intermediate.
  /// tokens x top. A number that names no expert is skipped, whatever its weight.
  const int64_t* chosen = nullptr;
  const void* weights = nullptr;  ///< tokens x top, with elements of T unless `fp32_weights`.
  bool fp32_weights = false;      ///< Whether `weights` holds `float`.
  T* y = nullptr;                 ///< tokens x hidden.

  /// Supplies the scratch memory. If it is null, the stream's pool does.
  Allocator* allocator = nullptr;
};

/// Whether the sizes are in range.
template <typename T>
bool valid_arguments(const Experts<T>& x) {
  const auto [least, most] = std::minmax<int64_t>(
      {x.tokens, x.top, int64_t{x.tokens} * x.top, x.hidden, int64_t{2} * x.intermediate});
  return least >= 0 && most <= 1 << 30 && x.experts >= 0 && x.experts <= kMostExperts;
}

}  // namespace gemm_steps
