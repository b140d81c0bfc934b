// SPDX-License-Identifier: MIT
/// @file
/// The tiles of the library's 4-bit kernel on Hopper, and the estimates by which it is chosen over
/// step 28. Their constants are in microseconds, and were fitted to times on an H200.
#pragma once

#include <cmath>

#include "include/int4_linear.cuh"
#include "include/launch/plan.cuh"
#include "include/matrix.cuh"

namespace gemm_steps::tuned::hopper_int4 {

/// The elements of C that one block computes at a time.
struct Tile {
  int tokens;        ///< The N of wgmma.
  int rows;          ///< Of the weights: 64 for each consumer.
  double per_group;  ///< The time of one round of the mainloop.
};

/// The tiles to choose from. Each costs a kernel.
constexpr Tile kTiles[] = {
    {.tokens = 64, .rows = 128, .per_group = 0.47},
    {.tokens = 64, .rows = 192, .per_group = 0.58},
    {.tokens = 128, .rows = 128, .per_group = 0.66},
};

/// Up to so many tokens, step 28 widens each weight only once, and is memory-bound.
constexpr int kTokensOfStep = 32;

/// How many tiles cover C.
template <typename T>
double count_tiles(Tile tile, const Int4Linear<T>& x) {
  return 1.0 * ceil_div(x.m, tile.tokens) * ceil_div(x.n, tile.rows);
}

/// The time of a plan, or kNever.
template <typename T>
double estimate_time(Plan plan, const Int4Linear<T>& x, int sm_count) {
  constexpr double kLaunch = 2.4;
  constexpr double kPerOutput = 1.0e-4;      // to round and store it
  constexpr double kPerPartialSum = 1.2e-4;  // to send it to another block, and add it there
  const Tile tile = kTiles[plan.tile];
  const int splits = plan.team.splits;
  const double tiles = count_tiles(tile, x);
  if (plan.team.multicast > 1) return kNever;
  if (splits > 1 && !fits_one_wave(tiles, splits, sm_count)) return kNever;

  const int outputs = tile.tokens * tile.rows;
  const double mainloop = ceil_div(x.k / kInt4Group, splits) * tile.per_group;
  const double rounds = std::ceil(tiles * splits / sm_count);
  return kLaunch + rounds * (mainloop + outputs * kPerOutput) +
         (splits > 1 ? outputs * kPerPartialSum : 0);
}

/// The time of step 28, past kTokensOfStep. Its small tiles suit a small C.
template <typename T>
double estimate_step_time(const Int4Linear<T>& x, int sm_count) {
  constexpr double kLaunch = 3.0;
  constexpr double kPerMultiplyAdd = 9.3e-7;  // in one SM
  return kLaunch + kPerMultiplyAdd * 16 * ceil_div(x.m, 16) * x.n * x.k / sm_count;
}

}  // namespace gemm_steps::tuned::hopper_int4
