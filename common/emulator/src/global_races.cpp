// SPDX-License-Identifier: MIT
// Each word remembers one write, one update and two reads, so some races go unseen. Records exist
// only for the pages that the launch touches.
#include "global_races.hpp"

#include <cstring>
#include <unordered_map>

#include "faults.hpp"
#include "flags.hpp"
#include "global_memory.hpp"

namespace emulator {
namespace {

struct Record {
  Stamp stamp;
  std::uint32_t origin : 27;
  std::uint32_t bytes : 4;  // a bit for each; none if there has been no access
  std::uint32_t strong : 1;
};

struct WordHistory {
  Record write;
  Record update;                // a strong write, which must not hide a plain one
  std::array<Record, 2> reads;  // a writer may have made one of them itself, but not both
};

constexpr std::size_t kPageWords = 64;
using Page = std::array<WordHistory, kPageWords>;

std::unordered_map<std::uintptr_t, Page> pages;
std::uintptr_t last_page_number = 0;
Page* last_page = nullptr;

WordHistory& history_of(std::uintptr_t word) {
  if (word / kPageWords != last_page_number) {
    last_page_number = word / kPageWords;
    last_page = &pages[last_page_number];
  }
  return (*last_page)[word % kPageWords];
}

[[noreturn, gnu::cold]] void fail_race(const Thread& thread, const Access& access,
                                       const Record& earlier, bool wrote) {
  const std::uint64_t threads = volume(launch().block);
  const std::uint64_t number = earlier.stamp.agent - 1;
  Index block = unflatten(number / threads, machine.group);
  for (std::size_t axis = 0; axis < 3; ++axis)
    block[axis] += cluster_at(earlier.stamp.time).first_block[axis];
  const char* written = earlier.strong != 0 ? " updates" : " writes";
  fail(FaultKind::kRace, access.place, name_of(thread),
       access.updates ? " updates " : access.verb(), describe_global(access.address), ", which ",
       name_of_thread(static_cast<unsigned>(number % threads), block), wrote ? written : " reads",
       " at ", line_of(&machine.kernel->origins[earlier.origin]),
       block == thread.block->index
           ? ", with no barrier between the two"
           : ", and blocks run in any order: no fence and flag lie between the two");
}

}  // namespace

void check_global_races(const Thread& thread, const Access& access, const std::byte* data) {
  const std::uintptr_t end = access.address + access.bytes;
  for (std::uintptr_t first = access.address; first < end; first = (first | 3) + 1) {
    const auto count = static_cast<unsigned>(std::min(end, (first | 3) + 1) - first);
    const auto bytes = static_cast<std::uint32_t>(low_bits(count) << first % 4);
    const auto conflicts = [&](const Record& earlier) {
      return (earlier.bytes & bytes) != 0 && !(access.strong && earlier.strong != 0) &&
             !is_ordered(thread, earlier.stamp, earlier.strong != 0);
    };
    WordHistory& history = history_of(first / 4);
    // Two plain writes of the same value give the same result in either order.
    if (conflicts(history.write) &&
        (data == nullptr || std::memcmp(pointer_to(access.address), data, access.bytes) != 0)) {
      fail_race(thread, access, history.write, true);
    }
    if (conflicts(history.update)) fail_race(thread, access, history.update, true);
    const Record record{thread.stamp(), access.place->index, bytes, access.strong};
    if (access.store) (access.strong ? history.update : history.write) = record;
    for (Record& read : history.reads) {
      if (access.store && conflicts(read)) fail_race(thread, access, read, false);
      // Of reads that nothing orders, the older ones are the likelier to race with a write to come.
      if (!access.store && (read.bytes == 0 || is_ordered(thread, read.stamp, read.strong != 0))) {
        read = record;
        break;
      }
    }
  }
}

void forget_global_accesses() {
  pages = {};
  last_page_number = 0;
}

}  // namespace emulator
