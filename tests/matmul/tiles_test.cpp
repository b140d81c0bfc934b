// SPDX-License-Identifier: MIT
// The library takes most of its plans only for problems that are too slow to emulate. Here each
// plan is forced on a small one.
#include <fmt/format.h>

#include <algorithm>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <climits>
#include <random>

#include "common/verify/cases.hpp"
#include "tests/matmul/forced_plans.hpp"
#include "tests/matmul/support.hpp"
#include "tests/support/support.hpp"

TEST_CASE("The library is right with each tile and each kind of team", "[tiles]") {
  if (cards::emulated().capability != 90) SKIP("the emulator's ARCH has no wgmma");
  const tests::forced::Plan plan = GENERATE(from_range(tests::forced::plans()));
  CAPTURE(plan.tile, plan.rows, plan.cols, plan.multicast, plan.splits, plan.slices);
  const harness::Launcher launcher =
      harness::find_operation("matmul").bind(tests::forced::matmul_with(plan));
  harness::EmulatorBackend emulator;
  emulator.options.card.sms = plan.multicast * plan.splits;  // one cluster takes every tile

  // Each has edges on all sides. The first has three tiles, which take more than a lap of the ring.
  const int rows = plan.rows - 8;
  const int cols = plan.cols - 8;
  std::vector<harness::Problem> problems{
      tests::layer({rows, cols, 200}, "layout=nt batch=3 epilogue=bias+gelu beta=1"),
      tests::layer({rows, cols, 72}, "layout=nt"),
      tests::layer({9, cols, 136}, "layout=nn epilogue=bias output=fp32")};
  if (plan.transposes_a) {
    problems.push_back(tests::layer({rows, cols + 16, 72}, "layout=tn alpha=2 beta=-1"));
    problems.push_back(tests::layer({24, cols - 3, 72}, "layout=tt"));
  } else {  // a whole tile of tokens, alone and before a short one
    problems.push_back(tests::layer({plan.rows, cols + 16, 72}, "layout=nn alpha=2 beta=-1"));
    problems.push_back(tests::layer({plan.rows + 3, cols - 3, 72}, "layout=nt"));
  }
  if (plan.gates) {
    problems.push_back(tests::layer({rows, cols / 2 + 12, 72}, "epilogue=bias+swiglu"));
    problems.push_back(tests::layer({9, cols, 72}, "layout=nt epilogue=swiglu"));
  }
  if (plan.slices > 1) problems.resize(2);  // the second pass is the same for every tile
  for (const harness::Problem& problem : problems) {
    CHECK(find_fault(emulator, launcher, {.problem = problem}) == "");
    const emulator::Launch& launch = emulator.last_run.launches.end()[plan.slices > 1 ? -2 : -1];
    CAPTURE(launch.symbol);
    CHECK(launch.symbol.find(fmt::format("Li{}E", plan.tile)) != std::string::npos);
    CHECK(static_cast<int>(launch.cluster[0]) == plan.multicast * plan.splits);
  }
}

TEST_CASE("The library is right with each tile of the kernels that need no TMA", "[routes]") {
  const tests::forced::Route route = GENERATE(from_range(tests::forced::routes()));
  CAPTURE(route.kernel, route.tile, route.fp32, route.slices);
  const int capability = cards::emulated().capability;
  if (route.kernel == "pieces" && capability != 90) SKIP("the emulator's ARCH has no wgmma");
  if (!route.fp32 && capability < 80) SKIP("the emulator's ARCH has no BF16");
  const harness::Launcher launcher =
      harness::find_operation("matmul").bind(tests::forced::matmul_with(route));
  harness::EmulatorBackend emulator;
  const bool turing = route.kernel == "fma" && route.slices > 1;  // which has no cp.async
  if (turing && capability == 90) emulator.options.card = cards::with_capability(75);
  emulator.options.card.sms = 1;  // one block takes every tile, if it is persistent

  // Each layout, with rows of whole vectors, of pairs, and of neither. A K of 40 leaves one of
  // three slices empty, and one of 232 takes more than a lap of any ring.
  const int rows = route.rows;
  const int cols = route.cols;
  const int odd = rows > 1 ? rows - 3 : 1;
  std::vector<harness::Problem> problems{
      tests::layer({rows, cols, 232}, "layout=nt"),
      tests::layer({rows, cols, 40}, "layout=tn alpha=2 beta=-1"),
      tests::layer({odd, cols - 1, 37}, "layout=nn batch=3 epilogue=bias+gelu beta=1"),
      tests::layer({odd, cols - 1, 67}, "layout=tt output=fp32"),
      tests::layer({rows, cols - 2, 34}, "layout=nt batch=2 epilogue=bias+swiglu"),
      tests::layer({rows, cols, 0}, "epilogue=bias+relu")};
  if (route.kernel == "thin") problems.push_back(tests::layer({rows, 8, 2504}, "layout=nt"));
  for (harness::Problem& problem : problems) {
    if (route.fp32) problem.dtype = harness::DType::kFp32;
    CHECK(find_fault(emulator, launcher, {.problem = problem}) == "");
    const std::string symbol = emulator.last_run.launches.front().symbol;
    CHECK(symbol.find(route.kernel + "_kernel") != std::string::npos);
  }
}

