// SPDX-License-Identifier: MIT
// What the judge says of slips.cu with each of its mistakes.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/attention/support.hpp"
#include "tests/support/slips.hpp"
#include "tests/support/support.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

harness::Judgement judge_slip(const char* slip) {
  return tests::judge_slip(slip, harness::DType::kBf16, [](const harness::Case& test) {
    return test.size == harness::Size::kSmall && flops_of(test.problem) <= 3.5e6;
  });
}

}  // namespace

TEST_CASE("Attention with no mistake passes", "[slips]") {
  CHECK(judge_slip("").failed_kinds().empty());
}

TEST_CASE("Attention with one mistake fails, and the report points to it", "[slips]") {
  const char* const fields = "batch, heads, group, mask, order and scale";
  const auto [slip, kind, cause] = GENERATE_COPY(table<const char*, std::string, const char*>({
      {"forgets to rescale the output", "edges", "right when all scores are 0"},
      {"forgets to rescale the sum", "edges", "right when all scores are 0"},
      {"weighs keys past the end", "edges", "right when the keys fill whole tiles"},
      {"reads keys past the end", "edges", "right when the keys fill whole tiles"},
      {"reads values past the end", "edges", "right when the keys fill whole tiles"},
      {"shows one key too many", fields, "right with the usual mask"},
      {"shows one key too few", fields, "right with the usual mask"},
      {"masks from the last key", fields, "right with the usual mask"},
      {"takes the key heads in turn", fields, "right with the usual group"},
      {"subtracts no maximum", "precision", "right with the usual scale"},
  }));
  const harness::Judgement judgement = judge_slip(slip);
  CAPTURE(slip, describe(judgement));
  REQUIRE_FALSE(judgement.failed_kinds().empty());
  CHECK(judgement.failed_kinds().front() == kind);
  CHECK_THAT(describe(judgement), ContainsSubstring(cause));
}

TEST_CASE("Among 4096 keys, the bound still sees small mistakes", "[slips]") {
  const harness::Case test{.problem = tests::attention({8, 4096, 64})};
  CHECK(tests::examine_slip("", test).fault.empty());
  CHECK_THAT(tests::examine_slip("drops the last key", test).fault, ContainsSubstring("wrong"));
  CHECK_THAT(tests::examine_slip("rounds the scores",
                                 {.problem = tests::attention({8, 4096, 64}, "scale=4")})
                 .fault,
             ContainsSubstring("wrong"));
}
