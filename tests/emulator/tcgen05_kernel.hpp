// SPDX-License-Identifier: MIT
// One small product in tensor memory, into which any one of several bugs can be put.
#pragma once

#include <cstdint>

namespace tcgen05_kernel {

// A is kRows x 16 and B is 16 x kCols. Element (i, j) of their product is 16 * (i - 64) * (j + 1).
constexpr int kRows = 128;
constexpr int kCols = 16;

enum class Bug : std::uint8_t {
  kNone,
  kReadBeforeCommit,
  kOperandReused,
  kOthersLanes,
  kDescriptorForWgmma,
  kTooFewRows,
  kAddsToNothing,
  kPastTheAllocation,
  kOddAllocation,
  kFreedTooSoon,
  kNoDealloc,
  kStore,
  kNoFenceAfter,
  kNoFenceBefore,
};

void launch(Bug bug, float* product);

}  // namespace tcgen05_kernel
