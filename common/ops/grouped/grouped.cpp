// SPDX-License-Identifier: MIT
#include "common/ops/grouped/grouped.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "common/ops/grouped/reference.hpp"

namespace harness::grouped {
namespace {

Order order_of(const Problem& problem) { return static_cast<Order>(problem.whole("order")); }

// The two products of an expert. The first has the gate and the up projection side by side.
struct Projection {
  const char* name;
  int experts;
  int chosen;  // by each token, which gives A so many rows
  int n;
  int k;
};

// DeepSeek-V3 has 256 experts. These are the 32 on one GPU of eight, each of which has the tokens.
constexpr std::array<Projection, 8> kProjections{{
    {"Qwen3-30B-A3B up", 128, 8, 1536, 2048},
    {"Qwen3-30B-A3B down", 128, 8, 2048, 768},
    {"Mixtral 8x7B up", 8, 2, 28672, 4096},
    {"Mixtral 8x7B down", 8, 2, 4096, 14336},
    {"DeepSeek-V3 up", 32, 8, 4096, 7168},
    {"DeepSeek-V3 down", 32, 8, 7168, 2048},
    {"gpt-oss-120b up", 128, 4, 5760, 2880},
    {"gpt-oss-120b down", 128, 4, 2880, 2880},
}};

// From decoding a small batch to reading a long prompt.
Suite experts() {
  constexpr std::array kTokens{16, 512, 4096};
  Suite suite{.name = "experts", .titles = {"", "N x K"}};
  for (const int tokens : kTokens) suite.titles.push_back(fmt::format("{} tokens", tokens));
  for (const Projection& each : kProjections) {
    suite.labels.push_back({each.name, fmt::format("{} x {}", each.n, each.k)});
    for (const int tokens : kTokens) {
      suite.shapes.push_back({tokens * each.chosen, each.n, each.k});
      suite.fields.push_back({{"groups", each.experts}});
    }
  }
  return suite;
}

// The gradients of the same weights, each stored as n rows of k.
Suite gradients() {
  constexpr int kTokens = 4096;
  Suite suite{.name = "gradients"};
  for (const Projection& each : kProjections) {
    suite.shapes.push_back({each.n, each.k, kTokens * each.chosen});
    suite.fields.push_back({{"groups", each.experts}, {"layout", "tn"}});
  }
  return suite;
}

class Grouped : public Operation {
 public:
  Grouped() : Operation(options_of("grouped")) {
    limits = "with LAYOUT=tn each group has its own C, so ORDER cannot be shared";
    for (const DType dtype : {DType::kFp16, DType::kBf16}) {
      signatures.push_back(
          {.dtype = dtype, .sums = DType::kFp32, .peak = {Unit::kTensor}, .needs = 80});
    }
    suites = {experts(), gradients()};
  }

  [[nodiscard]] std::vector<Tensor> tensors(const Problem& problem) const override {
    const auto [m, n, k] = problem.shape;
    const std::span<const int> ends = ends_of(problem);
    const std::vector<Rows> rows = cut(ends, all_rows(problem));
    Tensor a{.name = "A", .dtype = problem.dtype, .rows = m, .cols = k};
    Tensor b{.name = "B", .dtype = problem.dtype, .rows = k, .cols = n, .summed_down = true};
    Tensor c{.name = "C", .dtype = problem.dtype, .role = Role::kOutput, .rows = m, .cols = n};
    if (problem.text("layout") != "nn") {
      Tensor& transposed = cuts_k(problem) ? a : b;
      std::swap(transposed.rows, transposed.cols);
      transposed.summed_down = !transposed.summed_down;
    }
    a.nan_rows = rows.back().count;
    if (cuts_k(problem)) b.nan_rows = a.nan_rows;

    Tensor& own = cuts_k(problem) ? c : b;
    if (order_of(problem) == Order::kInterleaved) own.cols *= std::ssize(ends);
    if (order_of(problem) == Order::kStacked) {
      const int64_t empty = std::ranges::count(rows.begin(), rows.end() - 1, 0, &Rows::count);
      if (!cuts_k(problem)) b.idle_rows = empty * b.rows;
      own.rows *= std::ssize(ends);
    }
    return {a,
            b,
            {.name = "ends",
             .dtype = DType::kWord,
             .rows = 1,
             .cols = std::ssize(ends),
             .words = ends.data()},
            c};
  }

  // The rows past the last group take no arithmetic.
  [[nodiscard]] double flops(const Problem& problem) const override {
    const int rows = cut(ends_of(problem), all_rows(problem)).back().first;
    return 2.0 * rows * problem.shape.n * (cuts_k(problem) ? problem.shape.m : problem.shape.k);
  }

  [[nodiscard]] Problem nearest(Problem problem) const override {
    if (cuts_k(problem) && order_of(problem) == Order::kShared) problem.fields.erase("order");
    return problem;
  }

  [[nodiscard]] Launcher bind(Address address) const override {
    return [function = reinterpret_cast<int (*)(const Args&, void*)>(address)](
               const Call& call, void* stream) { return function(args_of(call), stream); };
  }

  void compute_reference([[maybe_unused]] Target target, const Call& call,
                         Reference reference) const override {
    const std::vector<Rows> groups = groups_of(call);
    const auto products = std::ssize(groups) - (cuts_k(call.problem) ? 1 : 0);
    for (int group = 0; group < products; ++group) {
      const Product product(call, reference, group, groups[group]);
      if (product.size.m == 0) continue;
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
    return grouped::baselines(problem);
#else
    return {};
#endif
  }

  [[nodiscard]] std::vector<Case> cases(DType dtype) const override {
    return grouped::cases(dtype);
  }

  [[nodiscard]] std::vector<WhatIf> what_ifs(const Problem& problem) const override {
    return grouped::what_ifs(problem);
  }
};

const bool kAdded = add_operation(std::make_unique<Grouped>());

}  // namespace

Position corner_of(const Call& call, int group) {
  const Tensor& own = call.tensors[cuts_k(call.problem) ? kC : kB];
  const int64_t groups = std::max<int64_t>(call.tensors[kEnds].cols, 1);
  if (order_of(call.problem) == Order::kStacked) return {own.rows / groups * group, 0};
  if (order_of(call.problem) == Order::kInterleaved) return {0, own.cols / groups * group};
  return {};
}

Args args_of(const Call& call) {
  const Problem& problem = call.problem;
  const std::vector<Tensor>& tensors = call.tensors;
  Args x{.m = problem.shape.m,
         .n = problem.shape.n,
         .k = problem.shape.k,
         .groups = problem.whole("groups"),
         .ends = static_cast<const int*>(tensors[kEnds].data()),
         .a = static_cast<const uint16_t*>(tensors[kA].data()),
         .lda = static_cast<int>(tensors[kA].ld),
         .b = static_cast<const uint16_t*>(tensors[kB].data()),
         .ldb = static_cast<int>(tensors[kB].ld),
         .c = static_cast<uint16_t*>(tensors[kC].data()),
         .ldc = static_cast<int>(tensors[kC].ld),
         .transpose_a = cuts_k(problem),
         .transpose_b = problem.text("layout") == "nt"};
  const Position second = corner_of(call, 1);
  if (x.transpose_a) {
    x.stride_c = second.row * x.ldc + second.col;
  } else {
    x.stride_b = second.row * x.ldb + second.col;
  }
  return x;
}

}  // namespace harness::grouped
