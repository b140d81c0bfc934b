// SPDX-License-Identifier: MIT
/// @file
/// What a kernel does at the same time, from the order in which each warp runs its instructions.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <utility>

#include "emulator/emulator.hpp"

/// Grades a reader's kernel on a chapter's idea, from what it does on the emulator.
namespace goals {

/// Sums over all the warps of a run.
struct Activity {
  double multiply_adds = 0;        ///< in any instruction
  double by_wmma = 0;              ///< the part that WMMA does
  double by_mma = 0;               ///< the part that `mma.sync` does
  double by_wgmma = 0;             ///< the part that `wgmma` does
  double by_tcgen05 = 0;           ///< the part that `tcgen05.mma` does
  double by_pairs = 0;             ///< the part of that which two blocks do together
  double beside_epilogue = 0;      ///< the part of it that need not wait for the last tile's loads
  double overlapped = 0;           ///< the part done while a load from global memory is in flight
  double stages_in_flight = 0;     ///< each multiply-add times the asynchronous stages in flight
  double barriers = 0;             ///< the times that a warp reached a barrier of its block
  double rounds = 0;               ///< those that it had multiplied before, since the last one
  double shared_loads = 0;         ///< instructions that read shared memory into registers
  double ldmatrix_loads = 0;       ///< the part that is `ldmatrix`
  double tma_bytes = 0;            ///< what TMA read from global memory
  double tma_delivered = 0;        ///< what it wrote into shared memory, in every block
  double tma_bytes_by_idlers = 0;  ///< the part of `tma_bytes` from warps that never multiply
  double by_fp8 = 0;               ///< the multiply-adds of tensor cores on E4M3 operands
  double fp32_adds = 0;            ///< of single lanes, with or without a multiplication
  double most_read = 0;            ///< the bytes of global memory that the busiest block loads
  double batches = 0;              ///< the times that a warp committed a batch of `wgmma`
  double signals = 0;              ///< the times that it arrived at a named barrier, and went on
  double consumers = 0;            ///< the most warpgroups that use `wgmma` in one block
  double in_one_turn = 0;          ///< the part of `by_wgmma` in each tile's longest unbroken run
  double epilogues = 0;            ///< the times that a warp went from `wgmma` to stores
  double late_signals = 0;         ///< those in which it then arrived at a barrier
  double softmax = 0;              ///< maximums and exponentials, of whole warps
  double hidden_softmax = 0;       ///< the part done while the warp has a `wgmma` in flight

  /// The multiply-adds of all the instructions of the tensor cores.
  [[nodiscard]] double by_tensor_cores() const { return by_wmma + by_mma + by_wgmma + by_tcgen05; }
};

/// Follows a run, instruction by instruction.
class Timeline {
 public:
  /// Takes in the next instruction of a warp.
  void add(const emulator::Executed& instruction);

  /// The sums so far.
  [[nodiscard]] Activity activity() const;

 private:
  struct Warp {
    std::set<std::uint32_t> loading;  // registers that a global load fills, and nothing has used
    bool multiplied = false;
    bool multiplied_since_barrier = false;
    double tma_bytes = 0;
    int turn = 0;            // its block's, at its latest wgmma
    double run = 0;          // its multiply-adds in that turn
    double longest_run = 0;  // in this tile; 0 once the epilogue has begun
    bool in_epilogue = false;
  };

  struct Block {
    double bytes_read = 0;
    std::set<int> consumers;
    int consumer = -1;  // the latest to multiply
    int turn = 0;       // rises whenever that changes
  };

  static void follow_loads(Warp& warp, const emulator::Executed& instruction, bool loads_global);
  void add_product(Warp& warp, const emulator::Executed& instruction);
  void add_to_turn(Warp& warp, const emulator::Executed& instruction, double work);
  void follow_epilogue(Warp& warp, const emulator::Executed& instruction, bool stores);

  Activity sums_;
  std::map<std::uint64_t, Block> blocks_;
  std::map<std::pair<std::uint64_t, int>, Warp> warps_;
  emulator::Counts before_;
};

}  // namespace goals
