// SPDX-License-Identifier: MIT
#include "scheduler.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <numeric>
#include <set>

#include "counters.hpp"
#include "faults.hpp"
#include "final_checks.hpp"
#include "flags.hpp"
#include "global_races.hpp"
#include "instructions/mbarriers.hpp"
#include "unset.hpp"
#include "witnesses.hpp"

namespace emulator {
namespace {

constexpr int kLoopsPerTurn = 4096;
constexpr int kPollsPerTurn = 16;
constexpr int kFruitlessWaits = 64;  // after which a wait that may fail counts as stuck
constexpr std::uint32_t kNever = std::numeric_limits<std::uint32_t>::max();

// The blocks that start together: see Machine::group.
struct Group {
  Cluster cluster;
  std::deque<Block> blocks;
  std::vector<Thread> threads;
  std::vector<Warp> warps;
  std::vector<Row> rows;
};

std::deque<Group> groups;  // kept from launch to launch, for their memory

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

// Returns false if a witness has seen enough of the wave.
bool run_turn(Warp& warp) {
  const Op* code = machine.kernel->code.data();
  const Op* op = code;
  std::uint64_t instructions = 0;
  std::uint64_t active_lanes = 0;
  const bool observed = machine.options.observe != nullptr;
  const bool follows_unset = machine.options.follows_unset;
  Witness* const witness = machine.options.witness;
  warp.patience = kLoopsPerTurn;
  warp.gave_way = warp.polled_global = false;
  for (choose_lanes(warp); warp.active != 0; choose_lanes(warp)) {
    const auto lane_count = static_cast<unsigned>(std::popcount(warp.active));
    const std::uint64_t before = instructions;
    while (warp.next < warp.choose_at) {
      op = &code[warp.next++];
      instructions += op->counted ? 1 : 0;
      const Lanes lanes = op->guarded ? warp.active & passing(warp, op->guard) : warp.active;
      if (lanes == 0) continue;
      if (witness != nullptr &&
          !witness->run(warp.block->number, static_cast<int>(warp.threads->number / kWarpSize),
                        warp.next - 1, std::popcount(warp.active))) {
        return false;
      }
      if (warp.register_owner.is_busy())
        warp.register_owner.check(warp.threads[first_of(lanes)], *op);
      if (*op->ran == 0) *op->ran = 1;
      if (follows_unset) follow_into(warp, *op, lanes);
      op->run(warp, *op, lanes);
      if (follows_unset) follow_out_of(warp, *op, lanes);
      if (observed) show_to_observer(warp, *op, lanes);
    }
    active_lanes += (instructions - before) * lane_count;
  }
  if (machine.recording) {
    launch().counts.instructions += instructions;
    launch().counts.active_lanes += active_lanes;
  }
  warp.block->shared.limit_reads();
  limit_global_records();
  check_time_limits(warp.threads[first_of(warp.runnable != 0 ? warp.runnable : 1)], op->place);
  return true;
}

void start_block(Group& group, std::size_t slot, const Index& index) {
  const Kernel& kernel = *machine.kernel;
  const Index& grid = launch().grid;
  const std::size_t size = volume(launch().block);
  Block& block = group.blocks[slot];
  block.cluster = &group.cluster;
  block.threads = std::span(group.threads).subspan(slot * size, size);
  block.index = index;
  block.number = index[0] + (grid[0] * (index[1] + (std::uint64_t{grid[1]} * index[2])));
  for (Thread& thread : block.threads) {
    std::vector<std::byte> stack = std::move(thread.stack);
    thread = {};
    thread.stack = std::move(stack);
    thread.stack.resize(kernel.routines.front().frame_bytes);
    fill_unset(thread.stack.data(), thread.stack.size());
    thread.block = &block;
    thread.number = static_cast<unsigned>(&thread - block.threads.data());
    thread.index = unflatten(thread.number, launch().block);
    thread.agent = static_cast<Agent>(machine.agents.size());
    machine.agents.push_back({&thread});
  }
}

// The barriers and the shared memory, which blocks that share a warp never use.
void clear_block(Block& block, std::size_t slot) {
  static_cast<BlockState&>(block) = {};
  block.awaited = static_cast<unsigned>(volume(launch().block));
  block.rank = static_cast<unsigned>(slot % volume(launch().cluster));
  std::vector<SharedVariable> variables = machine.kernel->shared;
  variables.front().bytes = static_cast<std::uint32_t>(launch().dynamic_shared_bytes);
  block.shared.reset(variables);
  if (volume(launch().cluster) > 1) block.shared.keep_reads();
}

void start_warp(Warp& warp, Row* rows, std::span<Thread> own, const Start& start) {
  const Kernel& kernel = *machine.kernel;
  warp = {};
  warp.rows = rows;
  warp.threads = own.data();
  warp.block = own.front().block;
  warp.existing = warp.alive = warp.runnable =
      static_cast<Lanes>(low_bits(static_cast<unsigned>(own.size())));
  warp.overlapping = start.overlaps ? kAllLanes : 0;
  warp.registers = start.registers;
  if (machine.options.follows_unset) mark_registers(warp);
  for (Thread& thread : own) {
    thread.warp = &warp;
    for (const auto& [row, value] : kernel.specials) warp.rows[row][thread.lane()] = value(thread);
  }
}

// Warps are cut from runs of so many threads.
std::size_t run_length() {
  return volume(launch().block) * (machine.blocks_share_a_warp ? volume(machine.group) : 1);
}

void make_room(Group& group) {
  const Kernel& kernel = *machine.kernel;
  const std::size_t blocks = volume(machine.group);
  const std::size_t threads = blocks * volume(launch().block);
  if (group.blocks.size() < blocks) group.blocks.resize(blocks);
  group.threads.resize(std::max(group.threads.size(), threads));
  group.warps.resize(threads / run_length() * ((run_length() + kWarpSize - 1) / kWarpSize));
  group.rows.resize(std::max(group.rows.size(), group.warps.size() * kernel.rows));
  for (std::size_t warp = 0; warp < group.warps.size(); ++warp) {
    for (const auto [row, value] : kernel.constants)
      group.rows[(warp * kernel.rows) + row].fill(value);
    const auto rank =
        static_cast<std::uint32_t>(warp * volume(launch().cluster) / group.warps.size());
    for (const auto [row, value] : kernel.shared_addresses)
      group.rows[(warp * kernel.rows) + row].fill((rank * kBlockWindow) + value);
  }
}

void start_group(Group& group, const Index& corner, const Start& start) {
  add_to_wave(corner);
  const std::size_t blocks = volume(machine.group);
  group.cluster = {};
  group.cluster.barrier.expected = static_cast<unsigned>(blocks * volume(launch().block));
  for (std::size_t slot = 0; slot < blocks; ++slot) {
    const Index at = unflatten(slot, machine.group);
    if (!machine.blocks_share_a_warp || launch().blocks_run == 0)
      clear_block(group.blocks[slot], slot);
    start_block(group, slot, {corner[0] + at[0], corner[1] + at[1], corner[2] + at[2]});
    group.cluster.blocks.push_back(&group.blocks[slot]);
    machine.blocks.push_back(&group.blocks[slot]);
  }
  std::size_t first = 0;
  Row* rows = group.rows.data();
  for (Warp& warp : group.warps) {
    const auto count = std::min<std::size_t>(kWarpSize, run_length() - (first % run_length()));
    start_warp(warp, rows, std::span(group.threads).subspan(first, count), start);
    first += count;
    rows += machine.kernel->rows;
  }
}

// Runs the groups of one launch. They go one at a time, which is the quickest, until all that runs
// is polling global memory. Then the next one joins, if the GPU has room for it.
class Dispatcher {
 public:
  explicit Dispatcher(const Start& start) : start_(start), grid_(group_of(launch().grid)) {}

