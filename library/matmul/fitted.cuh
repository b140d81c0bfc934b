// SPDX-License-Identifier: MIT
/// @file
/// The constants of costs.cuh and hopper_costs.cuh. They are not measured rates: they were fitted
/// on some 1,900 seeded shapes, so that the lowest estimate is the fastest route on an H200.
/// `make lab NAME=planner` fits them again, on fewer shapes of the same kinds.
#pragma once

namespace gemm_steps::tuned {

/// Each counts clocks, unless it says otherwise. An array has one for each of a kernel's tiles.
struct Fitted {
  double dram_bytes_per_clock = 35.8;   ///< One SM's share.
  double most_bytes_per_clock = 71;     ///< From DRAM to one SM, while others are idle.
  double dram_sharpness = 1.19;         ///< For overlapped(), of a kernel's work and DRAM's.
  double second_launch = 3070;          ///< For the kernel that adds up the slices.
  double slice_bytes_per_clock = 6.63;  ///< Of their sums, written and read again, for each SM.
  double per_slice = 15.9;              ///< For a thread of that kernel.

  double hopper_launch = 3400;           ///< With the first loads, and the last stores.
  double hopper_sharpness = 6;           ///< For overlapped(), of the work within an SM.
  double hopper_dram_sharpness = 2.88;   ///< The same, of that work and DRAM's.
  double hopper_multiply_power = 0.101;  ///< The share that products slow down if all SMs are busy.
  double hopper_load_power = 0.0157;     ///< The share of a load's time that is never hidden.
  double hopper_piece = 42;              ///< Each piece of 64 rows reads B's tile again.
  double hopper_lone_consumer = 63.5;    ///< For each stage, since nothing fills its gaps.
  double hopper_lone_epilogue = 2.48;    ///< A factor, if one consumer finishes a tile alone.
  double hopper_turn = 29.9;             ///< To hand the tensor cores to the other consumer.

  double hopper_l2_share = 48.8;   ///< Bytes a clock to one SM, if all are loading.
  double hopper_straddling = 1.7;  ///< A factor, for a row that straddles sectors.
  double hopper_crowding = 1.2;    ///< A factor on L2's time, for large clusters.
  double hopper_same_lines = 257;  ///< For each stage, if all SMs load the same few lines.
  double hopper_overhang = 3.82;   ///< For each line of zeros that TMA makes up.

  double hopper_dram_bytes_per_clock = 23.8;  ///< One SM's share.
  double hopper_l2_bytes = 14.8e6;         ///< After so many others, half of L2's lines are lost.
  double hopper_drift[2] = {0.775, 1.15};  ///< Reads again within a wave: cooperative, ping-pong.
  double hopper_rows_loaded = 0.000725;    ///< Added share of DRAM's time, per column of a tile.
  double hopper_rows_stored[2] = {0.00364, 0.00429};  ///< The same in storing C, per row.
  double hopper_split_waste = 0.258;                  ///< The same, if K is split or sliced.

  double hopper_tile = 401;                 ///< To start and finish it.
  double hopper_head_start = 340;           ///< The part of that which a tile loaded ahead saves.
  double hopper_warp_rows = 220;            ///< Rows' worth of waiting, in each warp's stores.
  double hopper_partial_panel = 4.75;       ///< For each row, if its end is stored without TMA.
  double hopper_output = 0.0298;            ///< To round and store an element.
  double hopper_activation = 0.0562;        ///< For its activation.
  double hopper_erf_or_gate = 0.0898;       ///< For a GELU with erf, or an activation with a gate.
  double hopper_transposing = 0.00325;      ///< For an element of a swapped tile.
  double hopper_unaligned_output = 0.0742;  ///< To store it without TMA.
  double hopper_fp32_output = 0.0131;       ///< To store it as `float`.
  double hopper_partial_sum = 0.217;        ///< To send it to another block, and add it there.
  double hopper_multicast = 34.6;           ///< A cluster is slower to start than a lone block,
  double hopper_split = 217;                ///< and this is for each block of one that splits K.
  double copy_launch = 764;                 ///< For the aligned copies of the operands.
  double copy_bytes_per_clock = 9.36;       ///< Of those copies, for each SM.

  double piling = 0.13;                     ///< The share of an SM's spare room that blocks fill.
  double mma_launch = 2880;                 ///< As hopper_launch.
  double mma_stage[3] = {143, 335, 839};    ///< In a busy SM.
  double mma_alone[3] = {928, 1030, 1450};  ///< In a block that has its SM to itself.
  double mma_end[3] = {227, 584, 2070};     ///< Before and after the mainloop.
  double mma_narrow = 1.84;                 ///< A factor, if each load takes a single element.
  double pieces_launch = 5490;              ///< As hopper_launch.
  double pieces_stage[3] = {2110, 1480, 1490};  ///< As mma_stage.
  double pieces_end[3] = {4010, 1830, 3900};    ///< As mma_end.
  double pieces_output[2] = {0.0878, 0.383};    ///< For an element of a tile, and of a swapped one.
  double pieces_narrow = 1.17;                  ///< A factor, for each operand without vectors.
  double pieces_narrow_output = 3.38;           ///< A factor on the end, if N is odd.
  double fma_launch = 2410;                     ///< As hopper_launch.
  double fma_stage[3] = {467, 1560, 5410};      ///< As mma_stage.
  double fma_alone[3] = {1970, 2740, 1000};     ///< As mma_alone.
  double fma_end[3] = {321, 996, 5280};         ///< As mma_end.
  double fma_narrow = 1.05;                     ///< As pieces_narrow.

  double thin_launch = 2750;           ///< As hopper_launch.
  double thin_wait[2] = {1770, 1400};  ///< For a patch's loads, if it is not K-major and if it is.
  double thin_product = 0.00681;       ///< For a multiply-add, in a busy SM.
  double thin_line = 0.834;            ///< For each cache line that a warp's load touches.
  double thin_end[2] = {500, 568};     ///< To add up a block's sums, for each vector.
  double thin_shifted[2] = {0.0653, 0.00971};  ///< Added share of the wait, per unaligned element.
  double thin_dram_bytes_per_clock = 22.1;     ///< One SM's share.
  double thin_short_rows[2] = {36, 69.7};  ///< Bytes that DRAM could move for each row of a patch.
  double thin_sliced = 0.398;              ///< As hopper_split_waste.
  double tiny_launch = 2110;               ///< As hopper_launch.
  double tiny_wait = 572;                  ///< For each value of k.
  double tiny_step = 11.7;                 ///< The same, for each warp of a busy SM.
  double tiny_line = 0.182;                ///< As thin_line.
  double tiny_end = 80;                    ///< For each warp of a busy SM.
};

}  // namespace gemm_steps::tuned
