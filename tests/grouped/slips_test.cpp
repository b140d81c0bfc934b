// SPDX-License-Identifier: MIT
// What the judge says of slips.cu with each of its mistakes.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/grouped/support.hpp"
#include "tests/support/slips.hpp"

namespace {

harness::Judgement judge_slip(const char* slip) {
  return tests::judge_slip(slip, harness::DType::kBf16, [](const harness::Case& test) {
    const auto [m, n, k] = test.problem.shape;
    return 1.0 * m * n * k <= 1.5e5 && test.size != harness::Size::kLarge;
  });
}

}  // namespace

TEST_CASE("A grouped kernel with one mistake fails, and is told the cause", "[slips]") {
  const auto [slip, cause] = GENERATE(table<const char*, const char*>({
      {"one B for all", "right with one group"},
      {"leaves the last rows", "must become zeros"},
      {"lets ends fall", "ends are in order"},
      {"masks only A", "0 times NaN"},
      {"ignores stride_b", "are stacked"},
  }));
  CAPTURE(slip);
  CHECK_THAT(describe(judge_slip(slip)), Catch::Matchers::ContainsSubstring(cause));
}

TEST_CASE("A grouped kernel with no mistake passes", "[slips]") {
  const harness::Judgement judgement = judge_slip("");
  INFO(describe(judgement));
  CHECK(judgement.failed_kinds().empty());
}
