// SPDX-License-Identifier: MIT
/// @file
/// The launch that steps 16 and 18 spell out: no more clusters than the GPU runs at once, each of
/// which stays for several tiles. Needs compute capability 9.0.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>

#include "../check.cuh"
#include "../matrix.cuh"

namespace gemm_steps {

/// The work of a launch, and how its clusters take it.
struct ClusterGrid {
  int tiles;                      ///< Pieces of work, each for one cluster. At least 1.
  int cluster_blocks;             ///< The blocks in a cluster.
  int threads;                    ///< The threads in a block.
  bool persistent = true;         ///< If false, each tile gets a cluster of its own.
  bool dependent_launch = false;  ///< Programmatic dependent launch: see ptx/overlap.cuh.
  int rows = 1;                   ///< Of the grid. Each row of clusters goes through all the tiles.
};

/// Launches `kernel`, with a `Shared` for each block in dynamic shared memory.
template <typename Shared, typename... Parameters, typename... Arguments>
cudaError_t launch_clusters(void (*kernel)(Parameters...), ClusterGrid grid, cudaStream_t stream,
                            const Arguments&... arguments) {
  constexpr int kBytes = sizeof(Shared);  // past 48 KiB, a kernel has to ask
  static_assert(kBytes <= 227 * 1024, "Hopper gives a block 227 KiB at most");
  RETURN_IF_ERROR(
      cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, kBytes));

  cudaLaunchAttribute attributes[2]{};
  attributes[0].id = cudaLaunchAttributeClusterDimension;
  attributes[0].val.clusterDim.x = grid.cluster_blocks;
  attributes[0].val.clusterDim.y = 1;
  attributes[0].val.clusterDim.z = 1;
  attributes[1].id = cudaLaunchAttributeProgrammaticStreamSerialization;
  attributes[1].val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(grid.cluster_blocks);
  config.blockDim = dim3(grid.threads);
  config.dynamicSmemBytes = kBytes;
  config.stream = stream;
  config.attrs = attributes;
  config.numAttrs = grid.dependent_launch ? 2 : 1;

  // A cluster cannot straddle two groups of SMs, so ask how many fit instead of dividing.
  int clusters = 0;
  RETURN_IF_ERROR(cudaOccupancyMaxActiveClusters(&clusters, kernel, &config));
  if (clusters == 0) return cudaErrorInvalidConfiguration;
  // Of the grids that finish in the fewest rounds, the smallest is the fastest.
  const int rounds = grid.persistent ? ceil_div(grid.tiles, std::max(clusters / grid.rows, 1)) : 1;
  config.gridDim = dim3(grid.cluster_blocks * ceil_div(grid.tiles, rounds), grid.rows);
  RETURN_IF_ERROR(cudaLaunchKernelEx(&config, kernel, arguments...));
  return cudaSuccess;
}

}  // namespace gemm_steps
