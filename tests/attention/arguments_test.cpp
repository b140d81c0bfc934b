// SPDX-License-Identifier: MIT
// What the steps of `attention` promise beyond their cases. It takes a look inside, on the
// emulator.
#include <cuda_runtime_api.h>

#include <catch2/generators/catch_generators.hpp>

#include "common/registry/step.hpp"
#include "common/verify/workload.hpp"
#include "tests/attention/support.hpp"
#include "tests/support/support.hpp"

using harness::Call;
using harness::attention::Args;
using harness::attention::args_of;

namespace {

void for_each_step(const std::function<void(const harness::Launcher&)>& test) {
  int runners = 0;
  for (const harness::Step* step : harness::all_steps()) {
    if (step->op != "attention" || step->name == "your_kernel") continue;
    if (!step->obstacle(cards::emulated().capability, harness::DType::kBf16).empty()) continue;
    INFO(step->name);
    test(step->launcher(harness::Target::kEmulator, harness::DType::kBf16));
    ++runners;
  }
  if (runners == 0) SKIP("no step runs on the emulator's ARCH");
}

// Offers a workspace, `shift` bytes into an allocation that ends where the workspace does.
harness::Launcher with_workspace(const harness::Launcher& launcher, size_t shift = 0) {
  return [=](Call call, void* stream) {
    void* memory = nullptr;
    cudaMalloc(&memory, shift + workspace_bytes(args_of(call)));
    call.workspace = static_cast<char*>(memory) + shift;
    const int status = launcher(call, stream);
    cudaFree(memory);
    return status;
  };
}

}  // namespace

TEST_CASE("Attention takes workspace_bytes(), from the caller if that is offered", "[arguments]") {
  const harness::Shape shape{19, 20, 64};  // for fewer queries, the library copies nothing
  const auto [problem, rows_copied] = GENERATE_COPY(table<harness::Problem, size_t>({
      {tests::attention(shape, "", {1, 0, 0, 1}), 19},
      {tests::attention(shape, "batch=2 heads=2", {1, 1, 1, 0}), 4 * (19 + 20 + 20)},
      {tests::attention(shape, "batch=2 heads=4 group=2", {0, 0, 1, 0}), 4 * 20},
      {tests::attention(shape, "batch=3 heads=2 order=shared", {0, 1, 0, 0}), 2 * 20},
  }));
  harness::EmulatorBackend emulator;
  harness::Workload workload(emulator, problem);
  const size_t bytes = 128 * rows_copied;
  CHECK(workspace_bytes(args_of(workload.call())) == bytes);
  for_each_step([&](const harness::Launcher& launcher) {
    emulator.options.memory_pools = true;
    CHECK(workload.check(launcher).passed());
    CHECK(emulator.last_run.scratch_bytes == bytes);

    emulator.options.memory_pools = false;
    CHECK(workload.check(with_workspace(launcher)).passed());
    CHECK(workload.check(with_workspace(launcher, 16)).outcome.status == harness::kInvalidValue);
    CHECK(workload.output_is_untouched());
    CHECK(workload.check(launcher).outcome.status == harness::kNotSupported);
    CHECK(workload.output_is_untouched());

    emulator.options.memory_pools = true;
    emulator.options.failing_allocation = 0;
    CHECK(workload.check(launcher).outcome.status == cudaErrorMemoryAllocation);
    CHECK(workload.output_is_untouched());
    emulator.options = {};
  });
}

TEST_CASE("Attention with no sequences, or no heads, does nothing", "[arguments]") {
  const char* const field = GENERATE("batch", "heads");
  harness::EmulatorBackend emulator;
  harness::Workload workload(emulator, tests::attention({9, 20, 64}));
  for_each_step([&](const harness::Launcher& launcher) {
    const harness::Verdict verdict = workload.check([&](Call call, void* stream) {
      call.problem.fields[field] = 0;
      return launcher(call, stream);
    });
    CHECK(verdict.outcome.status == harness::kLaunched);
    CHECK(workload.output_is_untouched());
  });
}

