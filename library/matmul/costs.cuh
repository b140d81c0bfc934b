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
#include "hopper_costs.cuh"
#include "include/matmul.cuh"
#include "include/matrix.cuh"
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
        return fitted_.hopper_launch + copies() + HopperPass<T>(route_, x_, sms_, fitted_).clocks();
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
  // The time for DRAM to move each operand and C once.
  [[nodiscard]] double dram(double bytes_per_clock) const {
    const double elements = 1.0 * x_.k * (1.0 * x_.m + (x_.n << x_.gated)) + 1.0 * x_.m * x_.n;
    const double rate =
        std::min(bytes_per_clock * sms_, fitted_.most_bytes_per_clock * blocks_ * route_.slices);
    return sizeof(T) * elements * x_.batch / rate;
  }

  // A kernel takes as long as its own work, or as its bytes take to move.
  [[nodiscard]] double with_memory(double work) const {
    return overlapped(work, dram(fitted_.dram_bytes_per_clock), fitted_.dram_sharpness);
  }

  // The stages of a block, and the blocks of the busiest SM.
  [[nodiscard]] double stages(int depth) const {
    return ceil_div(ceil_div(x_.k, depth), route_.plan.team.splits * route_.slices);
  }
  [[nodiscard]] double blocks_per_sm() const { return std::ceil(blocks_ * route_.slices / sms_); }

  // TMA and cp.async need a copy of a 16-bit operand whose rows are not aligned.
  [[nodiscard]] double copies() const {
    const auto bytes = static_cast<double>(workspace_bytes(x_));
    return bytes == 0 ? 0 : fitted_.copy_launch + bytes / (fitted_.copy_bytes_per_clock * sms_);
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
    // Blocks that start while the kernel before is ending pile up on the SMs that come free first.
    const double room =
        2 * blocks_per_sm() > resident ? std::max(resident - blocks_per_sm(), 0.0) : 0;
    const double blocks = blocks_per_sm() + fitted_.piling * room;
    return with_memory(std::hypot(blocks * (stages * busy + end), waves * (stages * alone + end)));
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
    const pieces::Tile it = pieces::kTiles[tile];
    const int outputs = std::min(x_.m, it.swapped ? it.block_n : pieces::kBlockM) *
                        std::min(x_.n, it.swapped ? pieces::kBlockM : it.block_n);
    const bool narrow = x_.n % 2 != 0 && !it.swapped;
    const double end = (fitted_.pieces_end[tile] + fitted_.pieces_output[it.swapped] * outputs) *
                       (narrow ? fitted_.pieces_narrow_output : 1);
    return with_memory(count_rounds(route_, blocks_, sms_) * (mainloop + end));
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
    const double waves = std::ceil(blocks_per_sm() / thin::blocks_per_sm(k_major, patch.columns));
    const double wait =
        fitted_.thin_wait[k_major] *
        (product.a.has_vectors_of(kCount) ? 1 : 1 + fitted_.thin_shifted[k_major] * kCount);
    const double waste = 1 + fitted_.thin_short_rows[k_major] / (16 * patch.width) +
                         (route_.slices > 1 ? fitted_.thin_sliced : 0);
    return std::hypot(busy, waves * (std::ceil(patches) * wait),
                      waste * dram(fitted_.thin_dram_bytes_per_clock));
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
