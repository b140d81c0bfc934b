// SPDX-License-Identifier: MIT
/// @file
/// The suite `wide`: seeded random shapes, in every layout, that nobody has tuned to.
#pragma once

#include <cstdint>

#include "common/registry/operation.hpp"

namespace harness::matmul {

/// The seed whose figures the book shows. No kernel is ever tuned on it.
constexpr uint32_t kPublishedSeed = 32;

/// The same 60 shapes for the same seed, each with its `layout`, its `batch` and its kind.
Suite wide(uint32_t seed = kPublishedSeed);

}  // namespace harness::matmul
