// SPDX-License-Identifier: MIT
/// @file
/// Every way in which the library can compute a Matmul. costs.cuh chooses among them.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include "chunks.cuh"
#include "include/launch/plan.cuh"
#include "include/matmul.cuh"
#include "include/matrix.cuh"
#include "kernels.cuh"
#include "plans.cuh"
#include "product.cuh"

namespace gemm_steps::tuned {

/// The kernels to choose from.
enum class Kernel {
  kHopper,  ///< kernel.cuh: 16 bits on Hopper's tensor cores.
  kAmpere,  ///< Step 25 or 31: the same on any other card from 8.0 on.
  kMma,     ///< mma.cu: the same on any card, at any alignment.
  kPieces,  ///< pieces.cu: FP32 on Hopper's tensor cores.
  kFma,     ///< fma.cu: FP32 on the FP32 units of any card.
  kThin,    ///< thin.cu: a matrix times a few vectors.
  kTiny,    ///< tiny.cu: batches of tiny matrices.
};

/// The tile of a kAmpere route that stands for step 31, which needs scratch memory. 0 is step 25.
constexpr int kStreamK = 1;

/// One way to compute a call.
struct Route {
  Kernel kernel = Kernel::kTiny;  ///< Which kernel runs.
  Plan plan{};                    ///< Its tile. Only kHopper has teams.
  int slices = 1;                 ///< Of K. If there are several, slices.cuh adds them up.
  int chunks = 1;                 ///< Of K, which chunks.cuh copies and multiplies in turn.
};

/// What the choice depends on, besides the call.
struct Card {
  int sms;                  ///< How many it has.
  Kernel tensor_cores;      ///< kHopper, kAmpere or kMma: the newest that this build runs on it.
  bool has_scratch = true;  ///< Whether the call may allocate scratch memory for sums.
};

/// The most scratch memory that the slices of a call take, whatever K is.
constexpr double kMostSliceBytes = 64 << 20;

/// Whether a route's sums go through scratch memory. Only the first two kernels bring a gate and
/// its up projection together in registers.
template <typename T>
bool has_second_pass(Route route, const Matmul<T>& x) {
  const bool fuses_gates = route.kernel == Kernel::kHopper || route.kernel == Kernel::kAmpere;
  return route.slices > 1 || route.chunks > 1 || (x.gated && !fuses_gates);
}

/// The bytes of those sums.
template <typename T>
double slice_bytes(Route route, const Matmul<T>& x) {
  return 4.0 * route.slices * x.batch * x.m * (x.n << x.gated);
}

/// The blocks in one row of a route's grid, if each took one tile. For kTiny, the threads.
template <typename T>
double count_blocks(Route route, const Matmul<T>& x) {
  const int tile = route.plan.tile;
  const auto cover = [&](int rows, int cols, bool swapped = false) {
    return 1.0 * x.batch * ceil_div(x.m, swapped ? cols : rows) *
           ceil_div(x.n << x.gated, swapped ? rows : cols);
  };
  switch (route.kernel) {
    case Kernel::kHopper: {
      const hopper_matmul::Tile it = hopper_matmul::kTiles[tile];
      const Team team = route.plan.team;
      return team.blocks() * cover(team.multicast * it.block_m, it.block_n, it.swapped);
    }
    case Kernel::kAmpere:
      return cover(32, 64);  // its smallest tile
    case Kernel::kMma:
      return cover(mma_tiles::kTiles[tile].block, mma_tiles::kTiles[tile].block);
    case Kernel::kPieces:
      return cover(pieces::kBlockM, pieces::kTiles[tile].block_n, pieces::kTiles[tile].swapped);
    case Kernel::kFma:
      return cover(fma_tiles::kTiles[tile].block, fma_tiles::kTiles[tile].block);
    case Kernel::kThin: {
      const Product<T> product = thin::product_of(without_epilogue(x));
      return thin::count_blocks(thin::patch_of(tile, product), product);
    }
    default:
      return tiny::count_threads(without_epilogue(x));
  }
}

/// Whether the Hopper kernel can run a plan, and it is worth an estimate.
template <typename T>
bool is_candidate(Plan plan, const Matmul<T>& args, int sms) {
  using namespace hopper_matmul;
  const Tile tile = kTiles[plan.tile];
  const Matmul<T> x = tile.swapped ? swapped(args) : args;
  if (x.gated && !can_gate(tile)) return false;
  if (tile.swapped && !x.transpose_b) return false;  // its stage is for K-major tokens
  if (tile.block_m - 64 >= x.m) return false;        // a whole piece would have no rows
  const double tiles = count_blocks({Kernel::kHopper, {plan.tile, {}}}, args);
  if (tile.ping_pong && tiles <= sms) return false;  // one consumer would have no tile
  if (plan.team.multicast > 1) return can_multicast(tile) && x.m > tile.block_m;
  if (plan.team.splits == 1) return true;
  const bool long_slices = x.k / plan.team.splits >= 4 * kPanelCols;
  return can_split(tile) && long_slices && fits_one_wave(tiles, plan.team.splits, sms);
}

/// Calls `visit` with each route that can compute a call, and is worth an estimate.
template <typename T, typename Visit>
void for_each_route(const Matmul<T>& x, Card card, Visit visit) {
  const bool can_fuse_gates = sizeof(T) == 2 && card.tensor_cores != Kernel::kMma;
  // Unsliced, and then with the slices that give each SM so many blocks, each of some depth.
  const auto with_slices = [&](Route route, int least_depth) {
    if (!card.has_scratch && can_fuse_gates && has_second_pass(route, x)) return;
    const double blocks = count_blocks(route, x);
    if (blocks > kMaxSize) return;
    visit(route);
    for (const double per_sm : {0.25, 0.5, 1.0, 2.0, 3.0, 4.0, 8.0}) {
      const int slices = std::min(static_cast<int>(per_sm * card.sms / blocks), x.k / least_depth);
      if (slices <= route.slices) continue;
      route.slices = slices;
      if (card.has_scratch && slice_bytes(route, x) <= kMostSliceBytes) visit(route);
    }
  };
  constexpr int kNeverSliced = kMaxSize;
  const auto each_tile = [&](Kernel kernel, size_t count, int least_depth) {
    for (int tile = 0; tile < static_cast<int>(count); ++tile) {
      with_slices({kernel, {tile, {}}}, least_depth);
    }
  };

  if (std::is_same_v<T, float>) {
    if (card.tensor_cores == Kernel::kHopper)
      each_tile(Kernel::kPieces, std::size(pieces::kTiles), 64);
    each_tile(Kernel::kFma, std::size(fma_tiles::kTiles), 32);
  } else {
    const int chunks = card.has_scratch ? count_chunks(x) : 1;
    for (int tile = 0; tile < static_cast<int>(std::size(hopper_matmul::kTiles)); ++tile) {
      for (const Team team : kTeams) {
        if (card.tensor_cores != Kernel::kHopper || !is_candidate({tile, team}, x, card.sms))
          continue;
        const bool can_slice = hopper_matmul::can_slice(hopper_matmul::kTiles[tile], team);
        with_slices({Kernel::kHopper, {tile, team}, 1, chunks}, can_slice ? 256 : kNeverSliced);
      }
    }
    if (card.tensor_cores == Kernel::kAmpere) {
      // Step 31 would allocate its partial sums again for each chunk.
      const int step = card.has_scratch && chunks == 1 ? kStreamK : 0;
      with_slices({Kernel::kAmpere, {step, {}}, 1, chunks}, kNeverSliced);
    }
    each_tile(Kernel::kMma, std::size(mma_tiles::kTiles), 32);
  }
  const Product<T> product = thin::product_of(without_epilogue(x));
  for (int tile = 0; tile < thin::count_widths(product); ++tile) {
    if (product.b.lines > 4 * thin::kMostColumns) break;
    with_slices({Kernel::kThin, {tile, {}}}, thin::patch_of(tile, product).depth);
  }
  if (x.k <= tiny::kMostDepth) each_tile(Kernel::kTiny, 1, kNeverSliced);
}

/// Computes a valid call that is not empty. matmul.cu defines it, and the labs and tests call it
/// with routes that the planner would not choose.
template <typename T>
cudaError_t run_route(Route route, const Matmul<T>& args, cudaStream_t stream);

}  // namespace gemm_steps::tuned
