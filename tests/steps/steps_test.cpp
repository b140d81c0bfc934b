// SPDX-License-Identifier: MIT
// What every step promises, on whichever backend is at hand.
#include <catch2/generators/catch_generators.hpp>

#include "common/judge/search.hpp"
#include "common/verify/workload.hpp"
#include "tests/support/step_support.hpp"

using harness::Case;
using harness::Size;
using tests::backend;
using tests::Subject;

TEST_CASE("A step gets the small cases right", "[step]") {
  const Subject subject = GENERATE(tests::subjects());
  subject.skip_unless_it_runs();
  for (const Case& test : subject.cases()) {
    const bool free_here = !tests::on_gpu() && can_afford(backend(), test);
    if (test.size == Size::kSmall || free_here) subject.check(test);
  }
}

TEST_CASE("A step gets the medium cases right", "[step]") {
  const Subject subject = GENERATE(tests::subjects());
  subject.skip_unless_it_runs();
  if (!tests::on_gpu() && subject.dtype == harness::DType::kFp16)
    SKIP("the emulator runs these in BF16 only, which has the same indexing");
  for (Case test : subject.cases()) {
    if (!tests::on_gpu()) test.repeats = 1;  // the emulator repeats itself exactly
    if (test.size == Size::kMedium) subject.check(test);
  }
}

TEST_CASE("A step gets random problems right", "[step]") {
  const Subject subject = GENERATE(tests::subjects());
  subject.skip_unless_it_runs();
  const int number = subject.step->is_the_library() ? 0 : std::stoi(subject.step->name);
  const uint32_t seed = number * 3 + static_cast<int>(subject.dtype);
  for (const Case& test : random_cases(subject.cases(), seed, tests::on_gpu() ? 24 : 4)) {
    subject.check(test);
  }
}

TEST_CASE("A step is right in every kernel that its launcher can choose", "[step]") {
  const Subject subject = GENERATE(tests::subjects());
  subject.skip_unless_it_runs();
  // BF16 has the code of FP16, and most of the library's calls reach only the steps' kernels.
  const bool has_own_kernels = subject.dtype != harness::DType::kFp32 &&
                               (subject.step->op == "matmul" || subject.step->op == "fp8");
  const bool repeats = subject.dtype == harness::DType::kBf16 ||
                       (subject.step->is_the_library() && !has_own_kernels);
  const auto effort = repeats ? harness::Effort::kBrief : harness::Effort::kThorough;
  for (const Case& test : seek_cases(backend(), *subject.step, subject.dtype, effort))
    subject.check(test);
}

TEST_CASE("A step gets the large and the huge cases right", "[big]") {
  if (!tests::on_gpu()) SKIP("they would take the emulator hours");
  const Subject subject = GENERATE(tests::subjects());
  subject.skip_unless_it_runs();
  int left_out = 0;
  for (const Case& test : subject.cases()) {
    if (test.size < Size::kLarge) continue;
    if (can_afford(backend(), test)) {
      subject.check(test);
    } else {
      ++left_out;
    }
  }
  if (left_out != 0) SKIP(left_out << " cases need more memory than this GPU has free");
}

// The rest need a GPU of another kind, or a look inside, so they always use the emulator.

TEST_CASE("A step does not assume the number of SMs", "[step]") {
  const Subject subject = GENERATE(tests::subjects());
  subject.skip_unless_emulated();
  harness::EmulatorBackend emulator;
  emulator.options.card.sms = 78;
  // A tall, thin C has more than 132 tiles for little work.
  subject.check({.purpose = "78 SMs", .problem = subject.problem({.shape = {134 * 128, 8, 8}})},
                emulator);
}

TEST_CASE("A step is right on every GPU that it claims, and refuses the others", "[step]") {
  const Subject subject = GENERATE(tests::subjects());
  for (const int capability : {75, 80, 86, 89, 90, 100, 120}) {
    // Hopper's code has every instruction, and can pass for any card's. Another's serves only it.
    const int built = cards::emulated().capability;
    if (built != 90 && capability != built) continue;
    harness::EmulatorBackend emulator;
    emulator.options.card = cards::with_capability(capability);
    harness::Workload workload(emulator,
                               subject.problem({.shape = {24, 40, 72}, .fields = {{"beta", 1}}}));
    const harness::Verdict verdict = workload.check(subject.launcher(emulator));
    INFO(subject.name() << " on compute capability " << capability << ", " << describe(verdict));
    if (subject.step->obstacle(capability, subject.dtype).empty()) {
      CHECK(verdict.passed());
    } else {
      CHECK(verdict.outcome.status == harness::kNoKernelImage);
      CHECK(workload.output_is_untouched());
    }
  }
}

