// SPDX-License-Identifier: MIT
// The verifier passes a right kernel, fails each broken one, and says where.
#include <algorithm>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "common/console/errors.hpp"
#include "common/verify/cases.hpp"
#include "common/verify/workload.hpp"
#include "tests/support/support.hpp"

using Catch::Matchers::ContainsSubstring;
using harness::DType;
using harness::Problem;
using harness::Verdict;
using tests::backend;

namespace {

harness::Launcher kernel(const std::string& name, DType dtype = DType::kFp32) {
  return harness::find_step(name).launcher(backend().target(), dtype);
}

Verdict check(const std::string& name, const Problem& problem) {
  return harness::Workload(backend(), problem).check(kernel(name, problem.dtype));
}

}  // namespace

TEST_CASE("The verifier fails each broken kernel, with a short K and a long one") {
  const DType dtype = GENERATE(DType::kFp32, DType::kFp16, DType::kBf16);
  const int k = GENERATE(24, 4096);
  const Problem problem{
      .dtype = dtype, .shape = {24, 24, k}, .fields = {{"beta", 1}}, .padding = {0, 0, 1}};
  harness::Workload workload(backend(), problem);
  for (const std::string name :
       {"writes_nothing", "writes_one_nan", "transposes", "drops_last_k", "ignores_beta",
        "writes_past_row", "writes_to_a", "rounds_to_tf32"}) {
    if (name == "rounds_to_tf32" && dtype != DType::kFp32) continue;  // TF32 holds 16-bit values
    INFO(name << " on " << to_string(problem));
    CHECK_FALSE(workload.check(kernel(name, dtype)).passed());
    CHECK(workload.check(kernel("right", dtype)).passed());
  }
  for (const std::string name :
       {"writes_nothing", "always_reads_c", "drops_last_k", "accumulates_in_fp16"}) {
    INFO(name << " with beta = 0 in " << to_string(dtype) << " at k = " << k);
    CHECK_FALSE(check(name, {.dtype = dtype, .shape = {24, 24, k}}).passed());
  }
}

TEST_CASE("A right kernel passes on any kind of data") {
  const DType dtype = GENERATE(DType::kFp32, DType::kBf16);
  const harness::Shape shape{16, 16, GENERATE(1, 4096)};
  for (const Problem& problem : {
           Problem{.dtype = dtype, .shape = shape, .scale = 1e6F},
           Problem{.dtype = dtype, .shape = shape, .fields = {{"beta", -3}}, .scale = 1e-15F},
           Problem{.dtype = dtype, .shape = shape, .data = harness::Data::kPositive},
           Problem{.dtype = dtype, .shape = shape, .data = harness::Data::kScaledRows},
           Problem{.dtype = dtype, .shape = shape, .data = harness::Data::kIntegers},
           Problem{
               .dtype = DType::kFp16, .shape = shape, .fields = {{"alpha", 1e6F}}},  // overflows
           Problem{.dtype = DType::kFp16,
                   .shape = shape,
                   .fields = {{"alpha", 1e-7F}}},  // is subnormal
       }) {
    const Verdict verdict = check("right", problem);
    INFO(describe(verdict));
    CHECK(verdict.passed());
  }
}

TEST_CASE("Small integers must come out exactly") {
  const Problem problem{.shape = {8, 8, 64}, .data = harness::Data::kIntegers};
  const Verdict verdict =
      harness::Workload(backend(), problem).check([](harness::Call call, void* stream) {
        call.problem.fields["alpha"] = std::nextafter(1.0F, 2.0F);
        return kernel("right")(call, stream);
      });
  CHECK(verdict.output.wrong > 0);
}

TEST_CASE("A failure says how many elements are wrong, and where") {
  CHECK_THAT(describe(check("writes_one_nan", {.shape = {3, 5, 2}})),
             ContainsSubstring("1 of 15 elements are wrong, in rows 2 to 2 and columns 4 to 4") &&
                 ContainsSubstring("C[2][4] = nan") &&
                 ContainsSubstring("0 .....\n         1 .....\n         2 ....X\n"));
  CHECK_THAT(describe(check("writes_one_nan", {.shape = {100, 40, 2}})),
             ContainsSubstring("4 x 2 elements") && ContainsSubstring("96 ...................X\n"));
}

TEST_CASE("Guard bands catch a write beside a matrix, with no help from the emulator") {
  harness::EmulatorBackend host;
  const harness::Operands operands(host, {.shape = {3, 5, 2}, .padding = {0, 0, 2}});
  auto* const c = static_cast<float*>(operands.output().data());
  CHECK(host.compare({operands.output()}).strays == 0);
  for (const int index : {-1, 5, 2 * 7 + 5}) c[index] = NAN;  // another NaN than the guards'
  CHECK(host.compare({operands.output()}).strays == 3);
}

TEST_CASE("The cases catch what a single call cannot") {
  const Problem problem{.shape = {4, 4, 64}, .fields = {{"beta", 1}}};
  const harness::Launcher right = kernel("right");

  SECTION("bits that change from call to call") {
    int calls = 0;
    const auto wobbly = [&](harness::Call call, void* stream) {
      if (++calls == 3) call.problem.fields["alpha"] = std::nextafter(1.0F, 2.0F);
      return right(call, stream);
    };
    CHECK_THAT(find_fault(backend(), wobbly, {.problem = problem, .repeats = 3}),
               ContainsSubstring("call 3 gave other bits"));
  }
  SECTION("a remembered pointer") {
    void* first_a = nullptr;
    const auto caching = [&](harness::Call call, void* stream) {
      if (first_a == nullptr) first_a = call.tensors[0].buffer;
      call.tensors[0].buffer = first_a;
      return right(call, stream);
    };
    CHECK_FALSE(find_fault(backend(), caching, {.problem = problem, .new_buffers = true}).empty());
  }
  SECTION("an invalid call that is accepted") {
    const harness::Case test{.problem = problem,
                             .spoil = [](harness::Call& call) { call.tensors[0].ld = 1; }};
    CHECK_THAT(find_fault(backend(), right, test), ContainsSubstring("but it succeeded"));
  }
}

TEST_CASE("A read of fresh memory is found even in a kernel that has a way out for NaN") {
  if (tests::on_gpu()) SKIP("only the emulator decides what fresh memory holds");
  const auto cases = cases_for(Problem{}.operation(), DType::kFp32);
  const auto found = std::ranges::find_if(cases, &harness::Case::stale_memory);
  REQUIRE(found != cases.end());
  const harness::Launcher careless = kernel("needs_nan_in_scratch");
  CHECK(find_fault(backend(), careless, {.problem = found->problem}).empty());
  CHECK_THAT(find_fault(backend(), careless, *found), ContainsSubstring("elements are wrong"));
  CHECK(find_fault(backend(), kernel("right"), *found).empty());
}

TEST_CASE("A problem that cannot fit is refused before anything is allocated") {
  const int most = INT32_MAX;
  CHECK_THROWS_AS(harness::Workload(backend(), {.shape = {most, most, most}}), harness::UsageError);
}
