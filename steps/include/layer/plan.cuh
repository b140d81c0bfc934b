// SPDX-License-Identifier: MIT
/// @file
/// Step 26's choice of a tile, of how the consumers share it, and of what a cluster does with it.
/// As in ../plan.cuh, the time of every candidate is estimated, and the lowest wins.
#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>

#include "../matmul.cuh"
#include "../matrix.cuh"
#include "../schedule.cuh"

namespace gemm_steps {

/// The elements of C that one block computes at a time, and who computes them.
struct LayerTile {
  int block_m;    ///< A multiple of 64.
  int block_n;    ///< A width that wgmma_add takes.
  int consumers;  ///< Warpgroups.
  int ping_pong;  ///< 1 if each consumer has tiles of its own, and 0 if they cooperate on each.
};

/// The tiles to choose from. Each costs a kernel.
constexpr LayerTile kLayerTiles[] = {
    {64, 64, 1, 0}, {128, 64, 2, 0}, {128, 128, 2, 1}, {128, 256, 2, 0}};

/// Whether a cluster can split K for a tile: the partial sums must fit in place of the stages.
constexpr bool can_split(LayerTile tile) {
  return tile.ping_pong == 0 && tile.block_m == 64 * tile.consumers &&
         tile.block_m * tile.block_n <= 128 * 256;
}

/// One way to cut up a problem.
struct LayerPlan {
  int tile;   ///< Which of kLayerTiles.
  Team team;  ///< What the blocks of a cluster do together.
};

template <typename T>
LayerPlan choose_layer_plan(const Matmul<T>& x, int sm_count) {
  const double tiles = 1.0 * x.batch * ceil_div(x.m, 128) * ceil_div(x.n << x.gated, 128);
  if (tiles > sm_count || x.gated) return {x.k <= 1024 ? 2 : 3, {x.m > 128 ? 2 : 1, 1}};
  return {x.m > 64 ? 1 : 0, {1, 4 * tiles <= sm_count && x.k >= 1024 ? 2 : 1}};
}

}  // namespace gemm_steps
