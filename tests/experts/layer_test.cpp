// SPDX-License-Identifier: MIT
// The library's layer of experts on the emulator, against FP64.
#include <catch2/catch_template_test_macros.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

#include "emulator/emulator.hpp"
#include "library/grouped/plans.cuh"

namespace gemm_steps::tuned {
cudaError_t experts(const Experts<__half>& args, cudaStream_t stream);
cudaError_t experts(const Experts<__nv_bfloat16>& args, cudaStream_t stream);
}  // namespace gemm_steps::tuned

namespace {

using gemm_steps::Experts;
using gemm_steps::tuned::Fusion;
using Bf16 = __nv_bfloat16;

// A layer with random values. About one choice in five names no expert, and has NaN for its weight.
template <typename T>
class Layer {
 public:
  Experts<T> args;
  emulator::Options options;

  // Each matrix of T starts `offset` elements past an aligned address.
  explicit Layer(Experts<T> sizes, int offset = 0) : args(sizes) {
    options.card.sms = 3;
    const size_t rows = size_t{1} * args.experts * args.intermediate;
    args.x = random("x", args.tokens, args.hidden, offset, 1);
    args.gate_up = random("gate_up", 2 * rows, args.hidden, offset, 2 / std::sqrt(args.hidden + 1));
    args.down = random("down", rows, args.hidden, offset, 1);
    args.y = add<T>("y", args.tokens, args.hidden, offset, true);
    auto* chosen = add<int64_t>("chosen", args.tokens, args.top);
    auto* fp32 = add<float>("FP32 weights", args.tokens, args.top);
    T* rounded = add<T>("weights", args.tokens, args.top);
    for (int i = 0; i < args.tokens * args.top; ++i) {
      const int64_t skipped[] = {-1, args.experts, int64_t{1} << 32};
      const bool skips = args.experts == 0 || random_() % 5 == 0;
      chosen[i] = skips ? skipped[i % 3] : static_cast<int64_t>(random_() % args.experts);
      fp32[i] = skips ? NAN : static_cast<float>(random_() % 64) / 64;
      rounded[i] = static_cast<T>(fp32[i]);
    }
    args.chosen = chosen;
    args.weights = args.fp32_weights ? static_cast<void*>(fp32) : rounded;
    weights_ = fp32;
  }

  template <typename Call>
  emulator::Result run(Call call) {
    std::fill_n(args.y, size_t{1} * std::max(args.tokens, 0) * args.hidden, static_cast<T>(NAN));
    const emulator::Result result = emulator::run(matrices_, [&] { return call(args); }, options);
    INFO((result.fault ? result.fault->message : ""));
    REQUIRE_FALSE(result.fault);
    CHECK(result.leaked_bytes == 0);
    return result;
  }

  emulator::Result run() {
    return run([](const Experts<T>& x) { return gemm_steps::tuned::experts(x, nullptr); });
  }

  // The elements of y that are further from FP64 than six roundings of each term can take them.
  [[nodiscard]] int count_wrong() const {
    constexpr double kRounding = std::is_same_v<T, Bf16> ? 0x1p-8 : 0x1p-11;
    int wrong = 0;
    for (int token = 0; token < args.tokens; ++token) {
      std::vector<double> sums(args.hidden);
      std::vector<double> sizes(args.hidden);
      for (int j = 0; j < args.top; ++j) add_choice(token, j, sums, sizes);
      for (int col = 0; col < args.hidden; ++col) {
        const double error = static_cast<float>(args.y[token * args.hidden + col]) - sums[col];
        wrong += !(std::abs(error) <= 6 * kRounding * sizes[col] + 1e-6);
      }
    }
    return wrong;
  }

 private:
  template <typename Element>
  Element* add(const char* name, size_t rows, size_t cols, int offset = 0, bool writable = false) {
    memory_.push_back(emulator::allocate((rows * cols + offset + 1) * sizeof(Element)));
    Element* data = reinterpret_cast<Element*>(memory_.back().get()) + offset;
    matrices_.push_back({name, data, rows, cols, cols, sizeof(Element), writable});
    return data;
  }

  T* random(const char* name, size_t rows, size_t cols, int offset, double scale) {
    T* data = add<T>(name, rows, cols, offset);
    std::generate_n(data, rows * cols, [&] {
      return static_cast<T>(
          static_cast<float>(scale * (static_cast<int>(random_() % 201) - 100) / 100));
    });
    return data;
  }

  void add_choice(int token, int j, std::vector<double>& sums, std::vector<double>& sizes) const {
    const int64_t expert = args.chosen[token * args.top + j];
    if (expert < 0 || expert >= args.experts) return;
    const auto project = [&](int64_t row) {
      double sum = 0;
      for (int i = 0; i < args.hidden; ++i) {
        sum += 1.0 * static_cast<float>(args.x[token * args.hidden + i]) *
               static_cast<float>(args.gate_up[row * args.hidden + i]);
      }
      return sum;
    };
    for (int i = 0; i < args.intermediate; ++i) {
      const double gate = project(2 * expert * args.intermediate + i);
      const double up = project((2 * expert + 1) * args.intermediate + i);
      const double value = weights_[token * args.top + j] * gate / (1 + std::exp(-gate)) * up;
      for (int col = 0; col < args.hidden; ++col) {
        const double term =
            value *
            static_cast<float>(args.down[(expert * args.hidden + col) * args.intermediate + i]);
        sums[col] += term;
        sizes[col] += std::abs(term);
      }
    }
  }

