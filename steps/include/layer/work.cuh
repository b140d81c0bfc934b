// SPDX-License-Identifier: MIT
/// @file
/// ../schedule.cuh's order of tiles, for the batches of step 24 and the gate of step 25.
#pragma once

#include <cuda_runtime.h>

#include "../matmul.cuh"
#include "../ptx/tma_batch.cuh"
#include "../schedule.cuh"

namespace gemm_steps {

/// The tiles of all the products, one product after the other. The host works it out, since a
/// block's first load would otherwise wait for the divisions.
template <int kBlockM, int kBlockN, int kGroupM>
struct LayerWork {
  Schedule<kBlockM, kBlockN, kGroupM> schedule;  ///< Of one product, in columns of B.
  int product_tiles;                             ///< The tiles in one product.
  int tiles;                                     ///< And in all of them.
  bool gated;                                    ///< Whether two columns of B make one of C.

  /// The count of tiles must fit in an int.
  template <typename T>
  LayerWork(const Matmul<T>& args, Team team)
      : schedule{args.m, args.n << args.gated, team},
        product_tiles(schedule.tiles()),
        tiles(args.batch * product_tiles),
        gated(args.gated) {}

  /// Where this block's part of tile number `tile` starts in C.
  __device__ BoxCorner corner(int tile) const {
    const Corner corner = schedule.corner(tile % product_tiles);
    return {tile / product_tiles, corner.row, corner.col >> gated};
  }
};

}  // namespace gemm_steps
