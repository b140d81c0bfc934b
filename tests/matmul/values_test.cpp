// SPDX-License-Identifier: MIT
// What alpha and beta promise, on values that are chosen to show it.
#include <algorithm>
#include <catch2/generators/catch_generators.hpp>
#include <cstdint>

#include "common/verify/workload.hpp"
#include "tests/matmul/forced_plans.hpp"
#include "tests/matmul/support.hpp"
#include "tests/support/support.hpp"

namespace {

// Bits of BF16.
constexpr uint16_t kOne = 0x3f80;
constexpr uint16_t kMinusOne = 0xbf80;
constexpr uint16_t kOne512th = 0x3b00;

// Each sum is 1 + 1/512, which BF16 rounds to 1. C holds -1, so one rounding leaves 1/512, and two
// leave 0.
void check_one_rounding(const harness::Launcher& launcher, harness::Shape shape) {
  harness::EmulatorBackend emulator;
  const harness::Operands operands(emulator, tests::layer(shape, "layout=nt beta=1"));
  const auto elements = [&](int tensor) {
    return static_cast<uint16_t*>(operands.tensors[tensor].data());
  };
  std::fill_n(elements(0), shape.m * shape.k, kOne);
  std::fill_n(elements(1), shape.n * shape.k, 0);
  for (int64_t col = 0; col < shape.n; ++col) {
    elements(1)[col * shape.k] = kOne;
    elements(1)[col * shape.k + shape.k - 1] = kOne512th;
  }
  std::fill_n(elements(2), shape.m * shape.n, kMinusOne);
  REQUIRE(emulator.run(launcher, operands).problem.empty());
  CHECK(std::count(elements(2), elements(2) + static_cast<int64_t>(shape.m) * shape.n, kOne512th) ==
        shape.m * shape.n);
}

}  // namespace

TEST_CASE("With beta = 1, a step rounds its result once", "[values]") {
  int steps = 0;
  for (const harness::Step* step : harness::all_steps()) {
    if (step->op != "matmul" || step->name == "your_kernel") continue;
    if (!step->obstacle(cards::emulated().capability, harness::DType::kBf16).empty()) continue;
    INFO(step->name);
    check_one_rounding(step->launcher(harness::Target::kEmulator, harness::DType::kBf16),
                       {128, 192, 64});
    ++steps;
  }
  if (steps == 0) SKIP("no step runs on the emulator's ARCH");
}

TEST_CASE("So does each of the library's plans on Hopper", "[values]") {
  if (cards::emulated().capability != 90) SKIP("the emulator's ARCH has no wgmma");
  for (const tests::forced::Plan plan : tests::forced::plans()) {
    if (plan.multicast > 1) continue;
    CAPTURE(plan.tile, plan.splits, plan.slices);
    check_one_rounding(harness::find_operation("matmul").bind(tests::forced::matmul_with(plan)),
                       {plan.rows, plan.cols, 72});
  }
}

TEST_CASE("With alpha = 0, the library reads neither operand", "[values]") {
  const harness::Step& library = harness::find_step("tuned");
  const harness::Shape shape =
      GENERATE(values<harness::Shape>({{1, 72, 40}, {136, 200, 67}, {4, 4, 4}}));
  harness::Problem problem = tests::layer(shape, "alpha=0 beta=2 epilogue=bias+relu batch=2");
  problem.dtype = GENERATE(harness::DType::kFp32, harness::DType::kFp16);
  harness::EmulatorBackend emulator;
  harness::Workload workload(emulator, problem);
  const auto without_operands = [&](harness::Call call, void* stream) {
    call.tensors[0].buffer = call.tensors[1].buffer = nullptr;
    return library.launcher(harness::Target::kEmulator, problem.dtype)(call, stream);
  };
  const harness::Verdict verdict = workload.check(without_operands);
  INFO(describe(verdict));
  CHECK(verdict.passed());
}
