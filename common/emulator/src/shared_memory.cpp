// SPDX-License-Identifier: MIT
#include "shared_memory.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "address_spaces.hpp"
#include "faults.hpp"
#include "machine.hpp"

namespace emulator {
namespace {

constexpr std::uint32_t kMaxReads = 4'000'000;

}  // namespace

void SharedMemory::reset(const std::vector<SharedVariable>& variables) {
  if (!bytes_) {
    bytes_ = allocate(kBytes);
    settled_in_.resize(kBytes / 4);
    cells_ = allocate(sizeof(Cell) * 2 * kBytes);
  }
  for (const SharedVariable& old : variables_) {
    std::fill_n(&chunks_[old.offset / 16], (old.bytes + 15) / 16, Chunk{});
  }
  variables_ = variables;
  keep_reads_ = false;
  known_to_all_ = {};
  drop_reads();
  unwritten_read_ = {};
  for (const SharedVariable& variable : variables) {
    std::memset(at(variable.offset), 0xFF, variable.bytes);  // NaN in every float type
    for (std::uint32_t done = 0; done < variable.bytes; done += 16) {
      const auto valid = static_cast<std::uint8_t>(std::min(variable.bytes - done, 16U));
      chunks_[(variable.offset + done) / 16] = {valid, 4};
      *cells_at(variable.offset + done, 4) = {};
    }
  }
}

// The cells of each size have a table of their own, as the levels of a binary heap do.
SharedMemory::Cell* SharedMemory::cells_at(std::uint32_t offset, unsigned log2_cell_bytes) {
  return reinterpret_cast<Cell*>(cells_.get()) + ((kBytes + offset) >> log2_cell_bytes);
}

[[gnu::noinline]] void SharedMemory::split(std::uint32_t offset) {
  Chunk& chunk = chunks_[offset / 16];
  const Cell* coarse = cells_at(offset & ~15U, chunk.log2_cell_bytes);
  chunk.log2_cell_bytes -= 2;
  Cell* fine = cells_at(offset & ~15U, chunk.log2_cell_bytes);
  for (unsigned i = 0; i < 16U >> chunk.log2_cell_bytes; ++i) {
    fine[i] = coarse[i / 4];
    if (fine[i].generation != generation_) continue;
    for (std::uint32_t old = std::exchange(fine[i].first_read, 0); old != 0;) {
      const std::uint32_t copy = new_read();
      reads_[copy] = reads_[old];
      old = std::exchange(reads_[copy].next, std::exchange(fine[i].first_read, copy));
    }
  }
}

inline std::uint32_t SharedMemory::new_read() {
  if (free_reads_ != 0) return std::exchange(free_reads_, reads_[free_reads_].next);
  if (reads_used_ >= reads_room_) grow_reads();
  return reads_used_++;
}

[[gnu::noinline]] void SharedMemory::grow_reads() {
  reads_room_ = 2 * reads_used_;
  reads_.resize(reads_room_);
}

void SharedMemory::forget_reads(const Knowledge& known_to_all) {
  if (keep_reads_) return;
  drop_reads();
  known_to_all_ = known_to_all;
}

void SharedMemory::limit_reads() {
  if (reads_used_ + (settled_reads_.size() * kWarpSize / 8) > kMaxReads) drop_reads();
}

void SharedMemory::drop_reads() {
  reads_used_ = 1;
  free_reads_ = 0;
  ++generation_;
  settled_reads_.clear();
  ++epoch_;
}

// A plain write conflicts with every earlier read. Strong writes, such as atomics, are listed among
// the reads, since they do not conflict with each other; they do conflict with plain reads.
[[gnu::noinline]] void SharedMemory::check_against_reads(Cell& cell, const Thread& thread,
                                                         Access access, Stamp stamp) {
  const bool overwrites = access.store && !access.strong;
  for (std::uint32_t index = cell.first_read; index != 0;) {
    Read& read = reads_[index];
    const bool conflicts = (access.store || read.store) && !(access.strong && read.strong);
    if (conflicts && !thread.comes_after(read.stamp, read.strong) &&
        (read.store || !thread.met.covers(read.stamp))) {
      fail_unordered(access, stamp, read.store ? "updates" : "reads", {read.stamp, read.place});
    }
    if (conflicts && access.needs_proxy_fence)
      require_proxy_fence(thread, access.place, read.stamp, read.place,
                          read.store ? Earlier::kWrite : Earlier::kRead);
    index = overwrites ? std::exchange(read.next, std::exchange(free_reads_, index)) : read.next;
  }
}

[[gnu::always_inline]] inline void SharedMemory::check_cell(Cell& cell, const Thread& thread,
                                                            const Access& access, Stamp stamp) {
  if (!cell.has_value) {
    if ((!access.store || access.updates) && unwritten_read_.bytes == 0) {
      unwritten_read_ = access;
      unwritten_reader_ = stamp.agent;
    }
  } else if (!thread.comes_after(cell.written) &&
             !(access.store && !access.updates && thread.met.covers(cell.written))) {
    fail_unordered(access, stamp, "writes", {cell.written, cell.writer});
  } else if (access.needs_proxy_fence && cell.written.time != 0) {
    require_proxy_fence(thread, access.place, cell.written, cell.writer, Earlier::kWrite);
  }
  if (cell.generation != generation_) {
    cell.first_read = 0;
    cell.generation = generation_;
    cell.has_plain_reads = cell.has_strong_writes = false;
  } else if (access.strong ? access.store && cell.has_plain_reads
                           : access.store || cell.has_strong_writes) {
    check_against_reads(cell, thread, access, stamp);
  }
  if (access.store && !access.strong) {
    cell = {stamp, access.place, 0, generation_, true, false, false};
    return;
  }
  if (access.store) cell.has_value = cell.has_strong_writes = true;
  if (!access.strong) cell.has_plain_reads = true;
  // An agent's latest read stands for its earlier ones. A thread's would be first in the list, and
  // warpgroups, which take turns, are few enough to search for.
  std::uint32_t index = cell.first_read;
  while (access.instruction == Instruction::kBulk && index != 0 &&
         reads_[index].stamp.agent != stamp.agent) {
    index = reads_[index].next;
  }
  if (index == 0 || reads_[index].stamp.agent != stamp.agent ||
      reads_[index].store != access.store || reads_[index].strong != access.strong) {
    index = new_read();
    reads_[index].next = std::exchange(cell.first_read, index);
  }
  Read& read = reads_[index];
  read = {stamp, access.place, read.next, access.store, access.strong};
}

void SharedMemory::check(const Thread& thread, const Access& access, Stamp stamp) {
  const auto offset = static_cast<std::uint32_t>(access.address);
  if (offset >= kBytes || (offset % 16) + access.bytes > chunks_[offset / 16].valid_bytes) {
    fail_out_of_bounds(access, stamp.agent);
  }
  for (auto word = offset / 4; access.store && 4 * word < offset + access.bytes; ++word) {
    if (settled_in_[word] == epoch_) enter_settled_reads();
  }
  const Chunk& chunk = chunks_[offset / 16];
  while (access.bytes >> chunk.log2_cell_bytes == 0) split(offset);
  Cell* cell = cells_at(offset, chunk.log2_cell_bytes);
  for (const Cell* end = cell + (access.bytes >> chunk.log2_cell_bytes); cell != end; ++cell) {
    check_cell(*cell, thread, access, stamp);
  }
}

[[gnu::noinline]] bool SharedMemory::settle(std::uint32_t word) {
  const Chunk& chunk = chunks_[word / 4];
  if ((word % 4 * 4) + 4 > chunk.valid_bytes) return false;
  const Cell* cell = cells_at(4 * word, chunk.log2_cell_bytes);
  for (const Cell* end = cell + (chunk.log2_cell_bytes == 0 ? 4 : 1); cell != end; ++cell) {
    const bool has_updates = cell->generation == generation_ && cell->has_strong_writes;
    if (!cell->has_value || has_updates || !known_to_all_.covers(cell->written)) return false;
  }
  settled_in_[word] = epoch_;
  return true;
}

bool SharedMemory::check_settled(const Warp& warp, const Access& access,
                                 const LaneAddresses& addresses) {
  if (keep_reads_) return false;
  std::array<std::uint32_t, kWarpSize> offsets;  // NOLINT(*-member-init)
  std::uint32_t all_bits = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    all_bits |= offsets[lane] = static_cast<std::uint32_t>(addresses[lane]);
  if (all_bits >= kBytes) return false;
  for (std::uint32_t word = 0; 4 * word < access.bytes; ++word) {
    const std::uint32_t* settled_in = &settled_in_[word];
    std::uint32_t differences = 0;
#pragma GCC unroll 8
    for (const std::uint32_t offset : offsets) differences |= settled_in[offset / 4] ^ epoch_;
    for (unsigned lane = 0; lane < kWarpSize && differences != 0; ++lane) {
      const std::uint32_t first = offsets[lane] / 4;
      if (settled_in[first] != epoch_ && !settle(first + word)) return false;
    }
  }
  settled_reads_.emplace_back(&warp, machine.now, access.bytes, access.place, offsets);
  return true;
}

[[gnu::noinline]] void SharedMemory::enter_settled_reads() {
  for (const SettledRead& read : settled_reads_) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const Thread& thread = read.warp->threads[lane];
      check(thread, {read.offsets[lane], read.bytes, false, read.place}, {thread.agent, read.time});
    }
  }
  settled_reads_.clear();
  ++epoch_;
}

