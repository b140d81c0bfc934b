// SPDX-License-Identifier: MIT
/// @file
/// The constants of costs.cuh. They are not measured rates: they were fitted, so that the lowest
/// estimate is the fastest route on an H200. `make lab NAME=planner` fits them again.
#pragma once

namespace gemm_steps::tuned {

/// Each counts clocks, unless it says otherwise. An array has one for each of a kernel's tiles.
struct Fitted {
  double dram_bytes_per_clock = 27.3;   ///< One SM's share.
  double most_bytes_per_clock = 82;     ///< From DRAM to one SM, while others are idle.
  double not_hidden = 0.386;            ///< Of the shorter of two things that overlap.
  double second_launch = 3640;          ///< For the kernel that adds up the slices.
  double slice_bytes_per_clock = 5.04;  ///< Of their sums, written and read again, for each SM.
  double per_slice = 10.5;              ///< For a thread of that kernel.

  double hopper_launch = 1770;              ///< With the first loads, and the last stores.
  double hopper_l2_bytes_per_clock = 63.7;  ///< To one SM.
  double hopper_l2_share = 57;              ///< The same, while all SMs are loading.
  double hopper_weights = 1.4;         ///< The cost of B's bytes beside A's, which are often in L2.
  double hopper_straddling = 1.4;      ///< That of a row that does not start on a cache line.
  double hopper_overhang = 113;        ///< For each stage, if TMA makes up half a box of zeros.
  double hopper_piece = 16.7;          ///< Each piece of 64 rows reads B's tile again.
  double hopper_lone_consumer = 61.9;  ///< For each stage, since nothing fills its gaps.
  double hopper_swapped = 7.57;        ///< For each stage of a swapped tile.
  double hopper_tile = 391;            ///< To start and finish it.
  double hopper_warp_rows = 267;       ///< Rows' worth of waiting, in each warp's stores.
  double hopper_partial_panel = 8.66;  ///< For each row, if its end is stored without TMA.
  double hopper_partial_stage = 1.06;  ///< For each line, if TMA makes up the end of K.
  double hopper_output = 0.0236;       ///< To round and store an element.
  double hopper_activation = 0.041;    ///< For its activation. A GELU with erf takes twice that.
  double hopper_transposing = 0.012;   ///< For an element of a swapped tile.
  double hopper_unaligned_output = 0.0575;  ///< To store it without TMA.
  double hopper_fp32_output = 0.0268;       ///< To store it as `float`.
  double hopper_partial_sum = 0.267;        ///< To send it to another block, and add it there.
  double hopper_multicast = 882;            ///< A cluster is slower to start than a lone block,
  double hopper_split = 942;                ///< and this is for one that splits K.
  double copy_launch = 3960;                ///< For the aligned copies of the operands.
  double copy_bytes_per_clock = 8.53;       ///< Of those copies, for each SM.

  double mma_launch = 1650;                     ///< As hopper_launch.
  double mma_stage[3] = {147, 298, 821};        ///< In a busy SM.
  double mma_alone[3] = {850, 1090, 1160};      ///< In a block that has its SM to itself.
  double mma_end[3] = {232, 748, 2620};         ///< Before and after the mainloop.
  double mma_narrow = 1.7;                      ///< A factor, if each load takes a single element.
  double pieces_launch = 2970;                  ///< As hopper_launch.
  double pieces_stage[3] = {1900, 1280, 1350};  ///< As mma_stage.
  double pieces_end[3] = {5150, 2520, 5270};    ///< As mma_end.
  double pieces_narrow = 1.28;                  ///< A factor, for each operand without vectors.
  double pieces_narrow_output = 3.03;           ///< A factor on the end, if N is odd.
  double fma_launch = 436;                      ///< As hopper_launch.
  double fma_stage[3] = {304, 1300, 5060};      ///< As mma_stage.
  double fma_alone[3] = {2300, 2690, 1070};     ///< As mma_alone.
  double fma_end[3] = {424, 1320, 5200};        ///< As mma_end.
  double fma_narrow = 1.08;                     ///< As pieces_narrow.

  double thin_launch = 1970;           ///< As hopper_launch.
  double thin_wait[2] = {1650, 1140};  ///< For a patch's loads, if it is not K-major and if it is.
  double thin_product = 0.015;         ///< For a multiply-add, in a busy SM.
  double thin_line = 0.431;            ///< For each cache line that a warp's load touches.
  double thin_end[2] = {537, 487};     ///< To add up a block's sums, for each vector.
  double thin_shifted[2] = {1.21, 1.11};  ///< A factor on the wait, if the rows are not aligned.
  double thin_short_rows = 103;           ///< Bytes that DRAM could move for each row of a patch.
  double tiny_launch = 1690;              ///< As hopper_launch.
  double tiny_wait = 382;                 ///< For each value of k.
  double tiny_step = 11.6;                ///< The same, for each warp of a busy SM.
  double tiny_line = 0.171;               ///< As thin_line.
  double tiny_end = 62.2;                 ///< For each warp of a busy SM.
};

}  // namespace gemm_steps::tuned
