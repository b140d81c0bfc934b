// SPDX-License-Identifier: MIT
// What the steps of `matmul` promise beyond their cases. It takes a look inside, on the emulator.
#include <cuda_runtime_api.h>

#include <catch2/generators/catch_generators.hpp>

#include "common/verify/workload.hpp"
#include "tests/matmul/support.hpp"
#include "tests/support/support.hpp"

using harness::Call;
using harness::Verdict;
using harness::matmul::args_of;
using tests::layer;

namespace {

// Calls `test` with the launcher of each step that takes the problem.
void for_each_taker(const harness::Problem& problem,
                    const std::function<void(const harness::Launcher&)>& test) {
  int takers = 0;
  for (const harness::Step* step : harness::all_steps()) {
    if (step->op != "matmul" || step->name == "your_kernel") continue;
    if (!(step->lacks(problem) + step->obstacle(cards::emulated().capability, problem.dtype))
             .empty())
      continue;
    INFO(step->name << " on " << to_string(problem));
    test(step->launcher(harness::Target::kEmulator, problem.dtype));
    ++takers;
  }
  if (takers == 0) SKIP("no step runs on the emulator's ARCH");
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

TEST_CASE("A step takes workspace_bytes(), from the caller if that is offered", "[arguments]") {
  // A copy's rows are padded to 64 elements, or 128 bytes.
  const auto [problem, rows_copied] = GENERATE(table<harness::Problem, size_t>({
      {layer({9, 16, 35}), 9},
      {layer({16, 9, 35}, "layout=tn"), 35},
      {layer({9, 19, 35}, "layout=tt"), 35 + 19},
      {layer({9, 19, 35}, "batch=3"), 3 * (9 + 35)},
      {layer({9, 19, 35}, "batch=3 batching=shared_b"), 3 * 9 + 35},
      {layer({9, 12, 16}, "epilogue=bias+swiglu"), 2 * 16},
  }));
  harness::EmulatorBackend emulator;
  harness::Workload workload(emulator, problem);
  const size_t bytes = 128 * rows_copied;
  CHECK(workspace_bytes(args_of(workload.call())) == bytes);
  for_each_taker(problem, [&](const harness::Launcher& launcher) {
    emulator.options.memory_pools = true;
    CHECK(workload.check(launcher).passed());
    // The library also has kernels that need no copy.
    const auto is_copy = [](const auto& launch) {
      return launch.kernel.starts_with("stack_kernel");
    };
    const auto& launches = emulator.last_run.launches;
    if (is_copy(launches.front())) {
      CHECK(emulator.last_run.scratch_bytes == bytes);
    } else {
      CHECK(launches.front().symbol.find("tuned") != std::string::npos);
    }

    emulator.options.memory_pools = false;
    CHECK(workload.check(with_workspace(launcher)).passed());
    CHECK(workload.check(with_workspace(launcher, 16)).outcome.status == harness::kInvalidValue);
    CHECK(workload.output_is_untouched());
  });
}

TEST_CASE("Aligned operands are never copied, whatever C is", "[arguments]") {
  const char* fields = GENERATE("layout=nt", "layout=tn", "layout=tt", "batch=3 batching=heads",
                                "layout=nt epilogue=bias+swiglu", "output=fp32 beta=1");
  harness::Problem problem = layer({8, 24, 1096}, fields);  // long enough to split
  problem.offset[2] = 1;                                    // of C, or of the bias
  harness::EmulatorBackend emulator;
  harness::Workload workload(emulator, problem);
  CHECK(workspace_bytes(args_of(workload.call())) == 0);
  for_each_taker(problem, [&](const harness::Launcher& launcher) {
    CHECK(workload.check(launcher).passed());
    const auto& launches = emulator.last_run.launches;
    // Step 31 keeps its partial sums in scratch memory, and adds them up in a second kernel.
    const bool fixes_up = launches.back().kernel.starts_with("fix_up_kernel");
    CHECK((emulator.last_run.scratch_bytes != 0) == fixes_up);
    CHECK(launches.size() == (fixes_up ? 2 : 1));
  });
}

TEST_CASE("A copy of 2^67 bytes is not taken for one of none", "[arguments]") {
  // Columns of one element, whose copies are padded to 64.
  const gemm_steps::Storage overlapping{nullptr, 1 << 30, 1, 1, 1 << 30, 1};
  CHECK(overlapping.copy_bytes() == size_t{1} << 60);
}

TEST_CASE("A step refuses a custom activation, with C untouched", "[arguments]") {
  const tests::WithFormula formula("x");
  harness::EmulatorBackend emulator;
  harness::Workload workload(emulator, layer({8, 8, 8}, "epilogue=custom beta=1"));
  for_each_taker(layer({8, 8, 8}), [&](const harness::Launcher& launcher) {
    CHECK(workload.check(launcher).outcome.status == harness::kNotSupported);
    CHECK(workload.output_is_untouched());
  });
}

TEST_CASE("The last of 70,000 products is right, with or without a shared operand", "[arguments]") {
  constexpr int kBatch = 70'000;
  const std::string batching = GENERATE("stacked", "shared_a", "shared_b");
  const harness::Problem problem = layer({1, 8, 8}, "batch=70000 batching=" + batching);
  harness::EmulatorBackend emulator;
  emulator.options.card.sms = 4 * kBatch;  // so that a persistent block too has only one product
  // The last product's block, where each product has one, and where it has a cluster of two.
  emulator.options.only_blocks = {kBatch - 1, 2 * (kBatch - 1)};
  harness::Workload workload(emulator, problem);
  const harness::matmul::Args args = args_of(workload.call());
  CHECK((args.stride_a == 0) == (batching == "shared_a"));
  CHECK((args.stride_b == 0) == (batching == "shared_b"));
  for_each_taker(problem, [&](const harness::Launcher& launcher) {
    const Verdict verdict = workload.check(launcher);
    CHECK(verdict.outcome.problem.empty());
    CHECK(verdict.output.rows.last == kBatch - 2);  // the last row that is wrong
    CHECK(verdict.output.unwritten == verdict.output.wrong);
  });
}

TEST_CASE("Arguments are valid up to their limits, and no further", "[arguments]") {
  using harness::matmul::Args;
  constexpr int kMost = 1 << 30;
  const auto [valid, change] = GENERATE(table<bool, void (*)(Args&)>({
      {true, [](Args&) {}},
      {true, [](Args& x) { x.batch = 0; }},
      {true, [](Args& x) { x.batch = kMost; }},
      {false, [](Args& x) { x.batch = kMost + 1; }},
      {false, [](Args& x) { x.stride_a = -1; }},
      {false, [](Args& x) { x.stride_b = -1; }},
      {false, [](Args& x) { x.stride_c = 0; }},
      {false, [](Args& x) { x.stride_c = 31; }},
      {true, [](Args& x) { x.stride_c = 8, x.ldc = 24; }},
      {false, [](Args& x) { x.stride_c = 8, x.ldc = 23; }},
      {false, [](Args& x) { x.stride_c = 7, x.ldc = 24; }},
      {true, [](Args& x) { x.stride_c = 0, x.batch = 1; }},
      {true, [](Args& x) { x.gated = true, x.ldb = 16; }},
      {false, [](Args& x) { x.gated = true, x.ldb = 15; }},
      {false, [](Args& x) { x.gated = true, x.batch = 1, x.n = x.ldb = x.ldc = INT32_MAX; }},
      // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
      {false, [](Args& x) { x.activation = static_cast<gemm_steps::Activation>(99); }},
  }));
  Args args{.m = 4, .n = 8, .k = 2, .lda = 2, .ldb = 8, .ldc = 8, .batch = 3, .stride_c = 32};
  change(args);
  CAPTURE(args.n, args.ldb, args.ldc, args.batch, args.stride_a, args.stride_b, args.stride_c);
  CHECK(valid_arguments(args) == valid);
}
