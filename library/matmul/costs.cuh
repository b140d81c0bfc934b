// SPDX-License-Identifier: MIT
/// @file
/// A rough count of the clocks that each route takes. There is no table of shapes: the route with
/// the lowest estimate wins, and a wrong choice costs only time.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "fitted.cuh"
#include "include/matmul.cuh"
#include "include/matrix.cuh"
#include "include/tensor_map.cuh"
#include "routes.cuh"

namespace gemm_steps::tuned {

/// The estimate of the kernel that multiplies, for the call as that kernel sees it.
template <typename T>
class FirstPass {
 public:
  /// It must not outlive its arguments.
  FirstPass(Route route, const Matmul<T>& x, int sms, const Fitted& fitted)
      : route_(route), x_(x), sms_(sms), fitted_(fitted), blocks_(count_blocks(route, x)) {}

  /// From its launch until the busiest SM is done.
  [[nodiscard]] double clocks() const {
    switch (route_.kernel) {
      case Kernel::kHopper:
        return fitted_.hopper_launch + copies() + hopper();
      case Kernel::kAmpere:
        return fitted_.mma_launch + copies() + ampere();
      case Kernel::kMma:
        return fitted_.mma_launch + mma();
      case Kernel::kPieces:
        return fitted_.pieces_launch + pieces();
      case Kernel::kFma:
        return fitted_.fma_launch + fma();
      case Kernel::kThin:
        return fitted_.thin_launch + thin();
      default:
        return fitted_.tiny_launch + tiny();
    }
  }

 private:
  [[nodiscard]] double overlapped(double one, double other) const {
    return std::max(one, other) + fitted_.not_hidden * std::min(one, other);
  }

  // A kernel takes as long as its own work, or as its bytes take to move through DRAM.
  [[nodiscard]] double with_memory(double work, double waste = 1) const {
    const double elements = 1.0 * x_.k * (1.0 * x_.m + (x_.n << x_.gated)) + 1.0 * x_.m * x_.n;
    const double rate = std::min(fitted_.dram_bytes_per_clock * sms_,
                                 fitted_.most_bytes_per_clock * blocks_ * route_.slices);
    return overlapped(work, waste * sizeof(T) * elements * x_.batch / rate);
  }

  // The stages of a block, the blocks of the busiest SM, and the tiles of a persistent block.
  [[nodiscard]] double stages(int depth) const {
    return ceil_div(ceil_div(x_.k, depth), route_.plan.team.splits * route_.slices);
  }
  [[nodiscard]] double blocks_per_sm() const { return std::ceil(blocks_ * route_.slices / sms_); }
  [[nodiscard]] double rounds() const {
    const int clusters = std::max(sms_ / route_.plan.team.blocks(), 1);  // that run at once
    const double tiles = blocks_ / route_.plan.team.blocks();
    return std::ceil(tiles / std::max(clusters / route_.slices, 1)) *
           ceil_div(route_.slices, clusters);
  }

  // TMA and cp.async need a copy of a 16-bit operand whose rows are not aligned.
  [[nodiscard]] double copies() const {
    const auto bytes = static_cast<double>(workspace_bytes(x_));
    return bytes == 0 ? 0 : fitted_.copy_launch + bytes / (fitted_.copy_bytes_per_clock * sms_);
  }

  // The time for TMA to bring one stage from L2.
  [[nodiscard]] double hopper_load(hopper_matmul::Tile tile, const Matmul<T>& x) const {
    const auto straddling = [&](const Storage& stored, bool tiles_straddle) {
      const bool rows_straddle = stored.aligned() && stored.rows > 1 && stored.ld % kPanelCols != 0;
      return rows_straddle || tiles_straddle ? fitted_.hopper_straddling : 1;
    };
    const int whole_panels = ceil_div(tile.block_n, kPanelCols) * kPanelCols;
    const int rows = std::min(x.m, tile.block_m);
    const int cols = std::min(x.n << x.gated, x.transpose_b ? tile.block_n : whole_panels);
    const double of_a = rows * straddling(storage_of_a(x), false);
    const double of_b =
        cols * straddling(storage_of_b(x), !x.transpose_b && tile.block_n != whole_panels) /
        route_.plan.team.multicast;
    const double lines =
        tile.swapped ? fitted_.hopper_weights * of_a + of_b : of_a + fitted_.hopper_weights * of_b;
    const double busy = std::min(blocks_ * route_.slices / rounds() / sms_, 1.0);
    const double rate = std::min(fitted_.hopper_l2_bytes_per_clock, fitted_.hopper_l2_share / busy);
    // Only a K-major tile of tokens has a short box.
    const double missing =
        (x.transpose_a ? std::max(kPanelCols - x.m, 0) : 0) +
        std::max((tile.swapped ? tile.block_m - x.m : tile.block_n - (x.n << x.gated)), 0);
    return sizeof(T) * kPanelCols * lines / rate + fitted_.hopper_overhang * missing / 32;
  }

