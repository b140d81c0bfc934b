// SPDX-License-Identifier: MIT
#include "descriptors.hpp"

#include <cstring>

#include "../counters.hpp"
#include "fragments.hpp"
#include "swizzle.hpp"

namespace emulator {
namespace {

unsigned bytes_at(std::uint64_t bits, int first) { return (bits >> first & 0x3FFF) * 16; }

}  // namespace

Descriptor::Descriptor(std::uint64_t bits)
    : start_(bytes_at(bits, 0)),
      leading_(bytes_at(bits, 16)),
      stride_(bytes_at(bits, 32)),
      span_(bits >> 62 == 0 ? 16 : 256U >> (bits >> 62)) {}

std::uint32_t Descriptor::chunk(unsigned row, unsigned byte, bool rows_run_along_k) const {
  const bool swapped = span_ == 16 && !rows_run_along_k;
  const unsigned down = swapped ? leading_ : stride_;
  const unsigned along = swapped ? stride_ : leading_;
  return static_cast<std::uint32_t>(swizzled(
      start_ + (row / 8 * down) + (row % 8 * span_) + (byte / span_ * along) + (byte % span_),
      span_));
}

void OperandReader::read(const SharedOperand& operand, float* matrix, unsigned i_step,
                         unsigned k_step) const {
  const auto& [descriptor, type, k_major, extent, depth] = operand;
  block.shared.keep_reads();
  Access access{0, 16, false, work.place, Instruction::kBulk, false, false, true};
  const float* values = factor_values(type);
  const unsigned bytes = type.bytes();
  const unsigned step = k_major ? k_step : i_step;
  for (unsigned row = 0; row < (k_major ? extent : depth); ++row) {
    float* next = matrix + (std::size_t{row} * (k_major ? i_step : k_step));
    for (unsigned byte = 0; byte < (k_major ? depth : extent) * bytes; byte += 16) {
      access.address = descriptor.chunk(row, byte, k_major);
      for (const Thread* starter : starters) block.shared.check(*starter, access, work.stamp);
      std::array<std::uint32_t, 4> words{};
      std::memcpy(words.data(), block.shared.at(access.address), 16);
      for (const std::uint32_t word : words) {
        for (unsigned shift = 0; shift < 32; shift += type.bits, next += step)
          *next = factor(type, values, word >> shift);
      }
    }
  }
  count_bulk(Space::kShared, access, std::uint64_t{extent} * depth * bytes);
}

}  // namespace emulator
