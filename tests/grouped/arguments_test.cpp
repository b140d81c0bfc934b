// SPDX-License-Identifier: MIT
// What the steps of `grouped` promise beyond their cases. It takes a look inside, on the emulator.
#include <algorithm>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <vector>

#include "common/verify/workload.hpp"
#include "tests/grouped/support.hpp"

namespace {

using harness::grouped::cut;
using harness::grouped::ends_of;
using harness::grouped::Rows;

std::vector<int> counts_of(const std::vector<Rows>& groups) {
  std::vector<int> counts(groups.size());
  std::ranges::transform(groups, counts.begin(), &Rows::count);
  return counts;
}

// Filled tensors with any ends.
struct WithEnds : harness::Operands {
  WithEnds(harness::Backend& backend, const std::string& layout, int rows,
           const std::vector<int>& ends)
      : Operands(backend, tests::grouped_in(layout, {rows, 24, 16},
                                            "sizes=equal groups=" + std::to_string(ends.size()))) {
    tensors[harness::grouped::kEnds].words = ends.data();
    backend.fill(tensors[harness::grouped::kEnds]);
  }
};

// What a call leaves in C, row by row.
std::vector<float> result_of(harness::Backend& backend, const harness::Launcher& launcher,
                             const harness::Call& call) {
  const harness::Tensor& c = call.output();
  backend.fill(c);
  REQUIRE(backend.run(launcher, call).problem == "");
  std::vector<float> values;
  values.reserve(c.rows * c.cols);
  for (int64_t i = 0; i < c.rows * c.cols; ++i) values.push_back(c.value(i / c.cols, i % c.cols));
  return values;
}

}  // namespace

TEST_CASE("The reference clamps each end between the one before it and the last row",
          "[arguments]") {
  const std::vector ends{-3, 4, 2, 7, INT32_MIN, 7, 99, 8};
  CHECK(counts_of(cut(ends, 10)) == std::vector{0, 4, 0, 3, 0, 0, 3, 0, 0});
  CHECK(counts_of(cut(std::vector{2, 5}, 10)) == std::vector{2, 3, 5});
  CHECK(counts_of(cut({}, 10)) == std::vector{10});
}

TEST_CASE("Each way of drawing the sizes gives what its name says", "[arguments]") {
  const auto counts = [](const char* fields, int rows = 9000) {
    return counts_of(cut(ends_of(tests::grouped({rows, 8, 8}, fields)), rows));
  };
  CHECK(counts("sizes=equal", 10) == std::vector{2, 3, 2, 3, 0});
  CHECK(counts("sizes=one") == std::vector{0, 0, 9000, 0, 0});
  CHECK(counts("sizes=short")[1] == 0);
  CHECK(counts("sizes=short").back() == 3000);

  std::vector<int> uneven = counts("groups=128", 1 << 20);
  CHECK(uneven.back() == 0);
  uneven.pop_back();
  CHECK(std::ranges::max(uneven) > 10 * std::ranges::min(uneven));
  CHECK(std::ranges::min(uneven) > 0);

  const std::span<const int> wild = ends_of(tests::grouped({900, 8, 8}, "groups=40 sizes=wild"));
  CHECK((wild[1] > 0 && wild[1] < wild[0]));
  CHECK(wild[32] < wild[30]);
  CHECK(std::ranges::min(wild) == INT32_MIN);
  CHECK(std::ranges::max(wild) == INT32_MAX);
}

TEST_CASE("Chapter 32's problems have the groups that it works with", "[arguments]") {
  const auto counts = [](int rows) {
    std::vector<int> all =
        counts_of(cut(ends_of(tests::grouped({rows, 8, 8}, "groups=128")), rows));
    all.pop_back();
    return all;
  };
  CHECK(std::ranges::count(counts(128), 0) == 57);
  const std::vector<int> many = counts(32768);
  CHECK(std::ranges::min(many) == 37);
  CHECK(std::ranges::max(many) == 757);
  int rows_of_tiles = 0;
  for (const int count : many) rows_of_tiles += (count + 127) / 128;
  CHECK(rows_of_tiles == 319);
}

TEST_CASE("Rows in no group are no work, and an empty group's B is no traffic", "[arguments]") {
  const harness::Problem problem = tests::grouped({30, 8, 16}, "groups=2 sizes=short");
  CHECK(flops_of(problem) == 2 * 20 * 8 * 16);
  CHECK(least_bytes_of(problem) == 2 * (20 * 16 + 16 * 8 + 30 * 8) + 2 * sizeof(int));
}