  void run() {
    const std::vector<std::uint64_t> wanted =
        is_witnessed() ? witness_launch(*machine.kernel) : machine.options.only_blocks;
    if (wanted.empty() && !is_witnessed()) {
      while (next_ < volume(grid_)) run_wave(next_++);
      return;
    }
    for (const std::uint64_t block : wanted) {
      if (block >= volume(launch().grid)) continue;
      const Index at = group_of(unflatten(block, launch().grid));
      const std::uint64_t number = at[0] + (grid_[0] * (at[1] + (std::uint64_t{grid_[1]} * at[2])));
      if (number >= next_ && chosen_.insert(number).second) run_wave(number);
    }
  }

 private:
  static Index group_of(const Index& block) {
    const Index& shape = machine.group;
    return {block[0] / shape[0], block[1] / shape[1], block[2] / shape[2]};
  }

  void admit(std::uint64_t number) {
    if (admitted_ == groups.size()) groups.emplace_back();
    Group& group = groups[admitted_++];
    if (admitted_ > ready_) make_room(group);
    ready_ = std::max(ready_, admitted_);
    const Index at = unflatten(number, grid_);
    const Index& shape = machine.group;
    start_group(group, {at[0] * shape[0], at[1] * shape[1], at[2] * shape[2]}, start_);
    for (Warp& warp : group.warps) warps_.push_back(&warp);
    restart_block_timer();
  }

