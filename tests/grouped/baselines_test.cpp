// SPDX-License-Identifier: MIT
#include "common/verify/cases.hpp"
#include "tests/grouped/support.hpp"

TEST_CASE("The baseline of grouped passes the steps' cases", "[baselines]") {
  if (!tests::on_gpu()) SKIP("this needs a GPU");
  using harness::Kind;
  for (const harness::Case& test :
       cases_for(harness::find_operation("grouped"), default_16_bit_type(tests::backend()))) {
    // It promises nothing about arguments or far offsets.
    if (test.spoil || test.kind == Kind::kFarOffsets || test.size != harness::Size::kSmall)
      continue;
    INFO(test.purpose);
    CHECK(find_fault(tests::backend(), usual_baseline(test.problem), test) == "");
  }
}
