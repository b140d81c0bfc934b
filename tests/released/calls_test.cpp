// SPDX-License-Identifier: MIT
// Calls every released `gemm` as a user's program does, with nothing but the CUDA runtime. Each
// returns only its own errors, and leaves none of them behind.
#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include "device.hpp"
#include "gemms.hpp"

namespace gemm_steps::reader {  // reader.cu
cudaError_t gemm(int m, int n, int k, float alpha, const __half* a, int lda, const __half* b,
                 int ldb, float beta, __half* c, int ldc, cudaStream_t stream);
}

namespace {

using released::Device;
using released::Gemm;

// Each matrix has this many elements, all of them 1. A call that claims more must touch none.
constexpr int kElements = 1 << 14;

// C = A * B + C, with packed rows.
struct Call {
  int m, n, k;
  bool after_failed_malloc = false;
  Device device = Device::kUsual;
};

struct Outcome {
  cudaError_t earlier = cudaSuccess;      // pending before the call
  cudaError_t returned = cudaSuccess;     // by the call
  cudaError_t left_behind = cudaSuccess;  // pending after it
  cudaError_t later = cudaSuccess;        // from reading C back
  std::vector<float> c;

  [[nodiscard]] long count(float value) const { return std::ranges::count(c, value); }
};

template <typename T>
Outcome make_call(released::Function<T> gemm, Call call) {
  std::vector<T> values(kElements, T(1.0f));
  constexpr size_t kBytes = kElements * sizeof(T);
  T* matrices[3] = {};
  for (T*& matrix : matrices) {
    cudaMalloc(&matrix, kBytes);
    cudaMemcpy(matrix, values.data(), kBytes, cudaMemcpyHostToDevice);
  }
  const auto [a, b, c] = matrices;

  void* too_much = nullptr;
  if (call.after_failed_malloc) cudaMalloc(&too_much, size_t{1} << 50);

  Outcome outcome;
  outcome.earlier = cudaPeekAtLastError();
  outcome.returned = gemm(call.m, call.n, call.k, 1, a, call.k, b, call.n, 1, c, call.n, nullptr);
  outcome.left_behind = cudaGetLastError();
  outcome.later = cudaMemcpy(values.data(), c, kBytes, cudaMemcpyDeviceToHost);
  for (const T value : values) outcome.c.push_back(static_cast<float>(value));
  for (T* matrix : matrices) cudaFree(matrix);
  return outcome;
}

Outcome outcome_of(const Gemm& gemm, Call call) {
  Outcome outcome;
  run_on(call.device, [&] {
    outcome = std::visit([&](auto function) { return make_call(function, call); }, gemm.function);
  });
  REQUIRE(outcome.earlier == (call.after_failed_malloc ? cudaErrorMemoryAllocation : cudaSuccess));
  REQUIRE(outcome.later == cudaSuccess);
  if (outcome.returned == cudaErrorNoKernelImageForDevice && call.device != Device::kWithoutCode &&
      !released::runs_every_step()) {
    CHECK(outcome.left_behind != cudaErrorNoKernelImageForDevice);
    SKIP(gemm.name() << " does not run on this GPU");
  }
  return outcome;
}

// Returns the error, once sure that the call did nothing else.
cudaError_t refusal_of(const Gemm& gemm, Call call) {
  const Outcome outcome = outcome_of(gemm, call);
  CHECK(outcome.count(1) == kElements);
  if (outcome.left_behind != outcome.earlier) CHECK(outcome.left_behind == cudaSuccess);
  return outcome.returned;
}

std::vector<Gemm> steps(int first, int last) {
  std::vector<Gemm> chosen = released::gemms();
  std::erase_if(chosen, [&](const Gemm& gemm) { return gemm.step < first || gemm.step > last; });
  return chosen;
}

}  // namespace

TEST_CASE("Bad arguments are refused before any device is needed") {
  const Gemm gemm = GENERATE(from_range(released::gemms()));
  CAPTURE(gemm.name());
  const auto with_short_lda = [](auto function) {
    return function(1, 1, 2, 1, nullptr, 1, nullptr, 1, 0, nullptr, 1, nullptr);
  };
  CHECK(std::visit(with_short_lda, gemm.function) == cudaErrorInvalidValue);
}

