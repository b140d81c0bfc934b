// SPDX-License-Identifier: MIT
/// @file
/// The loops over a tensor in host memory. They are in a file of their own so that it alone is
/// optimized. Each takes a copy, which the compiler knows that no store to the buffer can change.
#pragma once

#include "common/verify/compare.hpp"

namespace harness {

/// Writes all of a tensor's initial bits.
void fill_on_host(Tensor tensor);

/// Checks all of a tensor's slots.
Tally compare_on_host(Comparison comparison);

}  // namespace harness
