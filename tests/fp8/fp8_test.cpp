// SPDX-License-Identifier: MIT
#include <fmt/format.h>

#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "common/verify/cases.hpp"
#include "tests/fp8/forced_plans.hpp"
#include "tests/support/slips.hpp"
#include "tests/support/support.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

harness::Problem product(harness::Shape shape, const std::string& scales) {
  harness::Problem problem{.op = "fp8", .dtype = harness::DType::kFp8, .shape = shape};
  set_fields(problem, {"scales=" + scales});
  return problem;
}

harness::Judgement judge_slip(const char* slip, harness::Kind kind) {
  if (cards::emulated().capability != 90) SKIP("the emulator's ARCH has no wgmma");
  return tests::judge_slip(slip, harness::DType::kFp8, [kind](const harness::Case& test) {
    return test.size == harness::Size::kSmall && test.kind == kind;
  });
}

}  // namespace

TEST_CASE("An FP8 product with one mistake fails that kind of case", "[slips]") {
  using enum harness::Kind;
  const auto [slip, kind, cause] = GENERATE(table<const char*, harness::Kind, const char*>({
      {"never promotes", kValues, "promote it to FP32"},
      {"promotes late", kValues, "promote it to FP32"},
      {"rounds its totals", kWholeTiles, "small integers"},
      {"keeps the first scales", kFields, "which scales each block of K gets"},
      {"ignores col_stride", kLayouts, "blocks_transposed"},
  }));
  CAPTURE(slip);
  CHECK(judge_slip("none", kind).failed_kinds().empty());
  const harness::Judgement judgement = judge_slip(slip, kind);
  CHECK(judgement.failed_kinds().size() == 1);
  CHECK_THAT(describe(judgement), ContainsSubstring(cause));
}

// The library takes most of its plans only for problems that are too slow to emulate.
TEST_CASE("The library's FP8 kernel is right with each tile and each kind of team", "[tiles]") {
  if (cards::emulated().capability != 90) SKIP("the emulator's ARCH has no wgmma");
  const tests::forced::Plan plan = GENERATE(from_range(tests::forced::fp8_plans()));
  const char* scales = GENERATE("rows", "blocks");
  CAPTURE(plan.tile, plan.multicast, plan.splits, scales);
  const harness::Launcher launcher =
      harness::find_operation("fp8").bind(tests::forced::fp8_with(plan));
  harness::EmulatorBackend emulator;
  emulator.options.card.sms = plan.multicast * plan.splits;  // one cluster takes every tile

  // The first has three tiles, which take more than a lap of the ring. The second's C is unaligned.
  for (const harness::Shape shape : {harness::Shape{plan.rows - 8, 3 * plan.cols - 8, 640},
                                     harness::Shape{9, plan.cols - 3, 384}}) {
    CHECK(find_fault(emulator, launcher, {.problem = with_exact_values(product(shape, scales))}) ==
          "");
    const emulator::Launch& launch = emulator.last_run.launches.back();
    CHECK_THAT(launch.symbol, ContainsSubstring(fmt::format("ConfigILi{}E", plan.tile)));
    CHECK(static_cast<int>(launch.cluster[0]) == plan.multicast * plan.splits);
  }
}

TEST_CASE("cuBLASLt in FP8 passes the check, with errors that all point one way too",
          "[baselines]") {
  if (!tests::on_gpu() || tests::backend().capability() != 90) SKIP("this needs an H100 or H200");
  harness::Problem problem =
      product({264, 528, 4224}, GENERATE("rows", "blocks", "blocks_transposed"));
  problem.data = GENERATE(harness::Data::kRandom, harness::Data::kPositive);
  const std::vector<harness::Baseline> baselines = problem.operation().baselines(problem);
  if (baselines.empty()) SKIP("these scales need cuBLAS 12.9");
  for (const harness::Baseline& baseline : baselines) {
    INFO(baseline.name);
    const std::vector<harness::Launcher> launchers = baseline.candidates();
    CHECK(!launchers.empty());
    for (const harness::Launcher& launcher : launchers) {
      CHECK(find_fault(tests::backend(), launcher, {.problem = problem}) == "");
      CHECK(find_fault(tests::backend(), launcher, {.problem = with_exact_values(problem)}) == "");
    }
  }
}
