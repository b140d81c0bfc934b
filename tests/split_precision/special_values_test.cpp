// SPDX-License-Identifier: MIT
// FP32 from BF16 pieces, in step 20 and in the library, at the ends of FP32's range.
#include <bit>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <vector>

#include "common/registry/step.hpp"
#include "common/verify/workload.hpp"
#include "tests/support/support.hpp"

#if HARNESS_HAS_CUDA
#include "common/gpu/runtime.hpp"
#endif

namespace {

using Limits = std::numeric_limits<float>;
using Floats = std::vector<float>;

void copy(void* to, const void* from, size_t bytes) {
#if HARNESS_HAS_CUDA
  if (tests::on_gpu()) {
    REQUIRE(cudaMemcpy(to, from, bytes, cudaMemcpyDefault) == cudaSuccess);
    REQUIRE(cudaDeviceSynchronize() == cudaSuccess);
    return;
  }
#endif
  std::memcpy(to, from, bytes);
}

// Puts `a` down one column of A and `b` along the same row of B, among zeros. Then each element of
// C must be the very product that FP32 gives. The size makes the library choose its pieces.
void check_outer_product(const char* name, Floats a, Floats b) {
  const harness::Step& step = harness::find_step(name);
  harness::Backend& backend = tests::backend();
  if (backend.capability() != 90) SKIP("the pieces need wgmma");
  const int size = tests::on_gpu() ? 2048 : 128;
  const int depth = size;
  const int k = depth / 2 + 5;
  a.resize(size, 4);  // a power of 2, so that an ordinary product needs no rounding
  b.resize(size, -2);
  Floats matrix_a(static_cast<size_t>(size) * depth);
  Floats matrix_b(matrix_a.size());
  for (size_t i = 0; i < a.size(); ++i) {
    matrix_a[i * depth + k] = a[i];
    matrix_b[k * a.size() + i] = b[i];
  }

  harness::EmulatorBackend emulator;
  emulator.options.card.sms = 1;
  harness::Backend& on = tests::on_gpu() ? backend : emulator;
  const harness::Operands operands(on, {.op = step.op, .shape = {size, size, depth}});
  copy(operands.tensors[0].data(), matrix_a.data(), matrix_a.size() * sizeof(float));
  copy(operands.tensors[1].data(), matrix_b.data(), matrix_b.size() * sizeof(float));
  REQUIRE(on.run(step.launcher(on.target(), harness::DType::kFp32), operands).problem.empty());
  if (!tests::on_gpu() && step.is_the_library()) {
    REQUIRE(emulator.last_run.launches.at(0).symbol.find("pieces") != std::string::npos);
  }
  Floats c(a.size() * b.size());
  copy(c.data(), operands.output().data(), c.size() * sizeof(float));
  for (size_t i = 0; i < c.size(); ++i) {
    const float x = a[i / size];
    const float y = b[i % size];
    if (std::isnan(x * y) ? std::isnan(c[i]) : c[i] == x * y) continue;
    FAIL(name << " gives " << c[i] << " for " << x << " times " << y);
  }
}

}  // namespace

TEST_CASE("The three pieces add up to the very value, whatever its size") {
  const char* name = GENERATE("20", "tuned");
  const bool all_sizes = GENERATE(false, true);  // otherwise no warp falls back on plain FP32
  std::mt19937 random(20);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  Floats values;
  while (values.size() < 128) {
    const uint32_t exponent = all_sizes ? random() % 255 : 127 - 99 + random() % (99 + 120);
    values.push_back(
        std::bit_cast<float>(static_cast<uint32_t>(random() & 0x807fffffU) | exponent << 23));
  }
  check_outer_product(name, values, Floats(tests::on_gpu() ? 2048 : 128, 1));
  check_outer_product(name, Floats(tests::on_gpu() ? 2048 : 128, 1), values);
}

TEST_CASE("Infinities, NaN, and huge and tiny values give what plain FP32 gives") {
  const char* name = GENERATE("20", "tuned");
  const auto [x, y] = GENERATE(table<float, float>({
      {Limits::infinity(), 2},
      {-Limits::infinity(), Limits::infinity()},
      {Limits::infinity(), 0},
      {Limits::quiet_NaN(), 2},
      {Limits::max(), 0.25F},  // its high piece rounds up to infinity
      {0x1p100F, 0x1p100F},
      {0x1.000002p-112F, 0x1p100F},  // its low piece is too small for BF16
      {Limits::denorm_min(), 0x1p100F},
      {0x1.234568p-70F, 0x1.fedcbap-70F},  // the product is subnormal
  }));
  check_outer_product(name, {8, x}, {y});
  check_outer_product(name, {y}, {8, 8, 8, x});
}
