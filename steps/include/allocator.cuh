// SPDX-License-Identifier: MIT
/// @file
/// How a caller that manages device memory itself, as PyTorch does, supplies a call's scratch.
#pragma once

#include <cstddef>

namespace gemm_steps {

/// A source of scratch memory. A call asks only for what it needs, and may ask more than once.
struct Allocator {
  /// Returns `bytes` of device memory at a multiple of 128, or null if there is no room. The call
  /// never gives it back. Once the call has returned, later work on the same stream may reuse it.
  virtual void* allocate(size_t bytes) = 0;
  virtual ~Allocator() = default;
};

}  // namespace gemm_steps
