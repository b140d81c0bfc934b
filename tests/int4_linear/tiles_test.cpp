// SPDX-License-Identifier: MIT
#include <map>
#include <set>

#include "common/verify/cases.hpp"
#include "common/verify/workload.hpp"
#include "tests/support/support.hpp"

TEST_CASE("The small cases reach each tile of step 28, alone on an SM and in pairs", "[tiles]") {
  const harness::Step& step = harness::find_step("28");
  std::map<std::string, std::set<unsigned>> threads_of_kernel;
  std::string_view ptx;
  for (const harness::Case& test : cases_for(step.operation(), harness::DType::kBf16)) {
    if (test.size != harness::Size::kSmall || test.emulated_sms == 0) continue;
    harness::EmulatorBackend emulator;
    emulator.options.card.sms = test.emulated_sms;
    emulator.run(step.launcher(emulator.target(), test.problem.dtype),
                 harness::Operands(emulator, test.problem));
    const emulator::Launch& launch = emulator.last_run.launches.back();
    threads_of_kernel[launch.symbol].insert(launch.block[0]);
    ptx = launch.ptx;
  }

  size_t kernels = 0;  // in both types
  for (size_t at = 0; (at = ptx.find(".entry ", at)) != std::string_view::npos; ++at) {
    kernels +=
        ptx.substr(at, ptx.find('(', at) - at).find("int4_linear_kernel") != std::string_view::npos;
  }
  CHECK(2 * threads_of_kernel.size() == kernels);
  for (const auto& [symbol, threads] : threads_of_kernel) {
    CAPTURE(symbol);
    CHECK(threads.size() == 2);
  }
}

TEST_CASE("The small cases reach each tile of the library's kernel, and a split K", "[tiles]") {
  if (cards::emulated().capability != 90) SKIP("the kernel is for Hopper");
  const harness::Step& step = harness::find_step("tuned");
  std::set<std::string> kernels;
  std::set<unsigned> splits;
  for (const harness::Case& test : cases_for(step.operation(), harness::DType::kBf16)) {
    if (test.size != harness::Size::kSmall || test.emulated_sms == 0) continue;
    harness::EmulatorBackend emulator;
    emulator.options.card.sms = test.emulated_sms;
    emulator.options.only_blocks = {emulator::kNoBlock};
    emulator.run(step.launcher(emulator.target(), test.problem.dtype),
                 harness::Unfilled(emulator, test.problem));
    const emulator::Launch& launch = emulator.last_run.launches.back();
    if (launch.symbol.find("hopper_int4") == std::string::npos) continue;
    kernels.insert(launch.symbol);
    splits.insert(launch.cluster[0]);
  }
  CHECK(kernels.size() == 3);
  CHECK(splits == std::set<unsigned>{1, 2, 3});
}
