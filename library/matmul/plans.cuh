// SPDX-License-Identifier: MIT
/// @file
/// The tiles of the library's 16-bit kernel on Hopper, and what each of them can do.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "include/launch/plan.cuh"
#include "include/matmul.cuh"
#include "include/tensor_map.cuh"

namespace gemm_steps::tuned::hopper_matmul {

/// The elements of C that one block computes at a time, and who computes them.
struct Tile {
  int block_m;             ///< A multiple of 64.
  int block_n;             ///< A width that wgmma_add takes.
  int consumers;           ///< Warpgroups.
  bool ping_pong = false;  ///< Whether each consumer has tiles of its own, as in step 26.
  bool swapped = false;    ///< Whether it is a tile of C's transpose. See swapped.cuh.
  int group_m = 8;         ///< Rows of tiles that are worked through together, as in step 12.
};

/// The tiles to choose from. Each costs a kernel.
constexpr Tile kTiles[] = {
    {.block_m = 64, .block_n = 64, .consumers = 1},
    {.block_m = 64, .block_n = 128, .consumers = 1},
    {.block_m = 128, .block_n = 64, .consumers = 2},
    {.block_m = 128, .block_n = 128, .consumers = 2},
    {.block_m = 128, .block_n = 192, .consumers = 2},
    {.block_m = 128, .block_n = 256, .consumers = 2},
    {.block_m = 192, .block_n = 192, .consumers = 3},
    {.block_m = 256, .block_n = 160, .consumers = 2},
    {.block_m = 128, .block_n = 128, .consumers = 2, .ping_pong = true, .group_m = 2},
    {.block_m = 128, .block_n = 192, .consumers = 2, .ping_pong = true},
    {.block_m = 128, .block_n = 144, .consumers = 2},
    {.block_m = 64, .block_n = 160, .consumers = 1, .swapped = true},
    {.block_m = 128, .block_n = 160, .consumers = 2, .swapped = true},
    {.block_m = 128, .block_n = 224, .consumers = 2},
    {.block_m = 192, .block_n = 128, .consumers = 3},
    {.block_m = 64, .block_n = 256, .consumers = 1},
    {.block_m = 192, .block_n = 64, .consumers = 3},
    {.block_m = 64, .block_n = 96, .consumers = 1},
};

/// Whether a cluster can split K for a tile: the partial sums must fit in place of the stages.
constexpr bool can_split(Tile tile) { return !tile.ping_pong && tile.block_m <= 128; }

/// Whether a plan is worth trying with several rows of blocks, each with a slice of K.
constexpr bool can_slice(Tile tile, Team team) { return !tile.ping_pong && team.splits == 1; }

/// Whether two blocks can each load half of B's tile for both. A swapped tile's B is a single box.
constexpr bool can_multicast(Tile tile) { return !tile.swapped && tile.block_n > kPanelCols; }

/// Whether a tile can hold a gate and its up projection, in whole panels.
constexpr bool can_gate(Tile tile) { return !tile.swapped && tile.block_n % 128 == 0; }

/// Computes a valid call that is not empty, with a plan that the kernel can run and a row of blocks
/// for each slice of K.
cudaError_t run_plan(Plan plan, int slices, const Matmul<__half>& args, cudaStream_t stream);
/// The same in BF16.
cudaError_t run_plan(Plan plan, int slices, const Matmul<__nv_bfloat16>& args, cudaStream_t stream);

}  // namespace gemm_steps::tuned::hopper_matmul
