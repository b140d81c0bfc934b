// SPDX-License-Identifier: MIT
#include "tensor_memory.hpp"

#include <algorithm>

#include "faults.hpp"
#include "machine.hpp"

namespace emulator {
namespace {

std::string describe(Patch patch) {
  const std::string columns =
      patch.columns == 1 ? text("column ", patch.column)
                         : text("columns ", patch.column, " to ", patch.column + patch.columns - 1);
  return text("lanes ", patch.lane, " to ", patch.lane + patch.lanes - 1, " of ", columns,
              " of tensor memory");
}

}  // namespace

void require_fence_after_wait(const Thread& thread, Place place, const Claim& earlier) {
  if (!thread.knowledge.covers(earlier.stamp) || thread.fenced_knowledge.covers(earlier.stamp))
    return;
  forgive(FaultKind::kRace, place, [&] {
    return text(
        name_of(thread), " has waited for ", name_of(earlier.stamp.agent), " at ",
        line_of(earlier.place),
        ", but may start this too soon: no tcgen05.fence::after_thread_sync follows the wait");
  });
}

std::optional<unsigned> TensorMemory::find_room(unsigned columns) const {
  unsigned first = 0;
  for (const auto& [column, allocation] : allocations_) {
    if (first + columns <= column) break;
    first = column + allocation.columns;
  }
  return first + columns <= kColumns ? std::optional(first) : std::nullopt;
}

void TensorMemory::allocate(const Thread& thread, Place place, unsigned column, unsigned columns) {
  if (given_up_at_ != nullptr) {
    fail(FaultKind::kIllegalInstruction, place, name_of(thread),
         " allocates tensor memory after the tcgen05.relinquish_alloc_permit at ",
         line_of(given_up_at_));
  }
  if (columns > latest_columns_) {
    fail(FaultKind::kIllegalInstruction, place, name_of(thread), " allocates ", columns,
         " columns of tensor memory after ", latest_columns_,
         ", and may not ask for more than before");
  }
  latest_columns_ = columns;
  allocations_[column] = {columns, place};
  words_.resize(std::size_t{kLanes} * kColumns);
  cells_.resize(std::size_t{kLanes} / kGroupLanes * kColumns);
  for (unsigned lane = 0; lane < kLanes; ++lane)
    std::fill_n(row(lane) + column, columns, kUnsetWord);
}

void TensorMemory::free(const Thread& thread, Place place, std::uint32_t address,
                        unsigned columns) {
  const auto found = allocations_.find(address);
  if (found == allocations_.end() || found->second.columns != columns) {
    fail(FaultKind::kIllegalInstruction, place, name_of(thread), " frees ",
         describe(Patch::at(address, kLanes, columns)), ", which are not one allocation");
  }
  const Claim user{thread.stamp(), place};
  for_each_cell(user, "frees", {0, kLanes, address, columns}, [&](Cell& cell, Patch where) {
    require_free(thread, cell, user, "frees", where);
    cell = {};
  });
  allocations_.erase(found);
}

void TensorMemory::require_all_freed(const Block& block) const {
  if (allocations_.empty()) return;
  const Allocation& first = allocations_.begin()->second;
  fail(FaultKind::kNeverFreed, first.place, name_of(block), " exits with the ", first.columns,
       " columns of tensor memory that it allocates here, and no tcgen05.dealloc for them");
}

template <class Visit>
void TensorMemory::for_each_cell(Claim user, const char* verb, Patch patch, Visit visit) {
  unsigned covered = patch.column;
  for (const auto& [first, allocation] : allocations_) {
    if (first <= covered) covered = std::max(covered, first + allocation.columns);
  }
  if (covered < patch.column + patch.columns || patch.lane + patch.lanes > kLanes) {
    fail(FaultKind::kOutOfBounds, user.place, name_of(user.stamp.agent), " ", verb, " ",
         describe(patch), ", which are not all allocated");
  }
  for (unsigned lane = patch.lane; lane < patch.lane + patch.lanes; lane += kGroupLanes) {
    for (unsigned column = patch.column; column < patch.column + patch.columns; ++column)
      visit(cells_[(lane / kGroupLanes * kColumns) + column], Patch{lane, kGroupLanes, column, 1});
  }
}

// Products of one thread run in order. A load must be over, and the manual asks for a wait and a
// fence to show that. Published kernels get by with a barrier alone.
void TensorMemory::require_free(const Thread& thread, const Cell& cell, Claim user,
                                const char* verb, Patch where) {
  if (cell.written.stamp.agent != user.stamp.agent && !thread.comes_after(cell.written.stamp))
    fail_conflict(user, verb, describe(where), cell.written, "writes");
  for (const Load& load : cell.loads) {
    const Time time = load.work.stamp.time;
    const bool is_waited_for = thread.comes_after(load.work.stamp);
    if (!is_waited_for && !thread.comes_after({load.warp->threads->agent, time}) &&
        !thread.met.covers({load.warp->threads->agent, time})) {
      fail_conflict(user, verb, describe(where), load.work, "reads");
    }
    const Stamp fence{load.warp->tensor_loads.fenced.stamp.agent, time};
    if (is_waited_for && (load.warp == thread.warp || thread.comes_after(fence))) continue;
    const bool was_over = is_waited_for || thread.met.covers(load.work.stamp);
    forgive(FaultKind::kNotWaitedFor, load.work.place, [&] {
      return text(name_of(load.work.stamp.agent), " may still be reading what ",
                  name_of(user.stamp.agent), " ", verb, " at ", line_of(user.place), ": no ",
                  was_over ? "tcgen05.fence::before_thread_sync" : "tcgen05.wait::ld",
                  " comes between the load and the barrier");
    });
  }
}

void TensorMemory::write(const Thread& thread, Patch patch, Claim work, bool adds) {
  for_each_cell(work, "writes", patch, [&](Cell& cell, Patch where) {
    require_free(thread, cell, work, "writes", where);
    for (const Load& load : cell.loads) {
      if (load.warp != thread.warp) require_fence_after_wait(thread, work.place, load.work);
    }
    if (adds && cell.written.place == nullptr) {
      fail(FaultKind::kUnset, work.place, name_of(work.stamp.agent), " adds to ", describe(where),
           ", which nothing has written: the first product must overwrite them");
    }
    cell.written = work;
    cell.loads.clear();
  });
}

void TensorMemory::read(const Warp& warp, Patch patch) {
  const Claim work = warp.tensor_loads.started;
  Stamp checked;
  for_each_cell(work, "reads", patch, [&](Cell& cell, Patch where) {
    const Stamp written = cell.written.stamp;
    if (written.time != checked.time) {  // neighbouring cells are mostly of one product
      for (const Thread& thread : std::span(warp.threads, kWarpSize)) {
        if (!thread.comes_after(written))
          fail_conflict(work, "reads", describe(where), cell.written, "writes");
        require_fence_after_wait(thread, work.place, cell.written);
      }
      checked = written;
    }
    std::erase_if(cell.loads, [&](const Load& load) { return load.warp == &warp; });
    cell.loads.push_back({&warp, work});
  });
}

bool TensorMemory::has_sums_to_load(const Thread& thread, Patch patch) const {
  const auto is_over = [&](const Load& load) { return thread.comes_after(load.work.stamp); };
  for (unsigned column = 0; column < kColumns && !cells_.empty(); ++column) {
    const Cell& cell = cells_[column];
    if (column - patch.column >= patch.columns && cell.written.place != nullptr &&
        std::ranges::none_of(cell.loads, is_over)) {
      return true;
    }
  }
  return false;
}

}  // namespace emulator