TEST_CASE("A call computes C and succeeds, whether or not the caller has an error pending") {
  const Gemm gemm = GENERATE(from_range(released::gemms()));
  const int size = GENERATE(16, 7);  // rows of 7 are first copied to scratch memory
  const bool after_failed_malloc = GENERATE(false, true);
  CAPTURE(gemm.name(), size, after_failed_malloc);

  const Outcome outcome = outcome_of(gemm, {size, size, size, after_failed_malloc});
  CHECK(outcome.returned == cudaSuccess);
  if (!after_failed_malloc) CHECK(outcome.left_behind == cudaSuccess);
  CHECK(outcome.count(size + 1) == size * size);
  CHECK(outcome.count(1) == kElements - size * size);
}

TEST_CASE("The arguments get their own answer, whether or not the caller has an error pending") {
  const Gemm gemm = GENERATE(from_range(released::gemms()));
  const bool after_failed_malloc = GENERATE(false, true);
  CAPTURE(gemm.name(), after_failed_malloc);
  const cudaError_t negative = refusal_of(gemm, {-1, 8, 8, after_failed_malloc});
  const cudaError_t empty = refusal_of(gemm, {0, 8, 8, after_failed_malloc});
  CHECK(negative == cudaErrorInvalidValue);
  CHECK(empty == cudaSuccess);
}

TEST_CASE("Each step accepts the largest m that was promised for it") {
  const Gemm gemm = GENERATE(from_range(released::gemms()));
  // Of steps 01 to 11. The others take 2^30.
  constexpr std::array kLargest{2'097'120, 2'097'120,  4'194'240, 4'194'240, 8'388'480, 8'388'480,
                                8'388'480, 16'776'960, 8'388'480, 8'388'480, 8'388'480};
  const int m = gemm.step <= 11 ? kLargest.at(gemm.step - 1) : 1 << 30;
  CAPTURE(gemm.name(), m);
  const cudaError_t error = refusal_of(gemm, {m, 8, 0, false, Device::kIdle});
  CHECK(error == cudaSuccess);
}

TEST_CASE("A grid that is too tall is refused, and leaves no error behind") {
  // Steps 03 and 04 launch any C in bands.
  const Gemm gemm = GENERATE(from_range(steps(1, 2)), from_range(steps(5, 11)));
  const bool after_failed_malloc = GENERATE(false, true);
  CAPTURE(gemm.name(), after_failed_malloc);
  const cudaError_t error = refusal_of(gemm, {1 << 30, 8, 0, after_failed_malloc});
  // CUDA 13 gives the first, and CUDA 12 the second.
  CHECK((error == cudaErrorInvalidValue || error == cudaErrorInvalidConfiguration));
}

TEST_CASE("Running out of scratch memory leaves no error behind") {
  const Gemm gemm = GENERATE(from_range(steps(11, 20)));
  constexpr int kHuge = (1 << 30) - 1;
  // A copy of A would take 8 TB. Or that of A is made, and then one of B would.
  const Call call = GENERATE(Call{kHuge, 8, 4097}, Call{1, kHuge, 4097});
  CAPTURE(gemm.name(), call.m, call.n);
  const cudaError_t error = refusal_of(gemm, call);
  CHECK(error == cudaErrorMemoryAllocation);
}

TEST_CASE("Refusing a GPU leaves no error behind", "[refused]") {
  const Gemm gemm = GENERATE(from_range(steps(11, 20)));
  CAPTURE(gemm.name());
  const cudaError_t error = refusal_of(gemm, {8, 8, 8, false, Device::kWithoutCode});
  CHECK(error != cudaSuccess);
}

TEST_CASE("A reader's file that uses the released headers computes C") {
  const int size = GENERATE(40, 21);
  const Outcome outcome = outcome_of({0, gemm_steps::reader::gemm}, {size, size, size});
  CHECK(outcome.returned == cudaSuccess);
  CHECK(outcome.count(size + 1) == size * size);
}
