// SPDX-License-Identifier: MIT
// What the tests of `grouped` share.
#pragma once

#include <functional>
#include <string>

#include "common/console/parse.hpp"
#include "common/ops/grouped/grouped.hpp"
#include "common/registry/step.hpp"
#include "tests/support/support.hpp"

namespace tests {

// A BF16 problem with fields such as "groups=3 sizes=wild".
inline harness::Problem grouped(harness::Shape shape, const std::string& fields = "",
                                harness::PerTensor offset = {}) {
  harness::Problem problem{
      .op = "grouped", .dtype = harness::DType::kBf16, .shape = shape, .offset = offset};
  set_fields(problem, harness::split_list(fields));
  return problem;
}

// The same in a layout, with the shape's M as the side that the groups cut.
inline harness::Problem grouped_in(const std::string& layout, harness::Shape shape,
                                   const std::string& fields = "") {
  if (layout == "tn") std::swap(shape.m, shape.k);
  return grouped(shape, fields + " layout=" + layout);
}

// Runs a test on step 32 and on the library.
inline void for_each_grouped_step(const harness::Backend& on,
                                  const std::function<void(const harness::Launcher&)>& test) {
  int runners = 0;
  for (const harness::Step* step : harness::all_steps()) {
    if (step->op != "grouped" || step->name == "your_kernel") continue;
    if (!step->obstacle(on.capability(), harness::DType::kBf16).empty()) continue;
    INFO(step->name);
    test(step->launcher(on.target(), harness::DType::kBf16));
    ++runners;
  }
  if (runners == 0) SKIP("no step runs on this card");
}

}  // namespace tests