  [[nodiscard]] double hopper() const {
    constexpr double kMultiplyAddsPerClock = 2048;  // in one SM's tensor cores
    const hopper_matmul::Tile tile = hopper_matmul::kTiles[route_.plan.tile];
    const Team team = route_.plan.team;
    const Matmul<T> x = tile.swapped ? swapped(x_) : x_;
    const double multiply = tile.block_m * tile.block_n * kPanelCols / kMultiplyAddsPerClock +
                            fitted_.hopper_piece * tile.block_m / 64 +
                            (tile.consumers == 1 ? fitted_.hopper_lone_consumer : 0) +
                            (tile.swapped ? fitted_.hopper_swapped : 0);
    const double mainloop = stages(kPanelCols) * std::max(multiply, hopper_load(tile, x));

    const int activation =
        x.activation == Activation::kGelu ? 2 : x.activation != Activation::kNone;
    const double each = fitted_.hopper_output + activation * fitted_.hopper_activation +
                        tile.swapped * fitted_.hopper_transposing +
                        (x.fp32_output   ? fitted_.hopper_fp32_output
                         : x_.n % 8 != 0 ? fitted_.hopper_unaligned_output
                                         : 0);
    // A warp stores its own rows, so a tile takes as long as the warps with the most pieces.
    const int pieces = tile.ping_pong ? 1 : tile.block_m / 64 / tile.consumers;
    const int cols = std::min(x.n, tile.block_n >> x.gated);
    const double outputs = (std::min(x.m, tile.block_m) + fitted_.hopper_warp_rows * pieces) * cols;
    const double epilogue =
        fitted_.hopper_tile + each * outputs +
        (tile.block_n % kPanelCols == 0 ? 0 : fitted_.hopper_partial_panel * tile.block_m) +
        (x.k % kPanelCols == 0 ? 0 : fitted_.hopper_partial_stage * (tile.block_m + tile.block_n));
    // A consumer alone takes twice as long to finish a tile, but has only every other one.
    const double work = tile.ping_pong
                            ? rounds() * std::max(mainloop, mainloop / 2 + epilogue) + 2 * epilogue
                            : rounds() * (mainloop + epilogue);
    const double partial_sums =
        fitted_.hopper_partial_sum * std::min(x.m, tile.block_m) * tile.block_n;
    return with_memory(work) + (team.multicast > 1 ? fitted_.hopper_multicast : 0) +
           (team.splits > 1 ? fitted_.hopper_split + partial_sums : 0);
  }

  // Step 31 shares its work evenly, and step 25 in whole tiles. On a large product both are about
  // twice as fast as mma.cu's largest tile, which does the work of 8 of their smallest.
  [[nodiscard]] double ampere() const {
    const double share = route_.plan.tile == kStreamK ? blocks_ / sms_ : blocks_per_sm();
    return with_memory(share * stages(32) * fitted_.mma_stage[2] / 16);
  }

  // An SM holds `resident` blocks at once. Together they either keep it busy, or wait.
  [[nodiscard]] double tiles(int resident, double stages, double busy, double alone,
                             double end) const {
    const double waves = std::max(blocks_per_sm() / resident, 1.0);
    return with_memory(
        std::hypot(blocks_per_sm() * (stages * busy + end), waves * (stages * alone + end)));
  }

  [[nodiscard]] double mma() const {
    const int tile = route_.plan.tile;
    const int count = mma_tiles::vector_size(Product<T>(x_, false));
    const double narrow = count == 1 ? fitted_.mma_narrow : 1;
    return tiles(mma_tiles::kTiles[tile].blocks_per_sm, stages(32),
                 narrow * fitted_.mma_stage[tile], std::sqrt(narrow) * fitted_.mma_alone[tile],
                 fitted_.mma_end[tile]);
  }

  [[nodiscard]] double narrow_loads(double factor) const {
    const Product<T> product(x_, false);
    return (product.a.has_vectors_of(4) ? 1 : factor) * (product.b.has_vectors_of(4) ? 1 : factor);
  }

  [[nodiscard]] double fma() const {
    const int tile = route_.plan.tile;
    const double narrow = narrow_loads(fitted_.fma_narrow);
    const bool stops_early =
        !fma_tiles::is_large(fma_tiles::kTiles[tile]);  // after a whole 8 values of k
    return tiles(fma_tiles::kTiles[tile].blocks_per_sm,
                 stops_early && route_.slices == 1 ? stages(8) / 4 : stages(32),
                 narrow * fitted_.fma_stage[tile], narrow * fitted_.fma_alone[tile],
                 fitted_.fma_end[tile]);
  }

