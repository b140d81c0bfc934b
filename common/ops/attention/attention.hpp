// SPDX-License-Identifier: MIT
/// @file
/// The operation `attention`: softmax(scale * Q * K^T) * V. Its shape is queries x keys x depth.
#pragma once

#include "common/registry/operation.hpp"
#include "steps/include/attention.cuh"

/// The files of this folder, which attention.cpp puts together.
namespace harness::attention {

/// The arguments of a step. Both 16-bit types give the struct the same layout.
using Args = gemm_steps::Attention<uint16_t>;

/// The places of the tensors in a call. One with lengths has them before the output, which is last.
enum Operand { kQ, kK, kV, kOut };

/// The keys that each query sees.
struct Mask {
  /// Of a problem's fields.
  explicit Mask(const Problem& problem);

  Lengths lengths;  ///< of the sequences
  int queries;      ///< of a head
  bool causal;      ///< as in Args
  bool from_end;    ///< the same

  /// How many keys a query sees, from key 0 on.
  [[nodiscard]] HARNESS_PORTABLE int seen_by(int sequence, int query) const {
    const int keys = lengths.of(sequence);
    const int later_queries = queries - 1 - query;
    if (from_end) return later_queries < keys ? keys - later_queries : 0;
    return causal && query < keys ? query + 1 : keys;
  }
};

/// The values of the field `order`: how the tensors lie in memory.
enum class Order {
  kStacked,      ///< [batch, heads, length, depth]
  kInterleaved,  ///< [batch, length, heads, depth], as a projection leaves them
  kShared,       ///< stacked, but all sequences have one K and one V
};

/// The arguments of a call. Whatever is as usual is left to the struct's defaults.
Args args_of(const Call& call);

/// For Operation::cases().
std::vector<Case> cases(DType dtype);

/// For Operation::baselines(). Only a build with CUDA defines it.
std::vector<Baseline> baselines(const Problem& problem);

}  // namespace harness::attention
