// SPDX-License-Identifier: MIT
// Each step against its own goal, and its parent against the same.
#include <fmt/format.h>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <catch2/matchers/catch_matchers_vector.hpp>

#include "common/goals/grade.hpp"
#include "common/goals/observation.hpp"

namespace {

using Catch::Matchers::ContainsSubstring;
using harness::DType;
using harness::find_step;

// The step whose goal it is, if the emulated card runs it.
const harness::Step& runnable(const std::string& name) {
  const harness::Step& step = find_step(name);
  const DType dtype = step.launchers.begin()->first.second;
  const std::string obstacle = step.obstacle(cards::emulated().capability, dtype);
  if (!obstacle.empty()) SKIP(step.name << " " << obstacle);
  return step;
}

}  // namespace

TEST_CASE("Each step meets its own goal, and its parent does not") {
  const std::string number = fmt::format("{:02}", GENERATE(range(2, 33)));
  const harness::Step& step = runnable(number);
  const goals::Grade own = goals::grade(step, step);
  INFO(own.report);
  CHECK(own.met);
  const harness::Step& parent = find_step(step.parent);
  if (parent.op != step.op) return;  // `make try` says so, as test_command.py shows

  const goals::Grade parents = goals::grade(parent, step);
  INFO(parents.report);
  CHECK_FALSE(parents.met);
  if (step.name == "09_tensor_cores" || step.name == "20_split_precision") {
    CHECK_THAT(parents.report, ContainsSubstring("the file has no such gemm"));
  } else if (step.name == "24_batches" || step.name == "25_epilogues") {
    CHECK_THAT(parents.report, ContainsSubstring("cudaErrorNotSupported"));
  } else {
    CHECK_FALSE(parents.misses.empty());
  }
}

TEST_CASE("So do the steps for a B200", "[b200]") {
  CHECK(goals::grade(find_step("33"), runnable("33")).met);
  CHECK(goals::grade(find_step("34"), runnable("34")).met);
  CHECK(goals::grade(find_step("13"), find_step("33")).misses.size() == 1);
  CHECK(goals::grade(find_step("33"), find_step("34")).misses.size() == 3);
  CHECK_THAT(goals::grade(find_step("exercise_34_one_buffer"), find_step("34")).misses,
             Catch::Matchers::Equals<std::string>(
                 {"multiply-adds that need not wait for the last epilogue"}));
}

TEST_CASE("Another kernel with the same idea meets the goal") {
  const auto [goal, kernel] =
      GENERATE(table<std::string, std::string>({{"20", "exercise_20_eight_products"},
                                                {"21", "exercise_21_tile_of_96"},
                                                {"22", "23"},
                                                {"23", "24"},
                                                {"24", "26"},
                                                {"25", "26"},
                                                {"26", "tuned_matmul"},
                                                {"27", "exercise_27_late_wait"},
                                                {"28", "exercise_28_magic_number"},
                                                {"29", "exercise_29_narrow_warps"},
                                                {"29", "30"},
                                                {"30", "exercise_30_turns"},
                                                {"31", "tuned_matmul"}}));
  const goals::Grade grade = goals::grade(runnable(kernel), runnable(goal));
  INFO(kernel << "\n" << grade.report);
  CHECK(grade.met);
}

TEST_CASE("A kernel that lacks one part of the idea misses on that part alone") {
  const auto [goal, kernel, missed] = GENERATE(table<std::string, std::string, std::string>(
      {{"19", "18", "part of the inputs that the busiest block reads"},
       {"26", "exercise_26_cooperative", "multiplies in one turn"},
       {"27", "exercise_27_no_promotion", "terms of a sum"},
       {"30", "exercise_30_both_products_first", "maximums and exponentials"},
       {"30", "exercise_30_in_step", "barriers that hold warps in step"}}));
  const goals::Grade grade = goals::grade(find_step(kernel), runnable(goal));
  INFO(kernel << "\n" << grade.report);
  REQUIRE(grade.misses.size() == 1);
  CHECK_THAT(grade.misses[0], ContainsSubstring(missed));
}

TEST_CASE("A kernel that does its work twice is right, and misses the bounds on waste") {
  const auto [goal, misses] =
      GENERATE(table<std::string, size_t>({{"24", 1}, {"25", 1}, {"29", 2}}));
  const harness::Step& step = runnable(goal);
  harness::Step twice = step;
  for (auto& [build, launcher] : twice.launchers) {
    launcher = [once = launcher](const harness::Call& call, void* stream) {
      once(call, stream);
      return once(call, stream);
    };
  }
  const goals::Grade grade = goals::grade(twice, step);
  INFO(grade.report);
  CHECK(grade.misses.size() == misses);
}

TEST_CASE("A turn that is passed on after the first store is late") {
  const auto late_signals = [](std::initializer_list<std::string_view> opcodes) {
    goals::Timeline timeline;
    emulator::Counts counts;
    for (const std::string_view opcode : opcodes) {
      if (opcode == "stmatrix") ++counts.shared_wavefronts;
      timeline.add({.opcode = opcode, .registers = {}, .lanes = 32, .counts = &counts});
    }
    return timeline.activity().late_signals;
  };
  constexpr std::string_view kProduct = "wgmma.mma_async.m64n8k16";
  CHECK(late_signals({kProduct, "mbarrier.arrive", "stmatrix", kProduct, "mbarrier.arrive"}) == 0);
  CHECK(late_signals({kProduct, "stmatrix", "mbarrier.arrive"}) == 1);
  CHECK(late_signals({kProduct, "stmatrix", "bar.arrive"}) == 1);
}

TEST_CASE("The figures are those that the chapters work out by hand") {
  const auto seen = [](const char* step) {
    return goals::Observation(find_step(step), DType::kFp32);
  };
  CHECK(seen("01").sectors_per_load() == 16.5);
  CHECK(seen("03").wavefronts_per_multiply_add() == 1.5);
  CHECK(seen("04").wavefronts_per_multiply_add() == 1);
  const goals::Observation blocked = seen("05");
  CHECK(blocked.uses_per_load(emulator::Space::kShared) == 8);
  CHECK(blocked.uses_per_load(emulator::Space::kGlobal) == 128);
  CHECK(seen("07").wavefronts_per_wide_load() == 3);
  CHECK(seen("08").wavefronts_per_multiply_add() ==
        Catch::Approx(12.0 / 128).epsilon(0.002));  // it reads one k ahead
}

TEST_CASE("A figure with nothing to count is a miss, not a pass") {
  const goals::Grade grade = goals::grade(find_step("02"), find_step("05"));
  CHECK(grade.misses.size() == 2);
  CHECK_THAT(grade.report, ContainsSubstring(" -  at least 3.5"));
}

TEST_CASE("No bank conflict is called none, as in the table of the counts") {
  const std::string report = goals::grade(find_step("04"), find_step("04")).report;
  CHECK_THAT(report, ContainsSubstring("none  none"));
  CHECK_THAT(report, !ContainsSubstring("-way"));
}

TEST_CASE("A wrong kernel meets no goal") {
  harness::Step idle = find_step("08");
  idle.launchers[{harness::Target::kEmulator, DType::kFp32}] = [](const auto&, void*) { return 0; };
  const goals::Grade grade = goals::grade(idle, find_step("08"));
  CHECK_FALSE(grade.met);
  CHECK_THAT(grade.report, ContainsSubstring("The result is wrong"));
}
