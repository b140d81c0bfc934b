// SPDX-License-Identifier: MIT
#include "scheduler.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <numeric>

#include "counters.hpp"
#include "faults.hpp"
#include "final_checks.hpp"
#include "flags.hpp"
#include "global_races.hpp"
#include "instructions/mbarriers.hpp"
#include "instructions/wgmma.hpp"

namespace emulator {
namespace {

constexpr int kLoopsPerTurn = 4096;
constexpr int kPollsPerTurn = 16;
constexpr int kFruitlessWaits = 64;  // after which a wait that may fail counts as stuck
constexpr std::uint32_t kNever = std::numeric_limits<std::uint32_t>::max();

// These are kept from launch to launch, for their memory.
std::deque<Block> blocks;
std::vector<Thread> threads;
std::vector<Warp> warps;
std::vector<Row> rows;

// Lanes in a call are behind those that are not.
void choose_lanes(Warp& warp) {
  for (const unsigned lane : Each{warp.active}) warp.positions[lane] = warp.next;
  warp.active = 0;
  if (warp.patience <= 0) return;
  if ((warp.runnable & ~warp.resting) == 0) warp.resting = 0;
  std::uint64_t first = ~std::uint64_t{0};
  std::uint64_t second = first;
  const bool has_calls = machine.kernel->routines.size() > 1;
  for (const unsigned lane : Each{warp.runnable & ~warp.resting}) {
    const std::uint64_t depth = has_calls ? warp.threads[lane].calls.size() : 0;
    const std::uint64_t order = (kNever - 1 - depth) << 32 | warp.positions[lane];
    if (order != first) second = std::min(second, std::max(order, first));
    if (order < first) warp.active = 0;
    first = std::min(first, order);
    if (order == first) warp.active |= 1U << lane;
  }
  warp.next = static_cast<std::uint32_t>(first);
  warp.choose_at = first >> 32 == second >> 32 ? static_cast<std::uint32_t>(second) : kNever;
}

Lanes passing(const Warp& warp, const Operand& guard) {
  const Row& row = warp.rows[guard.low];
  Lanes lanes = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) lanes |= (row[lane] & 1) << lane;
  return guard.negated ? ~lanes : lanes;
}

void run_turn(Warp& warp) {
  const Op* code = machine.kernel->code.data();
  const Op* op = code;
  std::uint64_t instructions = 0;
  std::uint64_t active_lanes = 0;
  const bool observed = machine.options.observe != nullptr;
  warp.patience = kLoopsPerTurn;
  for (choose_lanes(warp); warp.active != 0; choose_lanes(warp)) {
    const auto lane_count = static_cast<unsigned>(std::popcount(warp.active));
    const std::uint64_t before = instructions;
    while (warp.next < warp.choose_at) {
      op = &code[warp.next++];
      instructions += op->counted ? 1 : 0;
      const Lanes lanes = op->guarded ? warp.active & passing(warp, op->guard) : warp.active;
      if (lanes == 0) continue;
      if (warp.wgmmas.latest.time > warp.wgmmas.finished) check_accumulators(warp, *op, lanes);
      op->run(warp, *op, lanes);
      if (observed) show_to_observer(warp, *op, lanes);
    }
    active_lanes += (instructions - before) * lane_count;
  }
  if (machine.recording) {
    launch().counts.instructions += instructions;
    launch().counts.active_lanes += active_lanes;
  }
  warp.block->shared.limit_reads();
  check_time_limits(warp.threads[first_of(warp.runnable != 0 ? warp.runnable : 1)], op->place);
}

void start_block(std::size_t slot, const Index& index) {
  const Kernel& kernel = *machine.kernel;
  const Index& grid = launch().grid;
  const std::size_t size = volume(launch().block);
  Block& block = blocks[slot];
  block.threads = std::span(threads).subspan(slot * size, size);
  block.index = index;
  block.number = index[0] + (grid[0] * (index[1] + (std::uint64_t{grid[1]} * index[2])));
  for (Thread& thread : block.threads) {
    std::vector<std::byte> stack = std::move(thread.stack);
    thread = {};
    thread.stack = std::move(stack);
    thread.stack.assign(kernel.routines.front().frame_bytes, std::byte{0xFF});
    thread.block = &block;
    thread.number = static_cast<unsigned>(&thread - block.threads.data());
    thread.index = unflatten(thread.number, launch().block);
    thread.agent = static_cast<Agent>(machine.agents.size());
    machine.agents.push_back({&thread});
  }
}

// The barriers and the shared memory, which blocks that share a warp never use.
void clear_block(std::size_t slot) {
  Block& block = blocks[slot];
  static_cast<BlockState&>(block) = {};
  block.awaited = static_cast<unsigned>(volume(launch().block));
  block.rank = static_cast<unsigned>(slot % volume(launch().cluster));
  std::vector<SharedVariable> variables = machine.kernel->shared;
  variables.front().bytes = static_cast<std::uint32_t>(launch().dynamic_shared_bytes);
  block.shared.reset(variables);
  if (volume(launch().cluster) > 1) block.shared.keep_reads();
}

void start_warp(Warp& warp, std::span<Thread> own, bool overlaps) {
  const Kernel& kernel = *machine.kernel;
  warp = {};
  warp.rows = &rows[static_cast<std::size_t>(&warp - warps.data()) * kernel.rows];
  warp.threads = own.data();
  warp.block = own.front().block;
  warp.existing = warp.alive = warp.runnable =
      static_cast<Lanes>(low_bits(static_cast<unsigned>(own.size())));
  warp.overlapping = overlaps ? kAllLanes : 0;
  for (Thread& thread : own) {
    thread.warp = &warp;
    for (const auto& [row, value] : kernel.specials) warp.rows[row][thread.lane()] = value(thread);
  }
}

// Warps are cut from runs of so many threads.
std::size_t run_length() {
  return volume(launch().block) * (machine.blocks_share_a_warp ? machine.blocks.size() : 1);
}

// `group` says which of the grid's groups.
void run_blocks(const Index& group, bool overlaps) {
  restart_block_timer();
  const Index& shape = machine.group;
  const Index corner{group[0] * shape[0], group[1] * shape[1], group[2] * shape[2]};
  begin_cluster(corner);
  machine.agents.assign(1, {});
  machine.cluster_barrier = {};
  machine.cluster_barrier.expected = static_cast<unsigned>(volume(shape) * volume(launch().block));
  for (std::size_t slot = 0; slot < machine.blocks.size(); ++slot) {
    const Index at = unflatten(slot, shape);
    if (!machine.blocks_share_a_warp || launch().blocks_run == 0) clear_block(slot);
    start_block(slot, {corner[0] + at[0], corner[1] + at[1], corner[2] + at[2]});
  }
  std::size_t first = 0;
  for (Warp& warp : warps) {
    const auto count = std::min<std::size_t>(kWarpSize, run_length() - (first % run_length()));
    start_warp(warp, std::span(threads).subspan(first, count), overlaps);
    first += count;
  }
  for (int fruitless = 0; fruitless < kFruitlessWaits; ++fruitless) {
    if (fruitless > 0 && !give_up_waits()) break;
    const std::uint64_t arrivals = machine.arrivals;
    while (std::ranges::any_of(warps, &Warp::runnable)) {
      for (Warp& warp : warps) {
        if (warp.runnable != 0) run_turn(warp);
      }
    }
    if (machine.arrivals != arrivals) fruitless = 0;
  }
  on_cluster_end();
  launch().blocks_run += machine.blocks.size();
}

void make_room(const Kernel& kernel, std::size_t block_count) {
  const std::size_t size = volume(launch().block);
  if (blocks.size() < block_count) blocks.resize(block_count);
  machine.blocks.clear();
  for (std::size_t i = 0; i < block_count; ++i) machine.blocks.push_back(&blocks[i]);
  threads.resize(std::max(threads.size(), block_count * size));
  warps.resize(block_count * size / run_length() * ((run_length() + kWarpSize - 1) / kWarpSize));
  rows.resize(std::max(rows.size(), warps.size() * kernel.rows));
  for (std::size_t warp = 0; warp < warps.size(); ++warp) {
    for (const auto [row, value] : kernel.constants) rows[(warp * kernel.rows) + row].fill(value);
  }
}

// An instruction costs nearly as much for one lane as for 32. So tiny blocks run side by side in
// one warp, if neither the kernel nor a counter can tell.
void choose_group(const Kernel& kernel) {
  const Options& options = machine.options;
  machine.group = machine.grid_workspace != 0 ? launch().grid : launch().cluster;
  auto room = static_cast<unsigned>(std::bit_floor(kWarpSize / volume(launch().block)));
  machine.blocks_share_a_warp = room > 1 && volume(machine.group) == 1 && kernel.is_solitary &&
                                kernel.static_shared_bytes + launch().dynamic_shared_bytes == 0 &&
                                !machine.recording && !options.observe &&
                                options.only_blocks.empty();
  for (std::size_t axis = 0; axis < 3 && machine.blocks_share_a_warp; ++axis) {
    machine.group[axis] = std::gcd(launch().grid[axis], room);
    room /= machine.group[axis];
  }
}

}  // namespace