  bool admit_next() {
    while (chosen_.contains(next_)) ++next_;
    const auto is_running = [](const Group& group) {
      return std::ranges::any_of(group.warps, &Warp::alive);
    };
    const auto running = static_cast<std::uint64_t>(std::count_if(
        groups.begin(), groups.begin() + static_cast<std::ptrdiff_t>(admitted_), is_running));
    if (next_ == volume(grid_) || (running + 1) * volume(machine.group) > start_.room) return false;
    admit(next_++);
    return true;
  }

  // Gives each warp a turn, and says whether any could run.
  bool run_round() {
    bool any = false;
    bool all_poll = true;
    bool any_polls_global = false;
    for (Warp* warp : warps_) {
      if (warp->runnable == 0) continue;
      given_up_ = !run_turn(*warp);
      if (given_up_) return false;
      any = true;
      all_poll = all_poll && warp->gave_way;
      any_polls_global = any_polls_global || warp->polled_global;
    }
    if (all_poll && any_polls_global) admit_next();
    return any;
  }

  void run_wave(std::uint64_t first) {
    begin_wave();
    machine.agents.assign(kFlagAgent + 1, {});
    machine.blocks.clear();
    warps_.clear();
    admitted_ = 0;
    given_up_ = false;
    admit(first);
    while (machine.grid_workspace != 0 && admit_next()) continue;
    for (int fruitless = 0; fruitless < kFruitlessWaits; ++fruitless) {
      if (fruitless > 0 && !give_up_waits()) break;
      const std::uint64_t arrivals = machine.arrivals;
      while (run_round()) continue;
      if (given_up_) return;
      if (machine.arrivals != arrivals) fruitless = 0;
    }
    on_wave_end();
    launch().blocks_run += machine.blocks.size();
    if (machine.options.progress) machine.options.progress(launch());
  }

  const Start& start_;
  Index grid_;                      // in groups
  std::uint64_t next_ = 0;          // all groups before it have started
  std::set<std::uint64_t> chosen_;  // and so have these, under Options::only_blocks
  std::size_t admitted_ = 0;        // to this wave
  std::size_t ready_ = 0;           // of `groups`, for this launch
  std::vector<Warp*> warps_;
  bool given_up_ = false;  // this wave, by a witness
};

// An instruction costs nearly as much for one lane as for 32. So tiny blocks run side by side in
// one warp, if neither the kernel nor a counter can tell.
void choose_group(const Kernel& kernel) {
  const Options& options = machine.options;
  machine.group = launch().cluster;
  auto room = static_cast<unsigned>(std::bit_floor(kWarpSize / volume(launch().block)));
  machine.blocks_share_a_warp =
      room > 1 && volume(machine.group) == 1 && kernel.is_solitary && machine.grid_workspace == 0 &&
      kernel.static_shared_bytes + launch().dynamic_shared_bytes == 0 && !machine.recording &&
      !options.observe && options.only_blocks.empty();
  for (std::size_t axis = 0; axis < 3 && machine.blocks_share_a_warp; ++axis) {
    machine.group[axis] = std::gcd(launch().grid[axis], room);
    room /= machine.group[axis];
  }
}

}  // namespace

void run_launch(const Kernel& kernel, const Start& start) {
  machine.kernel = &kernel;
  machine.now = 0;
  machine.latest_unset_store = {};
  forget_waves();
  forget_global_accesses();
  choose_group(kernel);
  Dispatcher(start).run();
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

void end_turn(Warp& warp) {
  warp.patience = 0;
  warp.choose_at = 0;
}

void note_polling(Warp& warp, Lanes lanes, bool global) {
  warp.polled_global = warp.polled_global || global;
  warp.patience -= kLoopsPerTurn / kPollsPerTurn;
  if (warp.patience > 0) return;
  warp.resting |= lanes | warp.active;
  warp.gave_way = true;
}

}  // namespace emulator
