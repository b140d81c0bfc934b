// SPDX-License-Identifier: MIT
/// @file
/// What is known of GPUs that are not there to be asked. The facts are in this folder's files, each
/// of whose lines sets the member of that name.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

/// Cards and their architectures, as data.
namespace cards {

/// One SM of a compute capability: a file in architectures/. Rates are for one SM, and dense. Those
/// of the tensor cores are with FP32 sums, and 0 where there is no such unit or no known rate.
struct Architecture {
  int capability = 0;                    ///< as 86 for 8.6
  int threads_per_sm = 0;                ///< that can be resident
  int blocks_per_sm = 0;                 ///< likewise
  int shared_kib_per_sm = 0;             ///< the most of L1 that can be shared memory
  int reserved_kib_per_block = 0;        ///< what the driver keeps of that for each block
  int l1_bytes_per_clock = 128;          ///< from L1 or shared memory: a word from each bank
  int fma_flop_per_clock = 0;            ///< in FP32
  int tensor_flop_per_clock = 0;         ///< on 16-bit inputs
  int tf32_flop_per_clock = 0;           ///< on TF32 inputs
  int fp8_flop_per_clock = 0;            ///< on 8-bit inputs
  int mma_flop_per_clock = 0;            ///< of `mma.sync`, if it cannot reach the 16-bit rate
  int fp64_flop_per_clock = 4;           ///< in FP64
  int l1_kib = 128;                      ///< L1 and shared memory together
  int l1_clocks_per_global_request = 1;  ///< the least that one keeps L1

  // The rest is for the model. `make lab NAME=card` measures it, and these values are Hopper's.
  // Latencies are in clocks, for one load on an idle GPU.
  int shared_latency = 23;     ///< of shared memory
  int l1_latency = 32;         ///< of a hit in L1
  int l2_latency = 282;        ///< of a hit in L2
  int dram_latency = 665;      ///< of a miss in both
  int block_latency = 300;     ///< from a block's end to the start of the one that takes its place
  int clocks_per_block = 154;  ///< the least between two starts on an SM, when all are starting
  int launch_ns = 880;         ///< of an empty kernel in a graph
  double l2_bytes_per_clock = 31;         ///< to each SM, when all load lines of their own
  double l2_bytes_per_clock_alone = 120;  ///< to one SM, when the others are idle
  double l2_clocks_per_turn = 2;  ///< for an SM to store a sector, when all do; alone, it takes 1

  /// Parts of the names of the cards that have this SM with slower tensor cores.
  std::vector<std::string_view> slower_models{};
  int tensor_slowdown = 1;                                      ///< how many times slower
  std::vector<std::string_view> models_without_tensor_cores{};  ///< and of those that have none

  /// The shared memory of an SM.
  [[nodiscard]] size_t shared_bytes_per_sm() const { return size_t{1024} * shared_kib_per_sm; }

  /// The most shared memory that one block may ask for.
  [[nodiscard]] size_t shared_bytes_per_block() const {
    return size_t{1024} * (shared_kib_per_sm - reserved_kib_per_block);
  }
};

/// A card: a file in this folder, on top of its architecture's.
struct Card : Architecture {
  std::string_view id{};          ///< the file's name, which `GPU=` takes
  std::string_view name{};        ///< what its driver calls it
  int sms = 0;                    ///< streaming multiprocessors
  int clock_mhz = 0;              ///< with boost
  int l2_mib = 0;                 ///< the L2 cache
  int memory_gib = 0;             ///< what a program can have
  int memory_gb_per_s = 0;        ///< the peak
  bool checks_the_model = false;  ///< whether bench/results/ holds its predictions to measurements
  int tensor_clock_mhz = 0;       ///< once its tensor cores work at all; 0 if it stays with boost
  int full_tensor_clock_mhz = 0;  ///< and if they worked at their peak
};

/// Every architecture, oldest first.
const std::vector<Architecture>& architectures();

/// Every card.
const std::vector<Card>& all();

/// The compute capability that this build compiles the emulator's kernels for.
int built_capability();

/// The architecture of a compute capability, or null if no file describes it.
const Architecture* find_architecture(int capability);

/// The card of a file's name, such as "t4".
/// @throws std::runtime_error if there is none
const Card& find(std::string_view id);

/// The card that `GPU=` names, which reaches a program as GEMM_GPU in its environment; or null.
const Card* named();

/// An H100 with the SMs of another compute capability. One that no file describes gets the limits
/// of the latest before it.
Card with_capability(int capability);

/// What the emulator imitates: the card that is named, if its kernels were built for that, and
/// otherwise an H100 with their compute capability. The tests and the book ask for a B200 through
/// GEMM_EMULATED_CARD, for the steps that are always built for one.
const Card& emulated();

}  // namespace cards