TEST_CASE("Any ends give the bits of the same ends, clamped", "[arguments]") {
  constexpr int kRows = 300;
  std::vector<int> falling(140);  // from the first end on, and only the last rises above it
  for (int group = 0; group < 140; ++group) falling[group] = group < 139 ? 200 - 2 * group : 290;
  const std::string layout = GENERATE("nn", "nt", "tn");
  const std::vector<int> ends = GENERATE_COPY(values<std::vector<int>>({
      {-1, 5, 299},
      {INT32_MIN, INT32_MIN},
      {INT32_MAX, 0, 100},
      {200, 100, 150, 201, 301, 7},
      {260, 0, 0, 0, 300},
      {1, 34, 99, 228},  // each group has one row more than whole tiles
      falling,
  }));
  std::vector<int> clamped;
  clamped.reserve(ends.size());
  for (const int end : ends) {
    clamped.push_back(std::clamp(end, clamped.empty() ? 0 : clamped.back(), kRows));
  }
  CAPTURE(layout, ends);
  harness::EmulatorBackend emulator;
  const WithEnds wild(emulator, layout, kRows, ends);
  const WithEnds tame(emulator, layout, kRows, clamped);
  tests::for_each_grouped_step(emulator, [&](const harness::Launcher& launcher) {
    CHECK(result_of(emulator, launcher, wild) == result_of(emulator, launcher, tame));
  });
}

TEST_CASE("NaN or infinity in one group reaches no other", "[arguments]") {
  const std::string layout = GENERATE("nn", "nt", "tn");
  const auto operand = GENERATE(harness::grouped::kA, harness::grouped::kB);
  const float poison = GENERATE(NAN, INFINITY);
  const std::vector ends{21, 30, 150};
  CAPTURE(layout, operand, poison);
  harness::EmulatorBackend emulator;
  const WithEnds clean(emulator, layout, 160, ends);
  const WithEnds poisoned(emulator, layout, 160, ends);

  // The second group's rows of a tensor: those that the ends give it, or its own matrix.
  const auto second = [&](harness::grouped::Operand of) {
    const bool has_own = of == (layout == "tn" ? harness::grouped::kC : harness::grouped::kB);
    const auto height = static_cast<int>(clean.tensors[of].rows / 3);
    return has_own ? Rows{height, height} : Rows{21, 9};
  };
  const harness::Tensor& input = poisoned.tensors[operand];
  std::fill_n(static_cast<uint16_t*>(input.data()) + second(operand).first * input.ld,
              second(operand).count * input.ld, static_cast<uint16_t>(encode(input.dtype, poison)));

  tests::for_each_grouped_step(emulator, [&](const harness::Launcher& launcher) {
    const std::vector<float> expected = result_of(emulator, launcher, clean);
    const std::vector<float> got = result_of(emulator, launcher, poisoned);
    const auto [first, count] = second(harness::grouped::kC);
    int wrong = 0;
    for (size_t i = 0; i < got.size(); ++i) {
      const int64_t row = static_cast<int64_t>(i) / clean.output().cols;
      const bool is_poisoned = row >= first && row < first + count;
      wrong += is_poisoned ? std::isfinite(got[i]) : got[i] != expected[i];
    }
    CHECK(wrong == 0);
  });
}

TEST_CASE("The arguments of grouped products are checked", "[arguments]") {
  using harness::grouped::Args;
  const auto [valid, change] = GENERATE(table<bool, void (*)(Args&)>({
      {true, [](Args& x) { x.stride_b = 0; }},
      {true, [](Args& x) { x.groups = 1 << 30; }},
      {false, [](Args& x) { x.groups = (1 << 30) + 1; }},
      {false, [](Args& x) { x.stride_b = -64; }},
      {true, [](Args& x) { x.transpose_a = true; }},
      {false, [](Args& x) { x.transpose_a = x.transpose_b = true; }},
      {true, [](Args& x) { x.stride_c = 0; }},  // it counts only with transpose_a
      {false,
       [](Args& x) {
         x.transpose_a = true;
         x.stride_c = 63;
       }},
  }));
  Args x{.m = 8, .n = 8, .k = 8, .groups = 2, .lda = 8, .ldb = 8, .ldc = 8};
  x.stride_b = x.stride_c = 64;
  change(x);
  CHECK(valid_arguments(x) == valid);
}