[[gnu::cold, gnu::noinline]] void SharedMemory::fail_out_of_bounds(Access access,
                                                                   Agent agent) const {
  fail(FaultKind::kOutOfBounds, access.place, name_of(agent), access.verb(), access.bytes,
       " bytes at ", describe(access.address));
}

[[gnu::cold, gnu::noinline]] void SharedMemory::fail_unordered(Access access, Stamp stamp,
                                                               const char* earlier_verb,
                                                               Claim earlier) const {
  fail_conflict({stamp, access.place}, access.store ? "writes" : "reads", describe(access.address),
                earlier, earlier_verb);
}

Claim SharedMemory::last_write(std::uint32_t offset) {
  const Cell& cell = *cells_at(offset, chunks_[offset / 16].log2_cell_bytes);
  return {cell.written, cell.writer};
}

void SharedMemory::report_unwritten_read() const {
  if (unwritten_read_.bytes == 0) return;
  fail(FaultKind::kUnwritten, unwritten_read_.place, name_of(unwritten_reader_), " reads ",
       describe(unwritten_read_.address), ", which nothing has written");
}

const SharedVariable& SharedMemory::nearest_variable(std::uintptr_t address) const {
  const std::int64_t offset = static_cast<std::int32_t>(address);
  const auto distance = [offset](const SharedVariable& variable) {
    if (variable.bytes == 0) return std::int64_t{1} << 40;
    return std::max((variable.offset - offset) * 4, offset - variable.offset - variable.bytes);
  };
  return *std::ranges::min_element(variables_, {}, distance);
}

std::string SharedMemory::describe(std::uintptr_t address) const {
  if (const char* mistake = mistaken_for_shared(address)) return mistake;
  const SharedVariable& variable = nearest_variable(address);
  return text("byte ", static_cast<std::int32_t>(address - variable.offset), " of `", variable.name,
              "` (", variable.bytes, " bytes)");
}

}  // namespace emulator