TEST_CASE("A step refuses the fields that it does not list, with C untouched", "[step]") {
  const Subject subject = GENERATE(tests::subjects());
  subject.skip_unless_emulated();
  harness::EmulatorBackend emulator;
  for (const Case& test : cases_for(subject.step->operation(), subject.dtype)) {
    if (test.size != Size::kSmall || test.spoil || subject.step->lacks(test.problem).empty())
      continue;
    harness::Workload workload(emulator, test.problem);
    INFO(subject.name() << " on " << to_string(test.problem));
    CHECK(workload.check(subject.launcher(emulator)).outcome.status == harness::kNotSupported);
    CHECK(workload.output_is_untouched());
  }
}

TEST_CASE("A step refuses a C with more tiles than an int counts", "[step]") {
  const Subject subject = GENERATE(tests::subjects());
  subject.skip_unless_emulated();
  if (subject.step->op == "attention") SKIP("it has no C");
  if (subject.step->name.starts_with("03") || subject.step->name.starts_with("04"))
    SKIP("it takes any C, in bands, and never counts its tiles");
  // Powers of two wrap around to no tiles at all, and a little more to just a few.
  const int side = GENERATE(1 << 30, (1 << 24) + 256);
  harness::EmulatorBackend emulator;
  const harness::Problem problem = subject.problem({.shape = {8, 8, 128}});
  harness::Workload workload(emulator, problem);
  const auto enlarged = [&](harness::Call call, void* stream) {
    call.problem.shape.m = side;
    call.problem.shape.n = side;
    const std::vector<harness::Tensor> large = lay_out(call.problem);
    for (size_t i = 0; i < large.size(); ++i) {
      call.tensors[i].rows = large[i].rows;
      call.tensors[i].cols = large[i].cols;
      call.tensors[i].ld = large[i].ld;
    }
    return subject.launcher(emulator)(call, stream);
  };
  INFO(subject.name() << " with sides of " << side);
  CHECK(workload.check(enlarged).outcome.status != harness::kLaunched);
  CHECK(emulator.last_run.launches.empty());
}

TEST_CASE("A failed allocation is an error, with C untouched", "[step]") {
  const Subject subject = GENERATE(tests::subjects());
  subject.skip_unless_emulated();
  harness::EmulatorBackend emulator;
  harness::Workload workload(emulator,
                             subject.problem({.shape = {9, 35, 601}, .fields = {{"beta", 1}}}));
  // Fail each allocation in turn, until there is no such allocation and the call succeeds.
  for (int failing = 0;; ++failing) {
    emulator.options.failing_allocation = failing;
    const harness::Verdict verdict = workload.check(subject.launcher(emulator));
    INFO(subject.name() << " with allocation " << failing << " failing, " << describe(verdict));
    if (verdict.passed()) break;
    REQUIRE(emulator.last_run.status_name == "cudaErrorMemoryAllocation");
    REQUIRE(emulator.last_run.leaked_bytes == 0);
    REQUIRE(workload.output_is_untouched());
  }
}

TEST_CASE("Without memory pools, a step that needs scratch memory says so", "[step]") {
  const Subject subject = GENERATE(tests::subjects());
  subject.skip_unless_emulated();
  harness::EmulatorBackend emulator;
  harness::Workload workload(emulator,
                             subject.problem({.shape = {9, 35, 67}, .fields = {{"beta", 1}}}));
  INFO(subject.name());
  REQUIRE(workload.check(subject.launcher(emulator)).passed());
  const bool needs_scratch = emulator.last_run.scratch_bytes != 0;
  emulator.options.memory_pools = false;
  const harness::Verdict verdict = workload.check(subject.launcher(emulator));
  CHECK(verdict.passed() != needs_scratch);
  CHECK(workload.output_is_untouched() == needs_scratch);
  CHECK(why_refused(verdict.outcome).ends_with("scratch memory") == needs_scratch);
}

TEST_CASE("An aligned problem takes no scratch memory, unless its values are split", "[step]") {
  const Subject subject = GENERATE(tests::subjects());
  subject.skip_unless_emulated();
  harness::EmulatorBackend emulator;
  const harness::Problem problem = subject.problem({.shape = {9, 40, 608}});
  subject.check({.purpose = "an aligned problem", .problem = problem}, emulator);
  // An FP32 step on tensor cores keeps its inputs in pieces.
  const bool splits =
      !subject.step->is_the_library() && subject.step->peak(subject.dtype, 90).products > 1;
  INFO(subject.name());
  CHECK((emulator.last_run.scratch_bytes != 0) == splits);
}
