// SPDX-License-Identifier: MIT
// What the judge says of slips.cu with each of its mistakes.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "tests/matmul/support.hpp"
#include "tests/support/slips.hpp"
#include "tests/support/support.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

harness::Judgement judge_slip(const char* slip) {
  return tests::judge_slip(slip, harness::DType::kBf16, [](const harness::Case& test) {
    return !test.problem.options().empty() && flops_of(test.problem) <= 3e6;
  });
}

}  // namespace

TEST_CASE("A layer with one mistake fails that kind of case, and no other", "[slips]") {
  const auto [slip, kind, cause] = GENERATE(table<const char*, std::string, const char*>({
      {"tanh for erf", "epilogues", "gelu"},
      {"bias by row", "epilogues", "right with the usual epilogue"},
      {"activates each half", "epilogues", "8x72x1096"},
      {"ignores stride_b", "batches", "right with the usual batch"},
      {"ignores transpose_b", "layouts", "right with the usual layout"},
  }));
  const harness::Judgement judgement = judge_slip(slip);
  CAPTURE(slip);
  CHECK(judgement.failed_kinds() == std::vector{kind});
  CHECK_THAT(describe(judgement), ContainsSubstring(cause));
}

TEST_CASE("A layer may refuse a field, and the report says so", "[slips]") {
  CHECK_THAT(describe(judge_slip("takes no batch")),
             ContainsSubstring("cases pass") && ContainsSubstring("refuses"));
}
