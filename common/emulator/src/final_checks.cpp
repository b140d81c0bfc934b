// SPDX-License-Identifier: MIT
#include "final_checks.hpp"

#include <algorithm>
#include <utility>

#include "faults.hpp"

namespace emulator {
namespace {

bool alive(const Thread& thread) { return has(thread.warp->alive, thread.lane()); }

// Such as "threads 0-15, 32".
std::string list_threads(const std::vector<unsigned>& numbers) {
  std::string list = numbers.size() == 1 ? "thread " : "threads ";
  int ranges = 0;
  for (std::size_t first = 0, last = 0; first < numbers.size(); first = ++last) {
    if (++ranges > 3) return list + text(" and ", numbers.size() - first, " more");
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    list += text(first > 0 ? ", " : "", numbers[first]);
    if (last > first) list += text("-", numbers[last]);
  }
  return list;
}

const Mbarrier* mbarrier_awaited_by(const Thread& thread) {
  for (const auto& [address, barrier] : thread.block->mbarriers) {
    if (std::ranges::count(barrier.waiting, &thread) != 0) return &barrier;
  }
  return nullptr;
}

std::string describe_state(const Thread& thread) {
  if (!alive(thread)) return "returned";
  std::string state =
      text("stuck in ", thread.waits_for, " at ", line_of(thread.stopped_at->place));
  if (std::ranges::count(thread.block->short_of_registers, thread.warp) != 0) {
    state += text(" (it has ", thread.warp->registers, " registers and asks for ",
                  thread.warp->registers_wanted, ", which the other warps have not given up)");
  }
  if (thread.block->waits_for_peer == thread.warp) state += " (for the other block of its pair)";
  if (const Mbarrier* barrier = mbarrier_awaited_by(thread)) {
    state +=
        text(" (its phase ", barrier->phase, " has ", barrier->arrived, " of ", barrier->expected,
             " arrivals and ", barrier->bytes_arrived, " of ", barrier->bytes_expected, " bytes)");
  }
  return state;
}

[[noreturn]] void report_deadlock(const Thread& stuck) {
  std::vector<std::pair<std::string, std::vector<unsigned>>> groups;
  for (const Thread& thread : stuck.block->threads) {
    const std::string state = describe_state(thread);
    auto group = std::ranges::find(groups, state, [](const auto& pair) { return pair.first; });
    if (group == groups.end()) group = groups.insert(group, {state, {}});
    group->second.push_back(thread.number);
  }
  std::string report = "in " + name_of(*stuck.block) + " no thread can go on";
  const char* separator = ": ";
  for (const auto& [state, numbers] : groups) {
    report += text(std::exchange(separator, "; "), list_threads(numbers), " ", state);
  }
  if (!std::ranges::all_of(stuck.block->threads, alive) && mbarrier_awaited_by(stuck) == nullptr &&
      stuck.block->short_of_registers.empty() && stuck.block->short_of_columns.empty()) {
    report += ". A GPU may go on from here, but CUDA does not promise it";
  }
  stop_with(FaultKind::kDeadlock, stuck.stopped_at->place, report);
}

// Of many stuck threads, one whose mbarrier has the wrong byte count is the likeliest cause, and
// then one at any mbarrier.
void check_for_deadlock() {
  const Thread* culprit = nullptr;
  int best = 0;
  for (const Block* block : machine.blocks) {
    for (const Thread& thread : block->threads) {
      if (!alive(thread)) continue;
      const Mbarrier* barrier = mbarrier_awaited_by(thread);
      const int score = barrier == nullptr                                  ? 1
                        : barrier->bytes_arrived == barrier->bytes_expected ? 2
                                                                            : 3;
      if (score > best) culprit = &thread;
      best = std::max(best, score);
    }
  }
  if (culprit != nullptr) report_deadlock(*culprit);
}

// No other block may be using a block's shared memory when it exits.
void check_visits(const Block& block) {
  if (block.visits.empty()) return;
  const Knowledge at_exit = block.exits.total();
  for (const auto& [agent, visit] : block.visits) {
    if (at_exit.covers(visit.stamp) || block.meetings.covers(visit.stamp)) continue;
    fail(FaultKind::kRace, visit.place, name_of(agent), " uses the shared memory of ",
         name_of(block), ", which may have exited: no barrier or wait keeps it alive");
  }
}

}  // namespace

void on_thread_exit(Thread& thread) {
  for (const AsyncGroups* work : {&thread.copies, &thread.bulk_stores}) {
    require_over_at_exit(work->latest, work == &thread.copies);
  }
  if (volume(launch().cluster) == 1) return;
  thread.release(thread.block->exits);
  thread.block->meetings.add(thread.met);
}

void on_wave_end() {
  check_for_deadlock();
  for (const Block* block : machine.blocks) {
    block->shared.report_unwritten_read();
    check_visits(*block);
    block->tensor_memory.require_all_freed(*block);
    for (const auto& [address, barrier] : block->mbarriers)
      require_over_at_exit(barrier.latest_copy, true);
  }
}

}  // namespace emulator
