// SPDX-License-Identifier: MIT
// A kernel, decoded and ready to run.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "numbers.hpp"
#include "source_lines.hpp"

namespace emulator {

constexpr unsigned kWarpSize = 32;

using Lanes = std::uint32_t;  // a bit for each
constexpr Lanes kAllLanes = 0xFFFFFFFF;

inline unsigned first_of(Lanes lanes) { return static_cast<unsigned>(std::countr_zero(lanes)); }
inline bool has(Lanes lanes, unsigned lane) { return (lanes >> lane & 1) != 0; }

// For `for (unsigned lane : Each{lanes})`.
struct Each {
  Lanes rest;

  [[nodiscard]] Each begin() const { return *this; }
  [[nodiscard]] static Each end() { return {0}; }
  unsigned operator*() const { return first_of(rest); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const Each&) const = default;
};

// 32 bits for each lane. A warp has a row for each register, or two for a wide one. Constants and
// special registers are rows too, so an instruction reads all its operands in the same way. The
// bits above a narrow value may hold anything.
struct alignas(64) Row : std::array<std::uint32_t, kWarpSize> {};
constexpr std::uint32_t kZeroRow = 0;
constexpr std::uint32_t kSinkRow = 1;

struct Operand {
  std::uint32_t low = kZeroRow;
  std::uint32_t high = kZeroRow;  // stays so for a narrow register
  Bits offset = 0;                // of an address
  bool negated = false;           // of a predicate
};

struct Block;
struct Warp;
struct Thread;
struct Op;

// Does an instruction for some lanes of a warp, all at once.
using Run = std::function<void(Warp& warp, const Op& op, Lanes lanes)>;

// How a value that nothing has set passes through an instruction.
enum class Flow : std::uint8_t {
  kNone,               // the result counts as set
  kMove,               // it is unset if all its sources are
  kArithmetic,         // it is computed from any of them
  kSelect,             // "d, a, b, which"
  kShuffle,            // it is unset if its source is in every lane
  kAccumulate,         // it is computed from the sums that end the operands
  kAccumulateInPlace,  // or from itself, if the predicate after A and B says so
  kLoad,
  kStore,
};

inline constinit std::uint8_t no_instruction = 1;

// One instruction.
struct Op {
  Run run;
  std::string opcode;
  std::vector<Operand> operands;  // in the order of the text, with lists flattened
  Operand guard;
  bool guarded = false;
  bool counted = true;      // false for a jump that the layout added
  bool goes_on = true;      // false if the lanes that run it never reach the next one
  bool only_moves = false;  // it copies one register, and ptxas can do without it
  Flow flow = Flow::kNone;
  unsigned results = 0;                 // how many of the operands it writes, which come first
  unsigned predicate_at = 0;            // for Flow::kAccumulateInPlace
  std::uint8_t* ran = &no_instruction;  // its flag in Module::ran
  std::vector<std::uint32_t> targets;   // of a branch
  Place place = nullptr;
  std::uint32_t offset = 0;  // of its text in the module

  // For an instruction that lanes do together, `run` gathers them and then calls this.
  Run together;
  const char* name = nullptr;
  bool has_mask = false;  // its last operand says which lanes
};

struct Slot {
  std::size_t offset;
  std::size_t bytes;
};

// A device function that was not inlined. Its parameters and local arrays lie in a frame on each
// thread's stack.
struct Routine {
  std::uint32_t entry = 0;
  Operand frame;  // holds the frame's address
  std::size_t frame_bytes = 0;
  std::vector<Slot> slots;  // the result, if any, and then the parameters
  std::size_t results = 0;
  std::vector<std::uint32_t> rows;  // which a recursive call has to save
  Bits address = 0;                 // what a pointer to it holds
};

constexpr Bits kStackStart = 1 << 16;  // the local address of a kernel's own frame
constexpr std::size_t kFrameAlignment = 128;
constexpr std::size_t kMaxStackBytes = 512 << 10;

struct SharedVariable {
  std::string name;
  std::uint32_t offset;
  std::uint32_t bytes;
};

// What fresh memory holds in each 16 bits. It is NaN in every float type of 16 bits or more.
constexpr std::uint16_t kUnsetBits = 0x7FF3;
constexpr std::uint32_t kUnsetWord = kUnsetBits * 0x10001U;

inline void fill_unset(std::byte* first, std::size_t bytes) {
  for (std::size_t i = 0; i < bytes; ++i)
    first[i] = static_cast<std::byte>(kUnsetBits >> (i % 2 * 8));
}

struct Constant {
  std::uint32_t row;
  std::uint32_t value;
};

struct SpecialRegister {
  std::uint32_t row;
  std::function<std::uint32_t(const Thread&)> value;
};

struct Kernel {
  std::string name;
  std::vector<Op> code;  // it starts at 0
  std::deque<Origin> origins;
  std::deque<Routine> routines;  // the kernel itself first
  std::uint32_t rows = kSinkRow + 1;
  std::vector<Constant> constants;
  std::vector<Constant> shared_addresses;  // as in the first block of a cluster
  std::vector<SpecialRegister> specials;

  std::vector<Slot> parameters;
  std::shared_ptr<std::byte> arguments;
  std::size_t argument_bytes = 0;
  std::vector<SharedVariable> shared;  // the dynamic one first
  std::size_t static_shared_bytes = 0;

  bool is_solitary = true;        // its threads only compute, and make plain accesses
  bool blocks_cooperate = false;  // it has strong accesses that may go to global memory
  int least_capability = 0;
  bool needs_that_generation = false;  // and no later one
  std::string most_demanding;          // the instruction that needs that, and its line
};

constexpr std::size_t round_up(std::size_t value, std::size_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

inline std::uintptr_t address_of(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}
inline std::byte* pointer_to(std::uintptr_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace emulator
