// SPDX-License-Identifier: MIT
/// @file
/// How the library computes grouped products and layers of experts on Hopper. The host does not
/// know the groups' sizes, so each choice goes by their average. The thresholds are where the
/// choices were level on an H200, and a wrong one costs only time.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>

#include "include/experts.cuh"
#include "include/grouped.cuh"

namespace gemm_steps::tuned {

/// The most tokens that a tile may have. The fewer, the more stages fit. Each costs a kernel.
constexpr int kMostTokens[] = {128, 256};

/// One way to compute a call.
struct GroupedPlan {
  int tile;          ///< Which of kMostTokens. The weights' gradient has only one tile.
  int multicast;     ///< 2 if two blocks share their tiles of one operand. A gather ignores it.
  bool draws_tiles;  ///< Whether tiles come from a counter in scratch memory: see tile_queue.cuh.
};

/// What is fused into the first product of a layer of experts.
struct Fused {
  /// Each B has 2 * n rows, and C is silu(gate) * up. B must be transposed and aligned, with no
  /// gaps, and n a multiple of 8.
  bool gate = false;
  /// Unless this is null, row i of A is row sources[i] of `a`. It needs `gate`, and an aligned A.
  const int* sources = nullptr;
};

/// Whether the groups are so small that the loads of their weights are all that counts.
inline bool has_small_groups(int64_t rows, int groups) { return rows <= int64_t{48} * groups; }

/// The plan for a valid call that is not empty.
template <typename T>
GroupedPlan choose_plan(const Grouped<T>& x, Fused fused = {}) {
  const int rows = x.transpose_a ? x.k : x.m;
  const bool small = has_small_groups(rows, x.groups);
  const int b_cols = fused.gate ? 2 * x.n : x.n;
  // The work, in multiply-adds. Moving a group's own matrix takes as long as multiplying it by so
  // many rows.
  constexpr double kRowsPerMove = 160;
  const double moved = x.transpose_a ? x.groups : std::min(x.groups, rows);
  const double work =
      std::max<double>(rows, kRowsPerMove * moved) * b_cols * (x.transpose_a ? x.m : x.k);

  // A counter costs a few microseconds to clear, so only a long kernel pays for one. The gradient's
  // tiles are the more unequal, so it pays sooner.
  constexpr double kLongGradient = 3e10;
  constexpr double kLongProduct = 1e11;
  constexpr int kShortK = 1024;  // whose mainloop does not hide a draw's wait for L2
  constexpr int kSide = 128;     // of a tile. Two blocks need two tiles to share anything.
  if (x.transpose_a) return {0, !small && x.m > kSide ? 2 : 1, work >= kLongGradient};
  return {small ? 0 : 1, !small && b_cols > kSide ? 2 : 1, work >= kLongProduct && x.k > kShortK};
}

/// Computes a valid call that is not empty. grouped.cu defines it.
template <typename T>
cudaError_t run_plan(GroupedPlan plan, const Grouped<T>& args, Fused fused, cudaStream_t stream);

/// How much of a layer of experts its first product takes over.
enum class Fusion { kNone, kGate, kGateAndGather };

/// A gather inside the product is repeated for each tile of columns, and rules out a multicast. So
/// for wide experts with many tokens, one pass of its own is cheaper.
template <typename T>
bool pays_to_gather(const Experts<T>& x) {
  return x.intermediate <= 1024 || has_small_groups(int64_t{x.tokens} * x.top, x.experts);
}

/// Computes a valid layer that is not empty. Any fusion needs Hopper and what Fused says.
template <typename T>
cudaError_t run_experts(Fusion fusion, const Experts<T>& x, cudaStream_t stream);

}  // namespace gemm_steps::tuned