  std::mt19937 random_{32};  // NOLINT(bugprone-random-generator-seed): the test must repeat
  std::vector<std::shared_ptr<std::byte>> memory_;
  std::vector<emulator::Matrix> matrices_;
  const float* weights_ = nullptr;
};

void skip_before(int capability) {
  if (cards::emulated().capability < capability) SKIP("the emulator's ARCH is too old");
}

}  // namespace

TEMPLATE_TEST_CASE("A layer is right at any size and alignment", "[layer]", __half, Bf16) {
  skip_before(80);
  Experts<TestType> sizes =
      GENERATE(Experts<TestType>{1, 64, 64, 8, 2}, Experts<TestType>{37, 72, 24, 40, 3},
               Experts<TestType>{9, 13, 5, 4, 2}, Experts<TestType>{6, 16, 12, 3, 7},
               Experts<TestType>{3, 8, 0, 2, 1}, Experts<TestType>{3, 8, 8, 0, 1},
               Experts<TestType>{3, 8, 8, 2, 0});
  const int offset = GENERATE(0, 1);
  sizes.fp32_weights = offset == 1;
  CAPTURE(sizes.tokens, sizes.hidden, sizes.intermediate, offset);
  Layer layer(sizes, offset);
  CHECK(layer.run().status == 0);
  CHECK(layer.count_wrong() == 0);
}

TEST_CASE("Several blocks sort the choices, among as many experts as a layer may have", "[layer]") {
  skip_before(80);
  Layer layer(GENERATE(Experts<Bf16>{1100, 8, 8, 5, 2},
                       Experts<Bf16>{4, 8, 8, gemm_steps::kMostExperts, 2}));
  CHECK(layer.run().status == 0);
  CHECK(layer.count_wrong() == 0);
}

TEST_CASE("Each fusion saves a launch, and is right on wide tiles", "[layer]") {
  if (cards::emulated().capability != 90) SKIP("only Hopper's kernel fuses");
  const Fusion fusion = GENERATE(Fusion::kNone, Fusion::kGate, Fusion::kGateAndGather);
  Layer layer(Experts<Bf16>{GENERATE(200, 420), 72, 72, 3, 2});
  const emulator::Result result =
      layer.run([&](auto x) { return gemm_steps::tuned::run_experts(fusion, x, nullptr); });
  CHECK(result.status == 0);
  CHECK(result.launches.size() == 7 - static_cast<size_t>(fusion));
  CHECK(layer.count_wrong() == 0);
}

TEST_CASE("A token's bits do not depend on the other tokens", "[layer]") {
  skip_before(80);
  Layer layer(Experts<Bf16>{150, 40, 16, 2, 2});
  layer.run();
  const std::vector<Bf16> among_many(layer.args.y, layer.args.y + 3 * 40);
  layer.args.tokens = 3;
  layer.run();
  for (int i = 0; i < 3 * 40; ++i) {
    CHECK(__bfloat16_as_ushort(among_many[i]) == __bfloat16_as_ushort(layer.args.y[i]));
  }
}

TEST_CASE("A layer runs on a card without wgmma", "[layer]") {
  if (cards::emulated().capability != 90) SKIP("only Hopper's code can pass for another card's");
  Layer layer(Experts<Bf16>{37, 72, 24, 5, 2});
  layer.options.card = cards::with_capability(GENERATE(80, 86));
  CHECK(layer.run().launches.size() == 7);
  CHECK(layer.count_wrong() == 0);
}

TEST_CASE("A T4 is told that it has no kernel, and nothing is written", "[layer]") {
  Layer layer(Experts<__half>{4, 8, GENERATE(0, 8), 3, 2});
  layer.options.card = cards::with_capability(75);
  CHECK(layer.run().status_name == "cudaErrorNoKernelImageForDevice");
  CHECK(std::isnan(static_cast<float>(layer.args.y[0])));
}

TEST_CASE("Sizes out of range are refused, and a failed allocation is reported", "[layer]") {
  skip_before(80);
  Layer layer(Experts<Bf16>{4, 13, 5, 3, 2});
  const auto spoil = GENERATE(
      as<void (*)(Experts<Bf16>&)>{}, [](auto& x) { x.tokens = -1; },
      [](auto& x) { x.top = 1 << 29; }, [](auto& x) { x.intermediate = 1 << 30; },
      [](auto& x) { x.experts = gemm_steps::kMostExperts + 1; });
  const emulator::Result refused = layer.run([&](Experts<Bf16> x) {
    spoil(x);
    return gemm_steps::tuned::experts(x, nullptr);
  });
  CHECK(refused.status_name == "cudaErrorInvalidValue");
  CHECK(refused.launches.empty());

  for (int allocation = 0; allocation < 6; ++allocation) {
    layer.options.failing_allocation = allocation;
    CHECK(layer.run().status_name == "cudaErrorMemoryAllocation");
    CHECK(std::isnan(static_cast<float>(layer.args.y[0])));
  }
}
