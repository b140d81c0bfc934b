// SPDX-License-Identifier: MIT
/// @file
/// The part of costs.cuh that is about kernel.cuh. That kernel has the most plans, and the best few
/// are often within some percent of each other, so its estimate is the most detailed. Each term
/// improves the choices on measured routes. The cause that its comment gives is the likeliest one.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>

#include "fitted.cuh"
#include "include/matmul.cuh"
#include "include/matrix.cuh"
#include "include/tensor_map.cuh"
#include "routes.cuh"

namespace gemm_steps::tuned {

/// The time of two things that run at once. Each sometimes waits for the other, so it is a little
/// more than the longer, and most so when they are equal. A high `sharpness` means few such waits.
inline double overlapped(double one, double other, double sharpness) {
  const auto [least, most] = std::minmax(one, other);
  return most == 0 ? 0 : most * std::pow(1 + std::pow(least / most, sharpness), 1 / sharpness);
}

/// The tiles that each block of a persistent kernel takes. `blocks` is from count_blocks().
inline double count_rounds(Route route, double blocks, int sms) {
  const int clusters = std::max(sms / route.plan.team.blocks(), 1);  // that run at once
  const double tiles = blocks / route.plan.team.blocks();
  return std::ceil(tiles / std::max(clusters / route.slices, 1)) * ceil_div(route.slices, clusters);
}

/// The estimate of one kHopper route.
template <typename T>
class HopperPass {
 public:
  /// It must not outlive `fitted`.
  HopperPass(Route route, const Matmul<T>& args, int sms, const Fitted& fitted)
      : tile_(hopper_matmul::kTiles[route.plan.tile]),
        team_(route.plan.team),
        slices_(route.slices),
        x_(tile_.swapped ? swapped(args) : args),
        b_cols_(x_.n << x_.gated),
        sms_(sms),
        fitted_(fitted),
        rounds_(count_rounds(route, count_blocks(route, args), sms)),
        busy_(std::min(count_blocks(route, args) * slices_ / rounds_ / sms, 1.0)) {}

  /// From the first load until the busiest SM is done.
  [[nodiscard]] double clocks() const {
    const int stages = ceil_div(ceil_div(x_.k, kPanelCols), team_.splits * slices_);
    const double mainloop = stages * stage();
    const double epilogue = finish_tile() - head_start(stages);
    const double tail = epilogue / 2;  // of the last tile, when DRAM has no more to load
    return overlapped(rounds_ * each_tile(mainloop, epilogue) - (tile_.ping_pong ? 0 : tail),
                      dram(), fitted_.hopper_dram_sharpness) +
           tail + cluster();
  }

 private:
  [[nodiscard]] double each_tile(double mainloop, double epilogue) const {
    if (!tile_.ping_pong) return mainloop + epilogue;
    // A consumer alone takes over twice as long to finish a tile, but has only every other one.
    const double consumer = (mainloop + fitted_.hopper_lone_epilogue * epilogue) / 2;
    return overlapped(mainloop, consumer, fitted_.hopper_sharpness) + fitted_.hopper_turn;
  }

  // A large product runs at the power limit. So each busy SM lowers the clock of all the others,
  // and a load costs some time even if the products hide it.
  [[nodiscard]] double stage() const {
    constexpr double kMultiplyAddsPerClock = 2048;  // in one SM's tensor cores
    const double products = tile_.block_m * tile_.block_n * kPanelCols / kMultiplyAddsPerClock;
    const double multiply = products * (1 + fitted_.hopper_multiply_power * busy_) +
                            fitted_.hopper_piece * tile_.block_m / 64 +
                            (tile_.consumers == 1 ? fitted_.hopper_lone_consumer : 0);
    const double load = load_stage() + fill_stage();
    return overlapped(multiply, load, fitted_.hopper_sharpness) + fitted_.hopper_load_power * load;
  }

  // The time for TMA to bring one stage from L2.
  [[nodiscard]] double load_stage() const {
    constexpr int kSector = 32 / sizeof(T);
    const auto straddling = [&](const Storage& stored, bool tiles_straddle) {
      const bool rows_straddle = stored.aligned() && stored.rows > 1 && stored.ld % kSector != 0;
      return rows_straddle || tiles_straddle ? fitted_.hopper_straddling : 1;
    };
    const int whole_panels = ceil_div(tile_.block_n, kPanelCols) * kPanelCols;
    const int width = x_.transpose_b ? tile_.block_n : whole_panels;
    const double lines = std::min(x_.m, tile_.block_m) * straddling(storage_of_a(x_), false) +
                         std::min(b_cols_, width / team_.multicast) *
                             straddling(storage_of_b(x_), width != tile_.block_n);
    // If the kernel before leaves too few SMs free, large clusters pile up in a few groups of SMs.
    constexpr double kAlmostHalf = 0.46;
    const double crowding = team_.splits > 2 && busy_ > kAlmostHalf ? fitted_.hopper_crowding : 1;
    const double rate = fitted_.hopper_l2_share / (busy_ * crowding);
    // A stage of a narrow, transposed A is a few cache lines, for which all the blocks queue.
    const bool narrow = x_.transpose_a && x_.m < kPanelCols && x_.batch == 1;
    return sizeof(T) * kPanelCols * lines / rate +
           (narrow ? fitted_.hopper_same_lines * busy_ / slices_ / team_.splits : 0);
  }

