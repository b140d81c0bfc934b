// SPDX-License-Identifier: MIT
// The suite of random shapes.
#include "common/ops/matmul/wide.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <set>

TEST_CASE("The wide suite follows its seed, and is affordable with any", "[input]") {
  using harness::matmul::wide;
  CHECK(wide(5).shapes == wide(5).shapes);
  CHECK(wide(5).shapes != wide(6).shapes);

  std::set<harness::Value> layouts;
  int odd = 0;
  for (uint32_t seed = 0; seed < 50; ++seed) {
    const harness::Suite suite = wide(seed);
    REQUIRE(suite.shapes.size() == 60);
    for (size_t i = 0; i < suite.shapes.size(); ++i) {
      const auto [m, n, k] = suite.shapes[i];
      REQUIRE(std::min({m, n, k}) >= 1);
      REQUIRE(1.0 * std::get<int>(suite.fields[i].at("batch")) * m * n * k <= 0x1p38);
      REQUIRE(std::ranges::count(suite.shapes, suite.shapes[i]) == 1);
      layouts.insert(suite.fields[i].at("layout"));
      odd += suite.kinds[i] == "any" && k % 2 == 1 ? 1 : 0;
    }
  }
  CHECK(layouts.size() == 4);
  CHECK(std::abs(odd / (50 * 36.0) - 0.125) < 0.03);
}
