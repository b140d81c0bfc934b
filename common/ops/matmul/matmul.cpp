// SPDX-License-Identifier: MIT
#include "common/ops/matmul/matmul.hpp"

#include "common/console/errors.hpp"
#include "common/console/parse.hpp"
#include "common/ops/gemm/gemm.hpp"
#include "common/ops/matmul/reference.hpp"
#include "common/ops/matmul/wide.hpp"

namespace harness::matmul {
namespace {

// What follows any "bias+" in the field `epilogue`.
struct Ending {
  const char* name;
  Activation activation;
  bool gated = false;
};
constexpr std::array<Ending, 7> kEndings{{{"relu", Activation::kRelu},
                                          {"gelu", Activation::kGelu},
                                          {"gelu_tanh", Activation::kGeluTanh},
                                          {"silu", Activation::kSilu},
                                          {"swiglu", Activation::kSilu, true},
                                          {"geglu", Activation::kGelu, true},
                                          {"custom", Activation::kCustom}}};

bool has_bias(const Problem& problem) { return problem.text("epilogue").starts_with("bias"); }

Ending ending_of(const Problem& problem) {
  const std::string epilogue = problem.text("epilogue");
  for (const Ending& ending : kEndings) {
    if (epilogue.substr(epilogue.find('+') + 1) == ending.name) return ending;
  }
  return {"none", Activation::kNone};
}

// How many matrices of an operand a tensor holds, down and across.
Position copies_of(const Problem& problem, gemm::Operand operand) {
  const auto batching = static_cast<Batching>(problem.whole("batching"));
  const int batch = problem.whole("batch");
  if (batching == Batching::kHeads) return {1, batch};
  const bool shared = (batching == Batching::kSharedA && operand == gemm::kA) ||
                      (batching == Batching::kSharedB && operand == gemm::kB);
  return {shared ? 1 : batch, 1};
}

// The two products of attention for each head: the scores Q K^T, and then P V.
Suite attention() {
  Suite suite{.name = "attention", .titles = {"", "length", "depth", "Q K^T", "P V"}};
  for (const auto [batch, length, depth] :
       {std::array{64, 4096, 128}, std::array{256, 1024, 64}, std::array{2048, 128, 64}}) {
    suite.labels.push_back(
        {std::to_string(batch) + " heads", std::to_string(length), std::to_string(depth)});
    suite.shapes.insert(suite.shapes.end(), {{length, length, depth}, {length, depth, length}});
    suite.fields.push_back({{"batch", batch}, {"layout", "nt"}});
    suite.fields.push_back({{"batch", batch}, {"layout", "nn"}});
  }
  return suite;
}

class Matmul : public Operation {
 public:
  Matmul() : Operation(options_of("matmul")) {
    signatures = {
        {.dtype = DType::kFp32, .sums = DType::kFp32, .peak = {Unit::kFma}, .needs = 75},
        {.dtype = DType::kFp16, .sums = DType::kFp32, .peak = {Unit::kTensor}, .needs = 75},
        {.dtype = DType::kBf16, .sums = DType::kFp32, .peak = {Unit::kTensor}, .needs = 80}};
    meanings = gemm::meanings();
    suites = gemm::suites();
    suites.push_back(attention());
    suites.push_back(wide());
  }

  // The only such flag is the formula.
  void take_text(const std::string& /*flag*/, const std::string& text,
                 Problem& problem) const override {
    const Activation activation = ending_of(problem).activation;
    if (normalized(text).empty()) {
      if (activation == Activation::kCustom)
        throw UsageError("a custom epilogue needs its FORMULA");
      return;
    }
    if (activation != Activation::kNone && activation != Activation::kCustom) {
      throw UsageError("a formula is the activation: give it alone, or with EPILOGUE=bias");
    }
    custom_formula() = parse_formula(text);
    problem.fields["epilogue"] = has_bias(problem) ? "bias+custom" : "custom";
  }

