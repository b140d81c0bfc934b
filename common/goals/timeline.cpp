// SPDX-License-Identifier: MIT
#include "common/goals/timeline.hpp"

#include <algorithm>
#include <cstdio>
#include <string>

namespace goals {
namespace {

using emulator::Executed;

bool has(const Executed& instruction, std::string_view modifier) {
  return instruction.opcode.find(modifier) != std::string_view::npos;
}

// The multiply-adds of a tensor-core instruction, from a modifier such as ".m16n8k16".
double volume_of(const Executed& instruction) {
  const std::string opcode(instruction.opcode);
  for (size_t at = opcode.find(".m"); at != std::string::npos; at = opcode.find(".m", at + 1)) {
    double m = 0;
    double n = 0;
    double k = 0;
    // NOLINTNEXTLINE(bugprone-unchecked-string-to-number-conversion): the count is checked
    if (std::sscanf(&opcode[at], ".m%lfn%lfk%lf", &m, &n, &k) == 3) return m * n * k;
  }
  return 0;
}

}  // namespace

// A load does not stop a warp. The first instruction that needs its register does.
void Timeline::follow_loads(Warp& warp, const Executed& instruction, bool loads_global) {
  const auto registers = instruction.registers;
  if (instruction.opcode.starts_with("mov") && registers.size() == 2) {  // ptxas renames instead
    const bool in_flight = warp.loading.erase(registers[1]) != 0;
    warp.loading.erase(registers[0]);
    if (in_flight) warp.loading.insert(registers[0]);
    return;
  }
  for (const std::uint32_t used : registers) warp.loading.erase(used);
  if (!loads_global) return;
  size_t filled = has(instruction, ".v2") ? 2 : 1;
  if (has(instruction, ".v4")) filled = 4;
  for (const std::uint32_t each : registers.first(filled)) warp.loading.insert(each);
}

void Timeline::add_product(Warp& warp, const Executed& instruction) {
  const std::string_view opcode = instruction.opcode;
  const double lanes = instruction.lanes;
  double work = 0;
  if (opcode.starts_with("fma.") || opcode.starts_with("mul.rn.")) {
    work = lanes * (opcode.ends_with("x2") ? 2 : 1);
  } else if (opcode.starts_with("wmma.mma")) {
    sums_.by_wmma += work = volume_of(instruction) * lanes / 32;
  } else if (opcode.starts_with("mma.")) {
    sums_.by_mma += work = volume_of(instruction) * lanes / 32;
  } else if (opcode.starts_with("wgmma.mma")) {
    sums_.by_wgmma += work = volume_of(instruction) * lanes / 128;
    add_to_turn(warp, instruction, work);
  } else if (opcode.starts_with("tcgen05.mma")) {
    sums_.by_tcgen05 += work = static_cast<double>(instruction.product.multiply_adds);
    if (has(instruction, ".cta_group::2")) sums_.by_pairs += work;
    if (instruction.product.beside_an_epilogue) sums_.beside_epilogue += work;
  } else {
    return;
  }
  warp.multiplied = warp.multiplied_since_barrier = true;
  sums_.multiply_adds += work;
  if (has(instruction, ".e4m3")) sums_.by_fp8 += work;
  sums_.stages_in_flight += work * instruction.stages_in_flight;
  if (!warp.loading.empty() || instruction.stages_in_flight > 0) sums_.overlapped += work;
}

// Consumers that share their stages cannot get further apart than the ring is long, and those that
// take turns never mix. So this does not depend on the order in which the emulator runs the warps.
void Timeline::add_to_turn(Warp& warp, const Executed& instruction, double work) {
  Block& block = blocks_[instruction.block];
  const int consumer = instruction.warp / 4;
  block.consumers.insert(consumer);
  if (std::exchange(block.consumer, consumer) != consumer) ++block.turn;
  if (std::exchange(warp.turn, block.turn) != block.turn) warp.run = 0;
  warp.run += work;
  sums_.in_one_turn += std::max(warp.run - warp.longest_run, 0.0);
  warp.longest_run = std::max(warp.longest_run, warp.run);
  warp.in_epilogue = false;
}

// A consumer's tile ends with its first store.
void Timeline::follow_epilogue(Warp& warp, const Executed& instruction, bool stores) {
  if (stores && warp.longest_run > 0) {
    warp.run = warp.longest_run = 0;
    warp.in_epilogue = true;
    ++sums_.epilogues;
  }
  const std::string_view opcode = instruction.opcode;
  const bool named = opcode.starts_with("bar.arrive") || opcode.starts_with("barrier.arrive");
  if (named) ++sums_.signals;
  if (!named && !opcode.starts_with("mbarrier.arrive")) return;
  if (std::exchange(warp.in_epilogue, false)) ++sums_.late_signals;
}

void Timeline::add(const Executed& instruction) {
  const emulator::Counts& now = *instruction.counts;
  const auto rise = [&](std::uint64_t emulator::Counts::* field) {
    return static_cast<double>(now.*field - std::min(now.*field, before_.*field));  // 0 if new
  };
  const double global_bytes = rise(&emulator::Counts::global_load_bytes);
  const double wavefronts = rise(&emulator::Counts::shared_wavefronts);
  const double stored_bytes = rise(&emulator::Counts::global_store_bytes);
  before_ = now;

  const std::string_view opcode = instruction.opcode;
  Warp& warp = warps_[{instruction.block, instruction.warp}];
  const bool loads = opcode.starts_with("ld") || opcode.starts_with("wmma.load");
  follow_loads(warp, instruction, loads && global_bytes > 0);
  add_product(warp, instruction);
  follow_epilogue(warp, instruction, opcode.starts_with("st") && stored_bytes + wavefronts > 0);
  if (global_bytes > 0) blocks_[instruction.block].bytes_read += global_bytes;
  if (opcode.starts_with("wgmma.commit_group")) ++sums_.batches;
  if (opcode.ends_with(".f32")) {
    if (opcode.starts_with("add.") || opcode.starts_with("fma.")) {
      sums_.fp32_adds += instruction.lanes;
    } else if (opcode.starts_with("max.") || opcode.starts_with("ex2.")) {
      ++sums_.softmax;
      if (instruction.wgmma_in_flight) ++sums_.hidden_softmax;
    }
  }
  if (loads && wavefronts > 0) ++sums_.shared_loads;
  if (opcode.starts_with("ldmatrix")) ++sums_.ldmatrix_loads;
  if (opcode.starts_with("bar.sync") || opcode.starts_with("barrier.sync")) {
    ++sums_.barriers;
    if (std::exchange(warp.multiplied_since_barrier, false)) ++sums_.rounds;
  }
  if (opcode.starts_with("cp.async.bulk") && global_bytes > 0) {
    warp.tma_bytes += global_bytes;
    sums_.tma_delivered += 128 * wavefronts;
  }
}

Activity Timeline::activity() const {
  Activity sums = sums_;
  for (const auto& [name, warp] : warps_) {
    sums.tma_bytes += warp.tma_bytes;
    if (!warp.multiplied) sums.tma_bytes_by_idlers += warp.tma_bytes;
  }
  for (const auto& [number, block] : blocks_) {
    sums.most_read = std::max(sums.most_read, block.bytes_read);
    sums.consumers = std::max(sums.consumers, static_cast<double>(block.consumers.size()));
  }
  return sums;
}

}  // namespace goals
