// SPDX-License-Identifier: MIT
// The swizzle that TMA writes and the tensor cores read.
#pragma once

#include <cstdint>

namespace emulator {

// Where the 16-byte chunk at `address` really lies, in rows of `span` bytes: 32, 64 or 128, or 16
// for no swizzle. The pattern comes from the address itself, not from the start of the tile.
constexpr std::uintptr_t swizzled(std::uintptr_t address, unsigned span) {
  return address ^ (address / 128 * 16 & (span - 16));
}

}  // namespace emulator
