// SPDX-License-Identifier: MIT
// The library's grouped kernels with each plan. Only large products take some of them by choice.
#include "library/grouped/plans.cuh"

#include <bit>
#include <catch2/generators/catch_generators.hpp>

#include "common/verify/workload.hpp"
#include "tests/grouped/support.hpp"

namespace {

namespace tuned = gemm_steps::tuned;
using Args = gemm_steps::Grouped<__nv_bfloat16>;

Args args_of(const harness::Call& call) {
  return std::bit_cast<Args>(harness::grouped::args_of(call));
}

void check(tuned::GroupedPlan plan, const harness::Problem& problem) {
  harness::EmulatorBackend emulator;
  emulator.options.card.sms = 4;
  const harness::Verdict verdict =
      harness::Workload(emulator, problem).check([&](const harness::Call& call, void* stream) {
        return tuned::run_plan(plan, args_of(call), {}, static_cast<cudaStream_t>(stream));
      });
  CAPTURE(plan.tile, plan.multicast, plan.draws_tiles, to_string(problem));
  INFO(describe(verdict));
  CHECK(verdict.passed());
}

}  // namespace

TEST_CASE("Each plan is right on tiles of every width", "[plans]") {
  if (cards::emulated().capability != 90) SKIP("the kernels are for Hopper");
  const std::string layout = GENERATE("nn", "nt");
  const int tile = GENERATE(0, 1);
  for (int rows = 27; rows <= tuned::kMostTokens[tile]; rows += 32) {
    const int turn = rows / 32;
    check({tile, 1 + turn % 2, turn % 4 >= 2},
          tests::grouped_in(layout, {2 * rows, 136, 72}, "groups=2 sizes=equal"));
  }
}

// More tiles for each cluster than a queue has slots, and more groups than a warp has lanes.
TEST_CASE("Each plan is right on many tiles, with any ends", "[plans]") {
  if (cards::emulated().capability != 90) SKIP("the kernels are for Hopper");
  const std::string layout = GENERATE("nt", "tn");
  const int multicast = GENERATE(1, 2);
  const bool draws = GENERATE(false, true);
  const char* const fields = GENERATE("groups=45 sizes=wild", "groups=70 sizes=short");
  check({multicast - 1, multicast, draws}, tests::grouped_in(layout, {1500, 24, 16}, fields));
}

TEST_CASE("A group of more than one band of tiles is covered", "[plans]") {
  if (cards::emulated().capability != 90) SKIP("the kernels are for Hopper");
  check({0, 2, true}, tests::grouped_in("nt", {1300, 264, 8}, "groups=2 sizes=one"));
}

TEST_CASE("A long product takes a counter only if the GPU has memory pools", "[plans]") {
  if (cards::emulated().capability != 90) SKIP("the kernels are for Hopper");
  const bool has_pools = GENERATE(true, false);
  harness::EmulatorBackend emulator;
  emulator.options.memory_pools = has_pools;
  emulator.options.only_blocks = {emulator::kNoBlock};
  const harness::Problem problem = tests::grouped_in(GENERATE("nt", "tn"), {8192, 4096, 4096});
  emulator.run(harness::find_step("tuned").launcher(emulator.target(), problem.dtype),
               harness::Unfilled(emulator, problem));
  CHECK(emulator.last_run.status == 0);
  CHECK(emulator.last_run.scratch_bytes == (has_pools ? sizeof(int) : 0));
}
