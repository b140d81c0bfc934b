// SPDX-License-Identifier: MIT
#include "include/scaled/plan.cuh"
#include "tests/fp8/forced_plans.hpp"

namespace {

gemm_steps::ScaledPlan forced_plan;

}  // namespace

#define choose_scaled_plan(...) forced_plan  // NOLINT(readability-identifier-naming)
#include "27_fp8.cu"                         // NOLINT(bugprone-suspicious-include)

namespace tests::forced {

std::vector<Plan> fp8_plans() {
  std::vector<Plan> all;
  int index = 0;
  for (const gemm_steps::ScaledTile tile : gemm_steps::kScaledTiles) {
    all.push_back({index, tile.block_m, tile.block_n, 1, 1});
    all.push_back({index, 2 * tile.block_m, tile.block_n, 2, 1});
    if (can_split(tile)) all.push_back({index, tile.block_m, tile.block_n, 1, 3});
    ++index;
  }
  return all;
}

auto fp8_with(Plan plan) -> void (*)() {
  forced_plan = {plan.tile, {plan.stacked, plan.splits}};
  return reinterpret_cast<void (*)()>(gemm_steps::fp8::fp8);
}

}  // namespace tests::forced
