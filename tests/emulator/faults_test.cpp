// SPDX-License-Identifier: MIT
#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <string_view>

#include "broken_kernels.hpp"
#include "emulator/emulator.hpp"
#include "source_text.hpp"

namespace {

using broken_kernels::kLd;
using broken_kernels::kSize;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;

emulator::Result run(const broken_kernels::Example& example, bool broken,
                     emulator::Options options = {}) {
  constexpr std::size_t kFloats = 1 << 16;  // far more than a matrix, to keep the two apart
  const auto memory = emulator::allocate(2 * kFloats * sizeof(float));
  auto* in = reinterpret_cast<float*>(memory.get());
  float* out = in + kFloats;
  options.seconds_per_block = options.launcher_seconds = 0.3;
  return emulator::run(
      {{"in", in, kSize, kSize, kLd, sizeof(float), false},
       {"out", out, kSize, kSize, kLd, sizeof(float), true}},
      [&] {
        example.launch({broken, in, out});
        return 0;
      },
      options);
}

}  // namespace

TEST_CASE("each bug is reported with its line and threads, and is gone once mended") {
  for (const broken_kernels::Example& example : broken_kernels::examples()) {
    DYNAMIC_SECTION(example.bug) {
      const emulator::Result result = run(example, true);
      const emulator::Fault fault = result.fault.value_or(emulator::Fault{});
      INFO(fault.message);
      REQUIRE(result.fault.has_value());
      CHECK(result.status != 0);
      CHECK(fault.kind == example.kind);
      CHECK_THAT(fault.message, ContainsSubstring(example.words));
      CHECK_THAT(fault.message,
                 StartsWith("broken_kernels.cu:" + std::to_string(fault.where.line)));
      CHECK_THAT(text_at(fault.where), ContainsSubstring("// reported"));

      CHECK(run(example, false).fault.value_or(emulator::Fault{}).message == "");
    }
  }
}

TEST_CASE("a kernel with an instruction that the GPU lacks is not launched") {
  const auto with_wgmma = std::ranges::find(broken_kernels::examples(),
                                            std::string_view("sums that are not waited for"),
                                            &broken_kernels::Example::bug);
  emulator::Options blackwell;
  blackwell.card = cards::with_capability(100);
  CHECK_THAT(run(*with_wgmma, false, blackwell).launch_failure,
             ContainsSubstring("no code for compute capability 10.0: wgmma"));
}
