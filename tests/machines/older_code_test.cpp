// SPDX-License-Identifier: MIT
// The program has only the PTX for the architecture that GEMM_PTX names.
#include <string>

#include "common/cases.hpp"
#include "tests/support.hpp"

TEST_CASE("An older card's code is right on this one") {
  if (!tests::on_gpu()) SKIP("this needs a GPU");
  harness::Backend& gpu = tests::backend();
  const int architecture = std::stoi(tests::environment("GEMM_PTX", "75"));
  if (gpu.capability() < architecture) SKIP("this GPU is older than the code");
  REQUIRE_FALSE(harness::all_steps().empty());
  for (const harness::Step* step : harness::all_steps()) {
    for (const auto& [build, launcher] : step->launchers) {
      const harness::DType dtype = build.second;
      INFO(step->name << " in " << to_string(dtype));
      // The code must refuse what that card lacks, although this one has it.
      const bool runs = step->obstacle(architecture, dtype).empty();
      REQUIRE(why_skipped(gpu, *step, dtype).empty() == runs);
      if (!runs) continue;
      for (const harness::Case& test : cases_for(step->operation(), dtype)) {
        if (test.size != harness::Size::kSmall && test.size != harness::Size::kMedium) continue;
        if (!step->lacks(test.problem).empty()) continue;
        const harness::Finding finding = examine(gpu, launcher, test);
        if (!finding.skipped.empty()) SKIP(finding.skipped);
        INFO(test.purpose);
        CHECK((finding.fault + finding.stream_misuse) == "");
      }
    }
  }
}