  // The time for TMA to make up the zeros past the edges. Only K-major tokens have a short box.
  [[nodiscard]] double fill_stage() const {
    const int in_every_tile =
        (x_.transpose_a ? std::max(kPanelCols - x_.m, 0) : 0) +
        std::max(tile_.swapped ? tile_.block_m - x_.m : tile_.block_n - b_cols_, 0);
    const double across = ceil_div(b_cols_, tile_.block_n);
    const double in_mean_tile = tile_.swapped || across == 1 ? 0 : tile_.block_n - b_cols_ / across;
    return fitted_.hopper_overhang * (in_every_tile + in_mean_tile);
  }

  // The epilogue, if all the consumers share it.
  [[nodiscard]] double finish_tile() const {
    const double activation = x_.activation == Activation::kGelu || x_.gated
                                  ? fitted_.hopper_erf_or_gate
                              : x_.activation != Activation::kNone ? fitted_.hopper_activation
                                                                   : 0;
    const bool unaligned = (tile_.swapped ? x_.m : x_.n) % 8 != 0;
    const double each = fitted_.hopper_output + activation +
                        tile_.swapped * fitted_.hopper_transposing +
                        (x_.fp32_output ? fitted_.hopper_fp32_output
                         : unaligned    ? fitted_.hopper_unaligned_output
                                        : 0);
    // A warp stores its own rows, so a tile takes as long as the warps with the most pieces.
    const int pieces = tile_.ping_pong ? 1 : tile_.block_m / 64 / tile_.consumers;
    const double rows = std::min(x_.m, tile_.block_m) + fitted_.hopper_warp_rows * pieces;
    const int cols = std::min(x_.n, tile_.block_n >> x_.gated);
    return fitted_.hopper_tile + each * rows * cols +
           (tile_.block_n % kPanelCols == 0 ? 0 : fitted_.hopper_partial_panel * tile_.block_m);
  }

  // A short mainloop fits in the ring, so a block's later tiles are loaded during the epilogue
  // before. That counts only beside a plain epilogue, and a single stage is too short to gain.
  [[nodiscard]] double head_start(int stages) const {
    constexpr int kShortestRing = 4;
    if (stages < 2 || stages > kShortestRing || tile_.ping_pong || has_epilogue(x_)) return 0;
    return std::min(fitted_.hopper_head_start, fitted_.hopper_tile) * (1 - 1 / rounds_);
  }

  // The chance that L2 has lost a line, if so many bytes have been read since it was last used.
  [[nodiscard]] double evicted(double bytes) const {
    const double ratio = bytes / fitted_.hopper_l2_bytes;
    return ratio * ratio / (1 + ratio * ratio);
  }

  // The time for DRAM to move C once, and each operand as often as L2 has lost it.
  [[nodiscard]] double dram() const {
    // One product has `down` x `across` tiles, of which a wave of `rows` x `cols` runs at once.
    const double down = ceil_div(x_.m, team_.multicast * tile_.block_m);
    const double across = ceil_div(b_cols_, tile_.block_n);
    const double wave = std::clamp(1.0 * sms_ / team_.blocks() / slices_, 1.0, down * across);
    const double rows = std::min({down, std::max<double>(tile_.group_m, wave / across), wave});
    const double cols = wave / rows;

    // The next wave wants the same rows of A again, and the next group of rows wants all of B.
    const double a = 1.0 * sizeof(T) * x_.m * x_.k;
    const double b = 1.0 * sizeof(T) * b_cols_ * x_.k;
    const double a_reads = 1 + (across / cols - 1) * evicted(a * rows / down + b * cols / across);
    const double b_reads = 1 + (down / rows - 1) * evicted(a * rows / down + b);
    // Within a wave, the blocks that share a tile of an operand drift apart.
    const double drift = fitted_.hopper_drift[tile_.ping_pong] * evicted((a + b) * x_.batch);
    const double loaded =
        a * a_reads * (1 + drift * (1 - 1 / cols)) + b * b_reads * (1 + drift * (1 - 1 / rows));

    // DRAM is fastest on long runs. Large tiles and a split K spread the accesses over more rows.
    const double stored =
        (1 + fitted_.hopper_rows_stored[tile_.ping_pong] * tile_.block_m) * sizeof(T) * x_.m * x_.n;
    const double waste = 1 + fitted_.hopper_rows_loaded * tile_.block_n +
                         (team_.splits * slices_ > 1 ? fitted_.hopper_split_waste : 0);
    return waste * x_.batch * (loaded + stored) / (fitted_.hopper_dram_bytes_per_clock * sms_);
  }

  // To start a cluster, and to add up its partial sums.
  [[nodiscard]] double cluster() const {
    if (team_.splits == 1) return team_.multicast > 1 ? fitted_.hopper_multicast : 0;
    return fitted_.hopper_split * team_.splits +
           fitted_.hopper_partial_sum * std::min(x_.m, tile_.block_m) * tile_.block_n;
  }

  hopper_matmul::Tile tile_;
  Team team_;
  int slices_;
  Matmul<T> x_;  // as the kernel sees it
  int b_cols_;   // both halves, if it is gated
  int sms_;
  const Fitted& fitted_;
  double rounds_;
  double busy_;  // the share of the SMs that have a tile, in a mean round
};

}  // namespace gemm_steps::tuned