TEST_CASE("The output's axes may come in any order, but no rows may overlap", "[arguments]") {
  Args x{.batch = 2, .heads = 3, .queries = 5, .keys = 7, .depth = 64};
  x.q.row_stride = x.k.row_stride = x.v.row_stride = 64;
  const auto valid = [&](int64_t batch_stride, int64_t head_stride, int row_stride) {
    x.out = {nullptr, batch_stride, head_stride, row_stride};
    return valid_arguments(x);
  };
  CHECK(valid(960, 320, 64));
  CHECK(valid(960, 64, 192));
  CHECK(valid(192, 64, 384));  // [length, batch, heads, depth]
  CHECK_FALSE(valid(959, 320, 64));
  CHECK_FALSE(valid(960, 319, 64));
  CHECK_FALSE(valid(960, 64, 191));
  CHECK_FALSE(valid(0, 320, 64));
  CHECK_FALSE(valid(-960, 320, 64));
  CHECK_FALSE(valid(INT64_MAX, 320, 64));
  x.k.head_stride = -64;
  CHECK_FALSE(valid(960, 320, 64));
}

TEST_CASE("A scale that would overflow in base 2 is refused", "[arguments]") {
  Args x{.queries = 5, .keys = 7, .depth = 64};
  x.q.row_stride = x.k.row_stride = x.v.row_stride = x.out.row_stride = 64;
  const float sign = GENERATE(1.0F, -1.0F);
  x.scale = sign * 0x1p127F;
  CHECK(valid_arguments(x));
  x.scale = sign * 3e38F;
  CHECK_FALSE(valid_arguments(x));
}

TEST_CASE("A copy of 2^64 bytes is not taken for one of none", "[arguments]") {
  Args x{.batch = 1 << 14, .heads = 1 << 14, .queries = 1, .keys = 1 << 28, .depth = 128};
  x.k = {nullptr, 1, 1, 128};  // heads that overlap
  CHECK(workspace_bytes(x) == size_t{1} << 60);
}

TEST_CASE("Step 30 refuses heads that lie further apart than TMA reaches", "[arguments]") {
  const harness::Step& step = harness::find_step("30");
  if (!step.obstacle(cards::emulated().capability, harness::DType::kBf16).empty()) {
    SKIP("step 30 does not run on the emulator's ARCH");
  }
  harness::EmulatorBackend emulator;
  harness::Workload workload(emulator, tests::attention({9, 512, 64}, "heads=2"));
  const harness::Verdict verdict = workload.check([&](Call call, void* stream) {
    call.tensors[harness::attention::kK].ld = 1 << 30;
    REQUIRE(args_of(call).k.head_stride == int64_t{1} << 39);
    return step.launcher(emulator.target(), harness::DType::kBf16)(call, stream);
  });
  CHECK(verdict.outcome.status == harness::kInvalidValue);
  CHECK(workload.output_is_untouched());
}

TEST_CASE("The FLOP of attention count the keys that each query sees", "[arguments]") {
  const auto pairs = [](harness::Shape shape, const char* fields) {
    return flops_of(tests::attention(shape, fields)) / (4 * shape.k);
  };
  CHECK(pairs({3, 5, 64}, "batch=2 heads=4 group=2") == 8 * 3 * 5);
  CHECK(pairs({3, 5, 128}, "mask=causal") == 1 + 2 + 3);
  CHECK(pairs({5, 3, 128}, "mask=causal") == 1 + 2 + 3 + 3 + 3);
  CHECK(pairs({3, 5, 128}, "from_end=yes") == 3 + 4 + 5);
  CHECK(pairs({5, 3, 128}, "from_end=yes") == 1 + 2 + 3);
  CHECK(pairs({2, 9, 64}, "batch=4 lengths=wild") == 2 * (9 + 0 + 0 + 1));
}