void run_launch(const Kernel& kernel, bool overlaps) {
  machine.kernel = &kernel;
  machine.now = 0;
  forget_clusters();
  forget_global_accesses();
  const Index grid = launch().grid;
  choose_group(kernel);
  const Index& shape = machine.group;
  const auto group_of = [&shape](const Index& block) {
    return Index{block[0] / shape[0], block[1] / shape[1], block[2] / shape[2]};
  };
  const Index groups = group_of(grid);
  make_room(kernel, volume(shape));
  if (machine.options.only_blocks.empty()) {
    for (std::uint64_t i = 0; i < volume(groups); ++i) run_blocks(unflatten(i, groups), overlaps);
  }
  std::vector<Index> done;
  for (const std::uint64_t block : machine.options.only_blocks) {
    const Index group = group_of(unflatten(block, grid));
    if (block >= volume(grid) || std::ranges::count(done, group) != 0) continue;
    done.push_back(group);
    run_blocks(group, overlaps);
  }
}

void jump(Warp& warp, Lanes lanes, std::uint32_t target) {
  if (target < warp.next && --warp.patience <= 0) warp.choose_at = 0;
  if (lanes == warp.active) {
    warp.next = target;
    return;
  }
  for (const unsigned lane : Each{lanes}) warp.positions[lane] = target;
  warp.active &= ~lanes;
  warp.choose_at = 0;
}

void sleep(Warp& warp, const Op& op, Lanes lanes, const char* what) {
  for (const unsigned lane : Each{lanes}) {
    warp.threads[lane].stopped_at = &op;
    warp.threads[lane].waits_for = what;
  }
  warp.runnable &= ~lanes;
  warp.choose_at = 0;
}

void note_polling(Warp& warp, Lanes lanes) {
  warp.patience -= kLoopsPerTurn / kPollsPerTurn;
  if (warp.patience <= 0) warp.resting |= lanes | warp.active;
}

}  // namespace emulator
