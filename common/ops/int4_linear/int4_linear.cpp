// SPDX-License-Identifier: MIT
#include "common/ops/int4_linear/int4_linear.hpp"

#include "common/ops/gemm/gemm.hpp"
#include "common/ops/int4_linear/reference.hpp"
#include "steps/include/int4_linear.cuh"

namespace harness::int4_linear {
namespace {

// Both 16-bit types give the struct the same layout.
using Args = gemm_steps::Int4Linear<uint16_t>;

Args args_of(const Call& call) {
  const std::vector<Tensor>& tensors = call.tensors;
  return {.m = call.problem.shape.m,
          .n = call.problem.shape.n,
          .k = call.problem.shape.k,
          .a = static_cast<const uint16_t*>(tensors[kA].data()),
          .lda = static_cast<int>(tensors[kA].ld),
          .weights = static_cast<const uint32_t*>(tensors[kWeights].data()),
          .scales = static_cast<const uint16_t*>(tensors[kScales].data()),
          .c = static_cast<uint16_t*>(tensors[kC].data()),
          .ldc = static_cast<int>(tensors[kC].ld)};
}

// The largest projection of Llama 3 8B, from one token to so many that fewer bits no longer help.
Suite tokens() {
  Suite suite{.name = "tokens"};
  for (const int m : {1, 2, 4, 8, 16, 24, 32, 48, 64, 96, 128, 192, 256, 512, 1024, 4096}) {
    suite.shapes.push_back({m, 28672, 4096});
  }
  return suite;
}

class Int4Linear : public Operation {
 public:
  Int4Linear() : Operation(options_of("int4_linear")) {
    limits = "K must be whole groups of 128, and the packed tensors dense and aligned to 16 bytes";
    signatures = {
        {.dtype = DType::kFp16, .sums = DType::kFp32, .peak = {Unit::kTensor}, .needs = 75},
        {.dtype = DType::kBf16, .sums = DType::kFp32, .peak = {Unit::kTensor}, .needs = 80}};
    suites = {gemm::llama3("decode", {1, 16, 32}), tokens()};
  }

  [[nodiscard]] std::vector<Tensor> tensors(const Problem& problem) const override {
    const auto [m, n, k] = problem.shape;
    const int64_t strips = (int64_t{n} + kStrip - 1) / kStrip;
    return {{.name = "A", .dtype = problem.dtype, .rows = m, .cols = k},
            {.name = "weights", .dtype = DType::kWord, .rows = k / kGroup, .cols = strips * kPiece},
            {.name = "scales",
             .dtype = problem.dtype,
             .rows = k / kGroup,
             .cols = strips * kStrip,
             .holds_scales = true},
            {.name = "C", .dtype = problem.dtype, .role = Role::kOutput, .rows = m, .cols = n}};
  }

  [[nodiscard]] double flops(const Problem& problem) const override {
    return 2.0 * problem.shape.m * problem.shape.n * problem.shape.k;
  }

  [[nodiscard]] Problem nearest(Problem problem) const override {
    problem.shape.k = (problem.shape.k + kGroup - 1) / kGroup * kGroup;
    problem.fields.clear();
    problem.padding[kWeights] = problem.padding[kScales] = 0;
    problem.offset[kWeights] -= problem.offset[kWeights] % 4;
    problem.offset[kScales] -= problem.offset[kScales] % 8;
    return problem;
  }

  [[nodiscard]] Launcher bind(Address address) const override {
    return [function = reinterpret_cast<int (*)(const Args&, void*)>(address)](
               const Call& call, void* stream) { return function(args_of(call), stream); };
  }

  void compute_reference([[maybe_unused]] Target target, const Call& call,
                         Reference reference) const override {
    const Weights weights{call.tensors[kWeights], call.tensors[kScales]};
    for (const bool rounded : {true, false}) {
      const Product product{call.tensors[kA], weights, call.problem.shape.n, reference, rounded};
      if (rounded && product.exact()) continue;
#if HARNESS_HAS_CUDA
      if (target == Target::kGpu) {
        multiply_on_gpu(product);
        continue;
      }
#endif
      multiply_on_cpu(product);
    }
  }

  [[nodiscard]] std::vector<Baseline> baselines(
      [[maybe_unused]] const Problem& problem) const override {
#if HARNESS_HAS_CUDA
    return int4_linear::baselines(problem);
#else
    return {};
#endif
  }

  [[nodiscard]] std::vector<Case> cases(DType dtype) const override {
    return int4_linear::cases(dtype);
  }

  [[nodiscard]] std::vector<WhatIf> what_ifs(const Problem& problem) const override {
    return int4_linear::what_ifs(problem);
  }
};

const bool kAdded = add_operation(std::make_unique<Int4Linear>());

}  // namespace
}  // namespace harness::int4_linear
