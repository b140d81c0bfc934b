// SPDX-License-Identifier: MIT
// How step 31 shares out K. It takes a look inside, on the emulator.
#include <catch2/generators/catch_generators.hpp>

#include "common/verify/cases.hpp"
#include "common/verify/workload.hpp"
#include "tests/matmul/support.hpp"
#include "tests/support/support.hpp"

namespace {

harness::Launcher stream_k() {
  const harness::Step& step = harness::find_step("31");
  const std::string obstacle = step.obstacle(cards::emulated().capability, harness::DType::kBf16);
  if (!obstacle.empty()) SKIP(step.name << " " << obstacle);
  return step.launcher(harness::Target::kEmulator, harness::DType::kBf16);
}

// What a call launches and allocates on 132 SMs. No block is run.
emulator::Result plan_of(const harness::Problem& problem) {
  harness::EmulatorBackend backend;
  backend.options.card.sms = 132;
  backend.options.only_blocks = {emulator::kNoBlock};
  backend.run(stream_k(), harness::Unfilled(backend, problem));
  REQUIRE(backend.last_run.status == 0);
  return std::move(backend.last_run);
}

}  // namespace

TEST_CASE("Stream-K is right where runs pass the ends of tiles", "[tiles]") {
  const auto [shape, fields, sms] = GENERATE(table<harness::Shape, const char*, int>({
      {{9, 184, 8200}, "layout=nt epilogue=bias+gelu beta=1", 4},
      {{9, 88, 8200}, "epilogue=bias+swiglu", 4},
      {{56, 61, 4099}, "layout=tn batch=3 output=fp32 beta=-1", 4},
      {{120, 248, 4104}, "layout=tt batch=3", 4},
  }));
  harness::EmulatorBackend emulator;
  emulator.options.card.sms = sms;
  harness::Problem problem = tests::layer(shape, fields);
  problem.scale = 0.15F;  // so that the sums fall where an activation curves
  CAPTURE(to_string(problem));
  CHECK(find_fault(emulator, stream_k(), {.problem = problem}) == "");
  const auto& launches = emulator.last_run.launches;
  REQUIRE(launches.back().kernel.starts_with("fix_up_kernel"));
  // The blocks are the whole tiles, which fill the SMs evenly, and the sharers.
  const auto blocks = launches[launches.size() - 2].grid[0];
  CHECK(blocks % sms == 0);
  CHECK(2 * sms % launches.back().grid[0] != 0);
}

TEST_CASE("Stream-K fills the SMs with one tile, and its scratch does not grow with K", "[tiles]") {
  const emulator::Result run = plan_of(tests::layer({64, 64, 1 << 18}, "layout=tn"));
  REQUIRE(run.launches.size() == 2);
  CHECK(run.launches[0].grid[0] % 132 == 0);
  CHECK(emulator::volume(run.launches[1].grid) >= 8);
  CHECK(plan_of(tests::layer({64, 64, 1 << 22}, "layout=tn")).scratch_bytes == run.scratch_bytes);
}

TEST_CASE("Stream-K takes at most 256 KiB for each SM, and none if its waves are full", "[tiles]") {
  for (const int m : {8, 64, 328, 1280, 2304, 4000}) {
    for (const int n : {64, 1000, 2048, 4104}) {
      CAPTURE(m, n);
      CHECK(plan_of(tests::layer({m, n, 1 << 15})).scratch_bytes <= size_t{132} * 256 * 1024);
    }
  }
  CHECK(plan_of(tests::layer({12 * 128, 11 * 256, 1 << 15})).scratch_bytes == 0);
}

TEST_CASE("Stream-K refuses more tiles than it can count, with C untouched", "[tiles]") {
  harness::EmulatorBackend emulator;
  harness::Workload workload(emulator, tests::layer({8, 8, 8}));
  const harness::Verdict verdict =
      workload.check([launcher = stream_k()](harness::Call call, void* stream) {
        // With the largest tile, that is 2^32 of them.
        call.problem.shape = {1 << 23, 1 << 24, 8};
        call.tensors[1].ld = call.tensors[2].ld = 1 << 24;
        return launcher(call, stream);
      });
  CHECK(emulator.last_run.status_name == "cudaErrorInvalidConfiguration");
  CHECK_FALSE(verdict.passed());
  CHECK(workload.output_is_untouched());
}
