// SPDX-License-Identifier: MIT
// What the judge says of slips.cu with each of its mistakes.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "common/verify/workload.hpp"
#include "tests/int4_linear/support.hpp"
#include "tests/support/slips.hpp"
#include "tests/support/support.hpp"

using Catch::Matchers::ContainsSubstring;

namespace {

harness::Judgement judge_slip(const char* slip) {
  return tests::judge_slip(slip, harness::DType::kBf16,
                           [](const harness::Case& test) { return flops_of(test.problem) <= 3e5; });
}

}  // namespace

TEST_CASE("A kernel for 4-bit weights with one mistake fails, and is told the cause", "[slips]") {
  const auto [slip, kind, cause] = GENERATE(table<const char*, std::string, const char*>({
      {"two's complement", "edges", "1x1x128"},
      {"one scale for a row", "edges", "right with one group"},
      {"a scale loses a bit", "precision", "precision is lost"},
      {"sums in FP16", "precision", "precision is lost"},
      {"writes whole strips", "edges", "N is whole strips"},
      {"ignores lda", "strides", "A has no padding"},
      {"drops a partial group", "arguments", "not whole groups"},
  }));
  const harness::Judgement judgement = judge_slip(slip);
  CAPTURE(slip);
  CHECK(judgement.failed_kinds() == std::vector{kind});
  CHECK_THAT(describe(judgement), ContainsSubstring(cause));
}

TEST_CASE("A kernel may scale in FP32, or round each scaled weight to 16 bits", "[slips]") {
  const char* slip = GENERATE("", "rounds its weights");
  CAPTURE(slip);
  CHECK(judge_slip(slip).failed_kinds().empty());
}

TEST_CASE("Step 28 does not round its weights, although the check would let it", "[slips]") {
  harness::EmulatorBackend emulator;
  harness::Workload workload(emulator, tests::int4_problem({8, 128, 256}));
  const auto error_of = [&](const char* name, const char* slip) {
    setenv("SLIP", slip, 1);
    const harness::Step& kernel = harness::find_step(name);
    return workload.check(kernel.launcher(emulator.target(), harness::DType::kBf16))
        .relative_error();
  };
  const double of_the_output_alone = error_of("your_kernel", "");
  CHECK(error_of("28", "") < 1.01 * of_the_output_alone);
  CHECK(error_of("your_kernel", "rounds its weights") > 1.1 * of_the_output_alone);
}
