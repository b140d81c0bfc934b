// SPDX-License-Identifier: MIT
/// @file
/// Runs a plan: kernel.cuh's kernel, and then merge.cuh's if the keys are split.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <iterator>

#include "include/check.cuh"
#include "include/launch/dependent.cuh"
#include "include/launch/with_tile.cuh"
#include "include/scratch.cuh"
#include "kernel.cuh"
#include "merge.cuh"
#include "plans.cuh"

namespace gemm_steps::tuned::split_keys {

/// The blocks of the main kernel.
struct Grid {
  int blocks;        ///< At most one for each job.
  int shared_bytes;  ///< For each block. It may be more than the block uses.
};

/// Sizes the grid so that the SMs share the jobs evenly.
template <typename C, typename T>
cudaError_t size_grid(Grid& grid, const Work<T>& work, Gpu gpu) {
  constexpr int kBytes = sizeof(Shared<C>);
  static_assert(kBytes <= 99 * 1024, "RTX cards give a block 99 KiB at most");
  int device = 0;
  int sm_bytes = 0;
  RETURN_IF_ERROR(cudaGetDevice(&device));
  RETURN_IF_ERROR(
      cudaDeviceGetAttribute(&sm_bytes, cudaDevAttrMaxSharedMemoryPerMultiprocessor, device));
  RETURN_IF_ERROR(cudaFuncSetAttribute(attention_kernel<C>,
                                       cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       std::max(kBytes, sm_bytes / 2)));
  grid = {work.jobs(), kBytes};

  // A short second wave would crowd onto the SMs that finish first, and those few cannot keep DRAM
  // busy. So half as many blocks take two jobs each, unless lengths make the jobs unequal.
  if (can_persist(C::kRows) && work.args.key_lengths == nullptr && work.jobs() > gpu.sm_count) {
    int resident = 0;
    RETURN_IF_ERROR(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, attention_kernel<C>,
                                                                  kThreads, kBytes));
    const int wave = resident * gpu.sm_count;
    if (work.jobs() > wave && work.jobs() <= 2 * wave) grid.blocks = ceil_div(work.jobs(), 2);
  }

  // With a dependent launch, even the first wave crowds onto the SMs that the earlier kernel leaves
  // first. So a block takes enough shared memory to leave no room for one block too many.
  const int on_an_sm = ceil_div(grid.blocks, gpu.sm_count);
  if (gpu.dependent_launch && on_an_sm <= 2)
    grid.shared_bytes = std::max(kBytes, sm_bytes / (on_an_sm + 1));
  return cudaSuccess;
}

/// Runs a valid call that is not empty, and has its `key_heads` filled in, with the tile of C.
template <typename C, typename T>
cudaError_t launch_tile(const Attention<T>& args, int splits, Gpu gpu, cudaStream_t stream) {
  const Work<T> work(args, C::kRows, splits);
  Grid grid{};
  RETURN_IF_ERROR(size_grid<C>(grid, work, gpu));
  Scratch scratch(stream, args.allocator);
  RowPart<C::kDepth>* parts = nullptr;
  if (splits > 1)
    RETURN_IF_ERROR(scratch.allocate(parts, static_cast<size_t>(work.all_rows()) * splits));

  // Only a block that starts before the earlier kernel has ended gains from a prefetch.
  const bool prefetch =
      gpu.dependent_launch && args.key_lengths == nullptr && grid.blocks <= 3 * gpu.sm_count;
  RETURN_IF_ERROR(launch_dependent(attention_kernel<C>, grid.blocks, kThreads, grid.shared_bytes,
                                   stream, work, exponent_factor(args), parts, prefetch));
  if (splits == 1) return cudaSuccess;
  return launch_dependent(merge_kernel<T, C::kDepth>,
                          ceil_div(merging_threads(work), kMergeThreads), kMergeThreads, 0, stream,
                          work, parts);
}

/// The same, with the tile that a plan names.
template <typename T>
cudaError_t launch_plan(Plan plan, const Attention<T>& args, Gpu gpu, cudaStream_t stream) {
  return with_tile<std::size(kTiles)>(plan.tile, [&](auto index) {
    return launch_tile<Config<T, index>>(args, plan.splits, gpu, stream);
  });
}

}  // namespace gemm_steps::tuned::split_keys
