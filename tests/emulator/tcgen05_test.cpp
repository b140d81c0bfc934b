// SPDX-License-Identifier: MIT
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <vector>

#include "emulator/emulator.hpp"
#include "source_text.hpp"
#include "tcgen05_kernel.hpp"

namespace {

using Catch::Matchers::ContainsSubstring;
using emulator::FaultKind;
using tcgen05_kernel::Bug;
using tcgen05_kernel::kCols;
using tcgen05_kernel::kRows;

struct OnB200 {
  std::vector<float> product = std::vector<float>(std::size_t{kRows} * kCols);
  emulator::Result result;

  explicit OnB200(Bug bug, bool strict = true) {
    emulator::Options options;
    options.card = cards::with_capability(100);
    options.strict = strict;
    result = emulator::run(
        {{"product", product.data(), kRows, kCols, kCols, sizeof(float), true}},
        [&] {
          tcgen05_kernel::launch(bug, product.data());
          return 0;
        },
        options);
  }

  [[nodiscard]] emulator::Fault fault() const { return result.fault.value_or(emulator::Fault{}); }

  void check_product() const {
    REQUIRE(fault().message == "");
    std::vector<float> expected;
    for (int row = 0; row < kRows; ++row) {
      for (int col = 0; col < kCols; ++col)
        expected.push_back(static_cast<float>(16 * (row - 64) * (col + 1)));
    }
    CHECK(product == expected);
  }
};

}  // namespace

TEST_CASE("tcgen05 puts each row of a product in a lane of tensor memory") {
  OnB200(Bug::kNone).check_product();
}

TEST_CASE("each misuse of tcgen05 is reported with its line") {
  using enum Bug;
  using enum FaultKind;
  const auto [bug, kind, call, words] = GENERATE(table<Bug, FaultKind, std::string, std::string>({
      {kReadBeforeCommit, kNotWaitedFor, "tmem_load", "nothing has waited for that to finish"},
      {kOperandReused, kNotWaitedFor, "operands.a.at(0, 0) =", "tcgen05.mma"},
      {kOthersLanes, kOutOfBounds, "tmem_load", "but it can reach only lanes"},
      {kDescriptorForWgmma, kIllegalInstruction, "tcgen05_mma", "bad descriptor of A: bits 46"},
      {kTooFewRows, kIllegalInstruction, "tcgen05_mma", "M is 32, and must be 64 or 128"},
      {kAddsToNothing, kUnset, "tcgen05_mma", "the first product must overwrite them"},
      {kPastTheAllocation, kOutOfBounds, "tmem_load", "columns 32 to 47"},
      {kOddAllocation, kIllegalInstruction, "tmem_allocate", "columns, not 48"},
      {kNoDealloc, kNeverFreed, "tmem_allocate", "no tcgen05.dealloc"},
      {kStore, kIllegalInstruction, "tcgen05.st", "tcgen05.st"},
  }));
  const emulator::Fault fault = OnB200(bug, false).fault();
  INFO(fault.message);
  CHECK(fault.kind == kind);
  CHECK_THAT(fault.message, ContainsSubstring(words));
  CHECK_THAT(text_at(fault.where), ContainsSubstring(call));
}

TEST_CASE("tensor memory may not be freed while another warp could still load from it") {
  CHECK_THAT(OnB200(Bug::kFreedTooSoon, false).fault().message,
             ContainsSubstring("of tensor memory"));
}

TEST_CASE("a missing fence of tcgen05 is a warning, unless the run is strict") {
  const auto [bug, fence] = GENERATE(table<Bug, std::string>({
      {Bug::kNoFenceAfter, "tcgen05.fence::after_thread_sync"},
      {Bug::kNoFenceBefore, "tcgen05.fence::before_thread_sync"},
  }));
  const OnB200 forgiven(bug, false);
  forgiven.check_product();
  REQUIRE(forgiven.result.warnings.size() == 1);
  CHECK_THAT(forgiven.result.warnings[0], ContainsSubstring(fence));
  CHECK_THAT(OnB200(bug).fault().message, ContainsSubstring(fence));
}