  [[nodiscard]] std::vector<Tensor> tensors(const Problem& problem) const override {
    const Args x = settings_of(problem);
    const auto stored = [&](gemm::Operand operand, Position size, bool transposed) {
      const Position copies = copies_of(problem, operand);
      return Tensor{.name = std::array{"A", "B", "C"}.at(operand),
                    .dtype = problem.dtype,
                    .rows = copies.row * (transposed ? size.col : size.row),
                    .cols = copies.col * (transposed ? size.row : size.col),
                    .summed_down = (operand == gemm::kB) != transposed};
    };
    const int64_t b_cols = int64_t{x.n} * (x.gated ? 2 : 1);
    std::vector<Tensor> all{stored(gemm::kA, {x.m, x.k}, x.transpose_a),
                            stored(gemm::kB, {x.k, b_cols}, x.transpose_b)};
    if (has_bias(problem)) {
      all.push_back({.name = "bias", .dtype = problem.dtype, .rows = 1, .cols = b_cols});
    }
    Tensor& c = all.emplace_back(stored(gemm::kC, {x.m, x.n}, false));
    c.role = x.beta == 0 ? Role::kOutput : Role::kUpdated;
    if (x.fp32_output) c.dtype = DType::kFp32;
    return all;
  }

  [[nodiscard]] double flops(const Problem& problem) const override {
    const Args x = settings_of(problem);
    return (x.gated ? 4.0 : 2.0) * x.batch * x.m * x.n * x.k;
  }

  [[nodiscard]] Launcher bind(Address address) const override {
    return [function = reinterpret_cast<int (*)(const Args&, void*)>(address)](
               const Call& call, void* stream) { return function(args_of(call), stream); };
  }

  void compute_reference([[maybe_unused]] Target target, const Call& call,
                         Reference reference) const override {
    Layer layer(call, reference);
    for (const bool up : {true, false}) {
      if (up && !layer.args.gated) continue;
      layer.up = up;
#if HARNESS_HAS_CUDA
      if (target == Target::kGpu) {
        work_out_on_gpu(layer);
        continue;
      }
#endif
      work_out_on_cpu(layer);
    }
  }

  [[nodiscard]] std::vector<Baseline> baselines(
      [[maybe_unused]] const Problem& problem) const override {
#if HARNESS_HAS_CUDA
    return matmul::baselines(problem);
#else
    return {};
#endif
  }

  [[nodiscard]] std::vector<Case> cases(DType dtype) const override { return matmul::cases(dtype); }

  [[nodiscard]] std::vector<WhatIf> what_ifs(const Problem& problem) const override {
    std::vector<WhatIf> all;
    for (const std::string& option : problem.options()) {
      WhatIf& without = all.emplace_back(
          problem, "It is right with the usual " + option + ": look at how that field is handled.");
      without.problem.fields.erase(option);
    }
    // A bias takes C's place among the tensors, and so in the paddings that those vary.
    if (has_bias(problem)) return all;
    for (const WhatIf& other : gemm::what_ifs(problem)) all.push_back(other);
    return all;
  }
};

const bool kAdded = add_operation(std::make_unique<Matmul>());

}  // namespace

Formula& custom_formula() {
  static Formula formula;
  return formula;
}

Args settings_of(const Problem& problem) {
  const Ending ending = ending_of(problem);
  const std::string layout = problem.text("layout");
  return {.m = problem.shape.m,
          .n = problem.shape.n,
          .k = problem.shape.k,
          .alpha = problem.number("alpha"),
          .beta = problem.number("beta"),
          .transpose_a = layout[0] == 't',
          .transpose_b = layout[1] == 't',
          .batch = problem.whole("batch"),
          .activation = ending.activation,
          .gated = ending.gated,
          .fp32_output = problem.text("output") == "fp32"};
}

Args args_of(const Call& call) {
  Args x = settings_of(call.problem);
  const auto stride = [&](gemm::Operand operand, const Tensor& tensor) -> int64_t {
    const Position copies = copies_of(call.problem, operand);
    if (copies.col > 1) return tensor.cols / copies.col;
    return copies.row > 1 ? tensor.rows / copies.row * tensor.ld : 0;
  };
  const Tensor& a = call.tensors[gemm::kA];
  const Tensor& b = call.tensors[gemm::kB];
  const Tensor& c = call.output();
  x.a = static_cast<const uint16_t*>(a.data());
  x.b = static_cast<const uint16_t*>(b.data());
  x.c = c.data();
  x.lda = static_cast<int>(a.ld);
  x.ldb = static_cast<int>(b.ld);
  x.ldc = static_cast<int>(c.ld);
  x.stride_a = stride(gemm::kA, a);
  x.stride_b = stride(gemm::kB, b);
  x.stride_c = stride(gemm::kC, c);
  x.workspace = call.workspace;
  if (has_bias(call.problem)) x.bias = static_cast<const uint16_t*>(call.tensors[2].data());
  return x;
}

}  // namespace harness::matmul