  [[nodiscard]] double pieces() const {
    const int tile = route_.plan.tile;
    const double mainloop =
        stages(32) * fitted_.pieces_stage[tile] * narrow_loads(fitted_.pieces_narrow);
    const bool narrow = x_.n % 2 != 0 && !pieces::kTiles[tile].swapped;
    return with_memory(rounds() * (mainloop + fitted_.pieces_end[tile] *
                                                  (narrow ? fitted_.pieces_narrow_output : 1)));
  }

  [[nodiscard]] double thin() const {
    constexpr int kCount = 16 / sizeof(T);
    const Product<T> product = thin::product_of(x_);
    const thin::Patch patch = thin::patch_of(route_.plan.tile, product);
    const bool k_major = product.a.k_major;
    const int loads = thin::loads_of(k_major);
    // The cache lines that a warp touches for one patch.
    const double rows = std::max(32 / patch.width, 1);
    const double apart = product.b.k_major ? 1 : product.b.ld;
    const double b_lines =
        std::clamp((k_major ? 16 * apart : 8 * apart * sizeof(T)) / 128, 0.0, 1.0) *
        (k_major ? 32 / rows : rows);
    const double of_b = (patch.wide_vectors ? 1
                         : k_major          ? kCount
                                            : loads) *
                        std::max(b_lines, 1.0);
    const double lines = loads * std::max(rows, 4.0) + patch.columns * of_b;
    const double each = fitted_.thin_line * thin::kWarps * lines +
                        fitted_.thin_product * thin::kThreads * loads * kCount * patch.columns;
    const double patches = std::max(1.0 * x_.k / patch.depth / route_.slices, 0.25);
    const double busy =
        blocks_per_sm() * (patches * each + fitted_.thin_end[k_major] * patch.columns);
    const double waves =
        std::max(blocks_per_sm() / thin::blocks_per_sm(k_major, patch.columns), 1.0);
    const double wait = fitted_.thin_wait[k_major] *
                        (product.a.has_vectors_of(kCount) ? 1 : fitted_.thin_shifted[k_major]);
    return with_memory(std::hypot(busy, waves * (std::ceil(patches) * wait)),
                       1 + fitted_.thin_short_rows / (16 * patch.width));
  }

  [[nodiscard]] double tiny() const {
    // A warp's lanes span some rows of C, and so some lines of A. Along a row they span lines of B.
    const double across = std::min(ceil_div(x_.n, 2), 32);
    const double products = std::max(32.0 / ceil_div(x_.m, 2) / ceil_div(x_.n, 2), 1.0);
    const auto lines = [&](double lanes, bool k_major, int ld) {
      return std::max(std::min((k_major ? ld : 1) * sizeof(T) / 128.0, 1.0) * lanes, products);
    };
    const double step =
        fitted_.tiny_step + fitted_.tiny_line * (lines(32 / across, !x_.transpose_a, x_.lda) +
                                                 lines(across * products, x_.transpose_b, x_.ldb));
    const double warps = std::ceil(blocks_per_sm() / 32);
    return with_memory(
        std::hypot(warps * (x_.k * step + fitted_.tiny_end), x_.k * fitted_.tiny_wait));
  }

  Route route_;
  const Matmul<T>& x_;
  int sms_;
  const Fitted& fitted_;
  double blocks_;  // in one row of the grid
};

/// The clocks that a route takes.
template <typename T>
double estimate_clocks(Route route, const Matmul<T>& x, Card card, const Fitted& fitted = {}) {
  if (!has_second_pass(route, x)) return FirstPass<T>(route, x, card.sms, fitted).clocks();
  return FirstPass<T>(route, without_epilogue(x), card.sms, fitted).clocks() +
         fitted.second_launch + fitted.per_slice * route.slices +
         route.chunks * slice_bytes(route, x) / (fitted.slice_bytes_per_clock * card.sms);
}

/// Of the routes that `keep` accepts, that with the lowest estimate. There is none if C has more
/// tiles than a grid holds.
template <typename T, typename Keep>
std::optional<Route> choose_route(const Matmul<T>& x, Card card, Keep keep) {
  const Fitted fitted;
  std::optional<Route> best;
  double least = kNever;
  for_each_route(x, card, [&](Route route) {
    const double clocks = estimate_clocks(route, x, card, fitted);
    if (clocks >= least || !keep(route)) return;
    best = route;
    least = clocks;
  });
  return best;
}

}  // namespace gemm_steps::tuned
