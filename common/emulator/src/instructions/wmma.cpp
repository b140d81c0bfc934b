// SPDX-License-Identifier: MIT
// WMMA. Its loads and stores are checked and counted as the requests that ptxas makes of them.
#include <algorithm>
#include <cstring>

#include "../access.hpp"
#include "../faults.hpp"
#include "fragments.hpp"
#include "warp.hpp"

namespace emulator {
namespace {

// A fragment's matrix as it lies in memory: in lines, which are its rows or its columns.
class Tile {
 public:
  Tile(const Fragment& fragment, bool row_major, bool lanes_run_along_lines)
      : fragment_(fragment),
        row_major_(row_major),
        along_(lanes_run_along_lines),
        element_bytes_(fragment.type.bytes()),
        lines_(row_major ? fragment.rows : fragment.cols),
        line_bytes_((row_major ? fragment.cols : fragment.rows) * element_bytes_) {}

  // A lane's element, by its number.
  std::byte* element(unsigned index, unsigned lane) {
    const unsigned place = fragment_.places[(index * kWarpSize) + lane];
    const unsigned across = (place % fragment_.cols * fragment_.rows) + (place / fragment_.cols);
    return &bytes_[std::size_t{row_major_ ? place : across} * element_bytes_];
  }

  // Moves it to or from memory, whose lines are `stride` elements apart.
  void move(Warp& warp, StateSpace space, Access access, Bits corner, Bits stride) {
    const unsigned pieces = lines_ * line_bytes_ / access.bytes;
    for (unsigned first = 0; first < pieces; first += kWarpSize) {
      Request request(access, static_cast<Lanes>(low_bits(std::min(pieces - first, kWarpSize))));
      std::array<std::byte*, kWarpSize> own{};
      Payload payload;  // NOLINT(*-member-init)
      request.addresses = {};
      for (const unsigned lane : Each{request.lanes}) {
        const auto [line, byte] = piece(first + lane, access.bytes);
        request.addresses[lane] = corner + (line * stride * element_bytes_) + byte;
        own[lane] = &bytes_[(line * line_bytes_) + byte];
        if (access.store) std::memcpy(payload[lane].data(), own[lane], access.bytes);
      }
      if (access.store) request.payload = &payload;
      perform(warp, space, request);
      for (const unsigned lane : Each{access.store ? 0 : request.lanes}) {
        std::memcpy(own[lane], pointer_to(request.addresses[lane]), access.bytes);
      }
    }
  }

 private:
  // The line and the byte of each lane's piece, for one request after another.
  [[nodiscard]] std::pair<unsigned, unsigned> piece(unsigned number, unsigned bytes) const {
    if (bytes == 16) return {number % lines_, number / lines_ * 16};
    if (along_) {
      const unsigned side = std::min(4U, line_bytes_ / bytes);
      return {number / side % lines_, ((number / side / lines_ * side) + (number % side)) * bytes};
    }
    const unsigned request = number / kWarpSize;
    const unsigned per_strip = lines_ / 4;
    return {(request % per_strip / 2 * 8) + (number % 4 * 2) + (request % 2),
            ((request / per_strip * 8) + (number % kWarpSize / 4)) * bytes};
  }

  const Fragment& fragment_;
  bool row_major_;
  bool along_;
  unsigned element_bytes_, lines_, line_bytes_;
  std::array<std::byte, 2048> bytes_;  // NOLINT(*-member-init)
};

// A load is "registers, address, stride", and a store "address, registers, stride". FP16 operands
// have 8 registers whatever their shape, and repeat themselves to fill them.
Run decode_fragment_move(Decoder& d) {
  const bool store = d.name == "wmma.store";
  const int operand = d.require_one_of({"a", "b", "c", "d"});
  const bool row_major = d.require_one_of({"row", "col"}) == 0;
  const Shape shape = d.take_shape();
  const StateSpace space = d.take_space();
  const Type type = d.take_type();
  const Fragment fragment = (operand == 0   ? fragment_of_a
                             : operand == 1 ? fragment_of_b
                                            : fragment_of_sums)(shape, type);
  const std::size_t count = d.length(store ? 1 : 0);
  d.require(count >= fragment.registers() && fragment.registers() <= 8,
            "it has the wrong number of registers");
  d.expect(count + 2);
  const bool wide_sums = operand >= 2 && type.bits == 32;
  const bool along = !wide_sums || row_major != (shape.m == 8 && shape.n == 32);
  const bool by_ldmatrix = operand < 2 && type == kF16 && space == StateSpace::kShared;
  const std::uint32_t width = by_ldmatrix ? 16 : wide_sums && along ? 8 : 4;
  return whole_warp(d, "a WMMA load or store", [=](Warp& warp, const Op& op, Lanes) {
    const Operand* registers = &op.operands[store ? 1 : 0];
    Bits corner = warp.address(op.operands[store ? 0 : count], 0);
    const Bits stride = warp.word(op.operands.back(), 0);
    const StateSpace where = space == StateSpace::kGeneric ? space_of(corner) : space;
    if (space == StateSpace::kGeneric) corner -= window_of(where);
    if (where == StateSpace::kLocal)
      fail(FaultKind::kOutOfBounds, op.place, name_of(*warp.threads),
           " gives WMMA a local array, which it cannot reach");
    // A tile of narrow lines may start wherever a line does.
    const std::uint32_t start =
        std::min(32U, (row_major ? fragment.cols : fragment.rows) * type.bytes());
    require_alignment(*warp.threads, where, {corner, start, store, op.place}, start);
    if (const std::uint32_t unit = std::min(start, 16U); stride * type.bytes() % unit != 0) {
      fail(FaultKind::kMisaligned, op.place, name_of(*warp.threads), " gives WMMA a stride of ",
           stride, " elements, which is not a multiple of ", unit, " bytes");
    }

    Tile tile(fragment, row_major, along);
    const auto exchange = [&] {
      for (unsigned i = 0; i < fragment.registers() * fragment.per_register(); ++i) {
        auto* row = reinterpret_cast<std::byte*>(
            warp.rows[registers[i / fragment.per_register()].low].data());
        for (unsigned lane = 0; lane < kWarpSize; ++lane) {
          std::byte* held = row + (4 * lane) + (i * type.bytes() % 4);
          std::copy_n(store ? held : tile.element(i, lane), type.bytes(),
                      store ? tile.element(i, lane) : held);
        }
      }
    };
    if (store) exchange();
    tile.move(warp, where,
              {0, width, store, op.place, by_ldmatrix ? Instruction::kMatrix : Instruction::kPlain},
              corner, stride);
    if (store) return;
    exchange();
    for (std::size_t r = fragment.registers(); r < count; ++r) {
      warp.rows[registers[r].low] = warp.rows[registers[r % fragment.registers()].low];
    }
  });
}

// With FP16 operands, only the types of the sums are given.
Run decode_wmma(Decoder& d) {
  d.ignore({"row", "row", "col", "col"});
  const Shape shape = d.take_shape();
  const Type result = d.take_type();
  const Type second = d.take_type();
  if (!d.has_type()) return multiply_fragments(d, shape, result, kF16, kF16, second);
  if (second.is_float()) d.needs(80);
  const Type third = d.take_type();
  return multiply_fragments(d, shape, result, second, third, d.take_type());
}

}  // namespace

InstructionSet wmma_instructions() {
  return {{"wmma.load", decode_fragment_move},
          {"wmma.store", decode_fragment_move},
          {"wmma.mma", decode_wmma}};
}

}  // namespace emulator
