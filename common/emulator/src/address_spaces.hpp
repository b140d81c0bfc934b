// SPDX-License-Identifier: MIT
// What an address means. Global and constant memory and a kernel's parameters have the host's own
// addresses. Shared and local addresses are small offsets, and a generic pointer to one lies in a
// window that no host address can reach.
#pragma once

#include <cstdint>

namespace emulator {

enum class StateSpace : std::uint8_t { kGeneric, kGlobal, kShared, kLocal, kConstant };

// As on the card, a shared address has its block's rank in the cluster from bit 24 up. Kernels for
// Blackwell rely on that: they clear the bit to reach the first block of their pair.
constexpr std::uint32_t kBlockWindow = 1 << 24;

// Their low halves are not zero, so that a pointer which was cut to 32 bits can be recognized.
constexpr std::uint64_t kSharedWindow = 0x0100'0000'C000'0000;
constexpr std::uint64_t kLocalWindow = 0x0200'0000'A000'0000;
constexpr std::uint32_t kNotShared = 0x8000'0000;  // what converting any other pointer gives

constexpr StateSpace space_of(std::uint64_t generic) {
  if (generic >> 48 == kSharedWindow >> 48) return StateSpace::kShared;
  return generic >> 48 == kLocalWindow >> 48 ? StateSpace::kLocal : StateSpace::kGlobal;
}

constexpr std::uint64_t window_of(StateSpace space) {
  if (space == StateSpace::kShared) return kSharedWindow;
  return space == StateSpace::kLocal ? kLocalWindow : 0;
}

constexpr std::uint64_t to_shared(std::uint64_t generic) {
  if (space_of(generic) == StateSpace::kShared) return generic - kSharedWindow;
  return (space_of(generic) == StateSpace::kLocal ? kLocalWindow : kNotShared) +
         (generic % (kBlockWindow / 2));
}

// What was given as a shared address, if it is none.
constexpr const char* mistaken_for_shared(std::uint64_t address) {
  switch (static_cast<std::uint32_t>(address) >> 28) {
    case static_cast<std::uint32_t>(kSharedWindow) >> 28:
      return "a generic pointer, where the instruction takes an address in shared memory: convert "
             "it with __cvta_generic_to_shared";
    case static_cast<std::uint32_t>(kLocalWindow) >> 28:
      return "a local array, where the instruction takes an address in shared memory";
    case kNotShared >> 28:
      return "an address that is not in shared memory";
    default:
      return nullptr;
  }
}

}  // namespace emulator
