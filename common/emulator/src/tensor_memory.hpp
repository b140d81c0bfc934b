// SPDX-License-Identifier: MIT
// One block's tensor memory: which columns are allocated, what they hold, and who owns them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "ownership.hpp"

namespace emulator {

// A rectangle of tensor memory. Its lanes are whole groups of 16.
struct Patch {
  unsigned lane = 0;
  unsigned lanes = 0;
  unsigned column = 0;
  unsigned columns = 0;

  // An address has the lane in its high half, and the column in its low one. Of the lane, only 7
  // bits count: kernels that are known to work add 128 in the second block of a pair.
  static Patch at(std::uint32_t address, unsigned lanes, unsigned columns) {
    return {(address >> 16) % 128, lanes, address & 0xFFFF, columns};
  }
};

// A warp's loads from tensor memory. Before another thread may overwrite what one has read, the
// warp waits for it, and then fences. Each stage has an agent, so a report can say which is
// missing.
struct TensorLoads {
  Claim started;
  Claim fenced;
  Time finished = 0;
};

class TensorMemory {
 public:
  static constexpr unsigned kLanes = 128;
  static constexpr unsigned kColumns = 512;
  static constexpr unsigned kGroupLanes = 16;

  // The first free run of so many columns, if there is one.
  [[nodiscard]] std::optional<unsigned> find_room(unsigned columns) const;
  void allocate(const Thread& thread, Place place, unsigned column, unsigned columns);
  void free(const Thread& thread, Place place, std::uint32_t address, unsigned columns);
  void give_up_allocating(Place place) { given_up_at_ = place; }
  void require_all_freed(const Block& block) const;

  // These fail unless the patch is allocated, and free of other work. `read` is for a whole warp.
  void write(const Thread& thread, Patch patch, Claim work, bool adds);
  void read(const Warp& warp, Patch patch);

  // Whether a column outside the patch holds sums that `thread` does not know to have been loaded.
  [[nodiscard]] bool has_sums_to_load(const Thread& thread, Patch patch) const;

  // A lane's words.
  [[nodiscard]] std::uint32_t* row(unsigned lane) { return &words_[std::size_t{lane} * kColumns]; }

 private:
  struct Allocation {
    unsigned columns;
    Place place;
  };
  struct Load {
    const Warp* warp;
    Claim work;
  };
  // One column of 16 lanes.
  struct Cell {
    Claim written;
    std::vector<Load> loads;  // since then: the latest of each warp
  };

  template <class Visit>
  void for_each_cell(Claim user, const char* verb, Patch patch, Visit visit);
  static void require_free(const Thread& thread, const Cell& cell, Claim user, const char* verb,
                           Patch where);

  std::map<unsigned, Allocation> allocations_;  // by their first column
  unsigned latest_columns_ = kColumns;
  Place given_up_at_ = nullptr;
  std::vector<std::uint32_t> words_;  // these two are empty until the first allocation
  std::vector<Cell> cells_;
};

// A wait does not by itself hold back a later tcgen05 instruction. So `thread` must have known of
// `earlier` by its last tcgen05.fence::after_thread_sync.
void require_fence_after_wait(const Thread& thread, Place place, const Claim& earlier);

}  // namespace emulator