TEST_CASE("The scratch memory of the library's slices does not grow with K", "[routes]") {
  for (const bool fp32 : {false, true}) {
    for (const int side : {1, 64, 320, 1336, 4096}) {
      CAPTURE(fp32, side);
      const auto bytes = [&](int k) {
        return tests::forced::choice_for(side, side, k, true, fp32).sum_bytes;
      };
      for (int k = 1; k < 1 << 30; k *= 4) CHECK(bytes(k) <= 64 << 20);
      if (side <= 320) CHECK(bytes(1 << 20) > 0);
    }
  }
}

TEST_CASE("Nor does that of its aligned copies", "[routes]") {
  for (const int side : {321, 1337, 4097, 16385}) {
    const double of_c = 4.0 * side * side;
    const double padding = 2.0 * 2 * 64 * (side + 63);  // a chunk is rounded up to whole stages
    double most = 0;
    for (int k = 1; k < 1 << 30; k *= 4) {
      CAPTURE(side, k);
      const tests::forced::Choice choice = tests::forced::choice_for(side, side, k, true);
      CHECK(choice.sum_bytes <= std::max<double>(64 << 20, of_c));
      CHECK(choice.copy_bytes <= std::max<double>(256 << 20, 2 * of_c) + padding);
      most = std::max(most, choice.copy_bytes);
    }
    CHECK(most > 128 << 20);
  }
}

TEST_CASE("The library is right when it copies K in chunks", "[routes]") {
  const int capability = cards::emulated().capability;
  if (capability < 80) SKIP("the emulator's ARCH has no BF16");
  const auto check = [](auto matmul, const harness::Problem& problem) {
    harness::EmulatorBackend emulator;
    const harness::Launcher launcher = harness::find_operation("matmul").bind(matmul);
    CHECK(find_fault(emulator, launcher, {.problem = problem}) == "");
    CHECK(emulator.last_run.launches.size() >= 5);  // three products, a copy and the epilogue
  };
  // The last chunk has 3 values of k, or 8. In the second problem, only A is copied.
  const harness::Problem odd =
      tests::layer({9, 37, 131}, "layout=nt batch=2 epilogue=bias+gelu beta=1");
  for (const harness::Problem& problem :
       {odd, tests::layer({21, 40, 136}, "layout=tn alpha=2 beta=-1"),
        tests::layer({9, 21, 131}, "layout=nn epilogue=bias+swiglu output=fp32")}) {
    check(tests::forced::step_25_with(3), problem);
  }
  if (capability != 90) return;
  for (const tests::forced::Plan plan : tests::forced::plans()) {
    CAPTURE(plan.tile, plan.multicast, plan.splits, plan.slices);
    check(tests::forced::matmul_with(plan, 3), odd);
  }
}

TEST_CASE("The library swaps only a row-major A, and never multicasts a swapped tile", "[tiles]") {
  int swaps = 0;
  for (const int m : {130, 144, 160, 300, 320, 1536}) {
    for (const int n : {4096, 6144, 10240, 28672}) {
      CAPTURE(m, n);
      CHECK_FALSE(tests::forced::choice_for(m, n, 4096, true).swapped);
      const tests::forced::Choice choice = tests::forced::choice_for(m, n, 4096, false);
      if (choice.swapped) CHECK(choice.multicast == 1);
      swaps += choice.swapped ? 1 : 0;
    }
  }
  CHECK(swaps > 0);
}

TEST_CASE("The library's reciprocals give exact quotients, up to the largest int", "[tiles]") {
  std::mt19937 random(26);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::vector<int> divisors{INT_MAX};
  for (int bits = 1; bits < 31; ++bits) {
    const int power = 1 << bits;
    divisors.insert(divisors.end(), {power - 1, power, power + 1});
    for (int i = 0; i < 8; ++i) divisors.push_back(power + static_cast<int>(random() % power));
  }
  for (const int divisor : divisors) {
    // A reciprocal that is too large shows first just below the last multiple.
    const int last = INT_MAX / divisor * divisor;
    for (const int x : {0, divisor - 1, divisor, last - 1, last, INT_MAX}) {
      CAPTURE(x, divisor);
      CHECK(tests::forced::quotient(x, divisor) == x / divisor);
    }
  }
}
