// SPDX-License-Identifier: MIT
/// @file
/// The tiles of the library's attention kernel, and the choice of a tile and of how many blocks
/// share its keys. There is no table of shapes: the plan with the lowest estimate wins.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>

#include "include/attention.cuh"
#include "include/matrix.cuh"

namespace gemm_steps::tuned::split_keys {

/// What one block works on at a time.
struct Tile {
  int depth;            ///< Of the heads that it is for.
  int rows;             ///< Queries times the heads of a group.
  int keys;             ///< In one round of the mainloop.
  int stages;           ///< The tiles of K, and of V, in shared memory.
  bool aligned = true;  ///< Whether it is for rows of Q, K and V that cp.async can copy.
};

/// The tiles to choose from. Each costs a kernel.
constexpr Tile kTiles[] = {
    {.depth = 64, .rows = 16, .keys = 64, .stages = 3},
    {.depth = 64, .rows = 32, .keys = 128, .stages = 2},
    {.depth = 64, .rows = 64, .keys = 128, .stages = 2},
    {.depth = 64, .rows = 128, .keys = 64, .stages = 2},
    {.depth = 128, .rows = 16, .keys = 64, .stages = 2},
    {.depth = 128, .rows = 32, .keys = 64, .stages = 2},
    {.depth = 128, .rows = 64, .keys = 64, .stages = 2},
    {.depth = 128, .rows = 128, .keys = 64, .stages = 1},
    {.depth = 64, .rows = 64, .keys = 64, .stages = 1, .aligned = false},
    {.depth = 128, .rows = 64, .keys = 64, .stages = 1, .aligned = false},
};

/// Whether the blocks of a tile with so many rows may stay for several jobs.
__host__ __device__ constexpr bool can_persist(int rows) { return rows <= 32; }

/// What a plan depends on, beside the call.
struct Gpu {
  int sm_count;           ///< Its SMs.
  bool dependent_launch;  ///< Whether it has programmatic dependent launch: see ptx/overlap.cuh.
};

/// One way to run a call.
struct Plan {
  int tile;    ///< Which of kTiles.
  int splits;  ///< The jobs that share the keys of one tile of rows.
};

/// The jobs for each SM that it is worth splitting the keys to get.
constexpr double kJobsPerSm[] = {0.25, 0.5, 0.75, 1, 1.5, 2, 3, 4, 6, 8};
/// Split jobs have no more rows than this for each SM, which bounds the scratch memory.
constexpr int kMostSplitRowsPerSm = 512;

/// The constants of the estimates, in microseconds. They are not measured rates: they were fitted,
/// so that the estimates pick good plans on an H200. An element is one column of one row or key.
namespace fitted {
/// @cond
constexpr double kDramBytesPerSm = 35000;  // in a microsecond
constexpr double kPerJob = 0.41;
constexpr double kPerOutput = 9.2e-5;   // for each element of the rows
constexpr double kPerLoad = 5.0e-5;     // for each element of K, with that of V
constexpr double kPerProduct = 9.8e-7;  // for the same, and each row
constexpr double kCrowding = 0.89;      // what a further job on an SM adds, beside the first
constexpr double kNotHidden = 0.16;     // of the shorter of two things that overlap
constexpr double kMerge = 0.7;          // the second kernel
constexpr double kPerPart = 2.1e-6;     // for each element of each split's rows
constexpr double kStepStart = 3.4;
constexpr double kStep30PerProduct = 6.3e-7;
constexpr double kStep29PerProduct = 1.8 * kStep30PerProduct;  // as their recorded times are
/// @endcond
}  // namespace fitted

/// The rows of one group. `x` has its `key_heads` filled in, here and below.
template <typename T>
double rows_of(const Attention<T>& x) {
  return 1.0 * x.heads / x.key_heads * x.queries;
}

/// The jobs of a tile, if no keys are split.
template <typename T>
double count_row_tiles(Tile tile, const Attention<T>& x) {
  return std::ceil(rows_of(x) / tile.rows) * x.batch * x.key_heads;
}

/// The keys that the middle query sees, in a sequence that has them all.
template <typename T>
int typical_keys(const Attention<T>& x) {
  if (x.causal_from_end) return x.keys - std::min(x.queries, x.keys) / 2;
  return x.causal ? std::min(x.keys, x.queries / 2 + 1) : x.keys;
}

/// The share of the keys that are taken to be there. The host cannot know the lengths.
template <typename T>
double expected_share(const Attention<T>& x) {
  return x.key_lengths == nullptr ? 1 : 0.5;
}

/// The time of a call whose busiest SM has `work` to do, while DRAM delivers K and V.
template <typename T>
double with_memory(double work, const Attention<T>& x, int sm_count) {
  const double keys = expected_share(x) * x.batch * x.key_heads * typical_keys(x);
  const double memory = 2 * sizeof(T) * keys * x.depth / (fitted::kDramBytesPerSm * sm_count);
  return std::max(work, memory) + fitted::kNotHidden * std::min(work, memory);
}

/// The time of a plan.
template <typename T>
double estimate_time(Plan plan, const Attention<T>& x, int sm_count) {
  using namespace fitted;
  const Tile tile = kTiles[plan.tile];
  const int keys = ceil_div(ceil_div(typical_keys(x), tile.keys), plan.splits) * tile.keys;
  const double job =
      kPerJob + x.depth * (kPerOutput * tile.rows + keys * (kPerLoad + kPerProduct * tile.rows));
  const double on_an_sm = std::ceil(count_row_tiles(tile, x) * plan.splits / sm_count);
  const double work = job * (1 + kCrowding * (on_an_sm - 1) * expected_share(x));
  const double parts = rows_of(x) * x.batch * x.key_heads * plan.splits * x.depth;
  return with_memory(work, x, sm_count) + (plan.splits > 1 ? kMerge + kPerPart * parts : 0);
}

/// The time of step 30, or else of step 29. A job of either is 128 queries of one head.
template <typename T>
double estimate_step_time(const Attention<T>& x, int sm_count, bool is_step_30) {
  using namespace fitted;
  const double on_an_sm = std::ceil(1.0 * x.batch * x.heads * ceil_div(x.queries, 128) / sm_count);
  const double products = 128.0 * 128 * ceil_div(typical_keys(x), 128) * x.depth;
  const double per_product = is_step_30 ? kStep30PerProduct : kStep29PerProduct;
  return with_memory(kStepStart + on_an_sm * products * per_product, x, sm_count);
}

/// The plan with the lowest estimate, for a valid call that is not empty.
template <typename T>
Plan choose_plan(const Attention<T>& x, int sm_count) {
  const bool aligned = workspace_bytes(x) == 0;
  // Whoever gives a workspace, and no allocator, has been promised that nothing is allocated.
  const bool may_split = x.workspace == nullptr || x.allocator != nullptr;
  Plan best{};
  double least = std::numeric_limits<double>::infinity();
  for (int index = 0; index < static_cast<int>(std::size(kTiles)); ++index) {
    const Tile tile = kTiles[index];
    if (tile.depth != x.depth || tile.aligned != aligned) continue;
    const auto consider = [&](int splits) {
      const double time = estimate_time({index, splits}, x, sm_count);
      if (time >= least) return;
      best = {index, splits};
      least = time;
    };
    consider(1);
    for (const double jobs : kJobsPerSm) {
      const double filling = jobs * sm_count / count_row_tiles(tile, x);
      const int splits = std::min(static_cast<int>(filling), ceil_div(typical_keys(x), tile.keys));
      if (may_split && splits > 1 && jobs * tile.rows <= kMostSplitRowsPerSm) consider(splits);
    }
  }
  return best;
}

}  // namespace gemm_steps::tuned::split_keys
