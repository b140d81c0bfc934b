// SPDX-License-Identifier: MIT
// One block's shared memory, with a record of who last wrote each piece and who has read it since.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "access.hpp"
#include "ownership.hpp"

namespace emulator {

class SharedMemory {
 public:
  static constexpr std::uint32_t kBytes = 512 << 10;  // with the gaps between variables

  // Empties it for a new block.
  void reset(const std::vector<SharedVariable>& variables);
  [[nodiscard]] std::byte* at(std::uintptr_t offset) const { return bytes_.get() + offset; }

  // Whether an access stays within this memory, though perhaps not within a variable.
  [[nodiscard]] static bool holds(const Access& access) {
    return access.address <= kBytes - access.bytes;
  }

  // Fails if an aligned access of up to 16 bytes is out of bounds or races, and records it.
  void check(const Thread& thread, const Access& access, Stamp stamp);

  // The same for a plain read by a whole warp, but much quicker. It takes only words that were
  // written before the last barrier of the block, and otherwise does nothing and returns false.
  bool check_settled(const Warp& warp, const Access& access, const LaneAddresses& addresses);

  // Who last wrote a byte that has been checked.
  Claim last_write(std::uint32_t offset);

  // A barrier of the whole block puts every read so far in everyone's past, so they can be
  // dropped. That stops being true once other blocks, TMA or the tensor cores use this memory.
  void forget_reads(const Knowledge& known_to_all);
  void keep_reads() { keep_reads_ = true; }
  // An endless loop of reads must not fill the machine's memory. This can hide a race, and cannot
  // make one up.
  void limit_reads();

  // A read of something unwritten is reported last, when it is certain that it is not the first
  // half of a race.
  void report_unwritten_read() const;

  [[nodiscard]] const SharedVariable& nearest_variable(std::uintptr_t address) const;
  [[nodiscard]] std::string describe(std::uintptr_t address) const;

 private:
  struct Read {
    Stamp stamp;
    Place place;
    std::uint32_t next;  // index into reads_; 0 ends the list
    bool store;
    bool strong;
  };
  struct Cell {
    Stamp written;
    Place writer;
    std::uint32_t first_read;
    std::uint32_t generation;  // the list counts only if this is generation_
    bool has_value;
    bool has_plain_reads;  // in the list
    bool has_strong_writes;
  };
  // Sixteen bytes. They have one cell until a narrower access splits them into 4 or into 16.
  struct Chunk {
    std::uint8_t valid_bytes;
    std::uint8_t log2_cell_bytes;
  };

  // Such reads are only noted, and enter the cells if one of their words is written too soon.
  struct SettledRead {
    const Warp* warp;
    Time time;
    std::uint32_t bytes;
    Place place;
    std::array<std::uint32_t, kWarpSize> offsets;
  };

  bool settle(std::uint32_t word);
  void enter_settled_reads();
  Cell* cells_at(std::uint32_t offset, unsigned log2_cell_bytes);
  void split(std::uint32_t offset);
  void check_cell(Cell& cell, const Thread& thread, const Access& access, Stamp stamp);
  void check_against_reads(Cell& cell, const Thread& thread, Access access, Stamp stamp);
  std::uint32_t new_read();
  void grow_reads();
  void drop_reads();
  [[noreturn]] void fail_out_of_bounds(Access access, Agent agent) const;
  [[noreturn]] void fail_unordered(Access access, Stamp stamp, const char* earlier_verb,
                                   Claim earlier) const;

  std::shared_ptr<std::byte> bytes_;
  std::vector<SharedVariable> variables_;
  std::array<Chunk, kBytes / 16> chunks_{};
  std::shared_ptr<std::byte> cells_;
  std::vector<Read> reads_;
  std::uint32_t reads_used_ = 0;
  std::uint32_t reads_room_ = 0;
  std::uint32_t free_reads_ = 0;
  std::uint32_t generation_ = 0;
  Knowledge known_to_all_;
  std::vector<SettledRead> settled_reads_;
  std::vector<std::uint32_t> settled_in_;  // a word is settled if this is epoch_
  std::uint32_t epoch_ = 0;
  bool keep_reads_ = false;
  Access unwritten_read_;
  Agent unwritten_reader_ = 0;
};

}  // namespace emulator
