// SPDX-License-Identifier: MIT
/// @file
/// Step 27 with a plan that the test chooses.
#pragma once

#include <vector>

namespace tests::forced {

/// A tile and a team.
struct Plan {
  int tile;     ///< its place in the step's list
  int rows;     ///< of a cluster's tile
  int cols;     ///< of a cluster's tile
  int stacked;  ///< blocks that share B
  int splits;   ///< blocks that share K
};

/// Each tile with each kind of team.
std::vector<Plan> fp8_plans();

/// The step's function, which takes this plan until the next call.
auto fp8_with(Plan plan) -> void (*)();

}  // namespace tests::forced
