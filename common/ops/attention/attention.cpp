// SPDX-License-Identifier: MIT
#include "common/ops/attention/attention.hpp"

#include <numeric>
#include <ranges>

#include "common/ops/attention/reference.hpp"

namespace harness::attention {
namespace {

constexpr std::array<const char*, 4> kNames{"Q", "K", "V", "O"};

// How many sequences, heads and rows a tensor stores, and whether a row of it holds all the heads.
struct Stored {
  int64_t batch;
  int64_t heads;
  int64_t length;
  bool interleaved;
};

Stored stored(const Problem& problem, Operand operand) {
  const auto order = static_cast<Order>(problem.whole("order"));
  const bool of_keys = operand == kK || operand == kV;
  return {of_keys && order == Order::kShared ? 1 : problem.whole("batch"),
          problem.whole("heads") / (of_keys ? problem.whole("group") : 1),
          of_keys ? problem.shape.n : problem.shape.m, order == Order::kInterleaved};
}

template <typename T>
gemm_steps::Heads<T> heads_of(const Call& call, Operand operand) {
  const Tensor& tensor = operand == kOut ? call.output() : call.tensors[operand];
  const Stored size = stored(call.problem, operand);
  return {static_cast<T*>(tensor.data()),
          size.batch == 1 ? 0 : tensor.rows / size.batch * tensor.ld,
          size.interleaved ? call.problem.shape.k : size.length * tensor.ld,
          static_cast<int>(tensor.ld)};
}

// 16,384 tokens with 32 heads, as sequences of several lengths.
Suite lengths() {
  Suite suite{.name = "lengths"};
  for (const auto [length, depth] : {std::array{1024, 128}, std::array{4096, 128},
                                     std::array{16384, 128}, std::array{4096, 64}}) {
    const int batch = 16384 / length;
    suite.shapes.push_back({length, length, depth});
    suite.fields.push_back({{"batch", batch}, {"heads", 32}});
  }
  return suite;
}

// One new token for each sequence, with 32 heads on 8 as in Llama 3 8B.
Suite decoding() {
  Suite suite{.name = "decoding"};
  for (const auto [batch, keys] : {std::array{1, 512}, std::array{1, 2048}, std::array{1, 32768},
                                   std::array{8, 4096}, std::array{32, 8192}}) {
    suite.shapes.push_back({1, keys, 128});
    suite.fields.push_back({{"batch", batch}, {"heads", 32}, {"group", 4}});
  }
  return suite;
}

class Attention : public Operation {
 public:
  Attention() : Operation(options_of("attention")) {
    limits = "the depth must be 64 or 128, and HEADS (1 unless given) a multiple of GROUP";
    loops_over_n = true;
    for (const DType dtype : {DType::kFp16, DType::kBf16}) {
      signatures.push_back(
          {.dtype = dtype, .sums = DType::kFp32, .peak = {Unit::kTensor}, .needs = 80});
    }
    suites = {lengths(), decoding()};
  }

  [[nodiscard]] std::vector<Tensor> tensors(const Problem& problem) const override {
    std::vector<Tensor> all;
    for (const Operand operand : {kQ, kK, kV, kOut}) {
      const Stored size = stored(problem, operand);
      all.push_back({.name = kNames.at(operand),
                     .dtype = problem.dtype,
                     .role = operand == kOut ? Role::kOutput : Role::kInput,
                     .rows = size.batch * size.length * (size.interleaved ? 1 : size.heads),
                     .cols = problem.shape.k * (size.interleaved ? size.heads : 1),
                     .summed_down = operand == kV});
    }
    const Lengths lengths = Mask(problem).lengths;
    if (lengths.kind == Lengths::Kind::kFull) return all;
    const int batch = problem.whole("batch");
    for (const Operand operand : {kK, kV}) {
      if (stored(problem, operand).batch != batch) continue;  // another sequence may use any row
      all[operand].lengths = lengths;
      all[operand].sequence_rows = all[operand].rows / batch;
    }
    all.insert(all.end() - 1, {.name = "key_lengths",
                               .dtype = DType::kWord,
                               .rows = 1,
                               .cols = batch,
                               .lengths = lengths});
    return all;
  }

  // Both products, for each pair of a query and a key that it sees.
  [[nodiscard]] double flops(const Problem& problem) const override {
    const Mask mask(problem);
    const auto pairs_of = [&](double keys) {
      const double side = mask.causal || mask.from_end ? std::min<double>(mask.queries, keys) : 0;
      const double triangle = side * (side + 1) / 2;
      return triangle + (mask.from_end ? side * (keys - side) : (mask.queries - side) * keys);
    };
    double pairs = 0;
    for (int sequence = 0; sequence < problem.whole("batch"); ++sequence) {
      pairs += pairs_of(mask.lengths.of(sequence));
    }
    return 4 * pairs * problem.shape.k * problem.whole("heads");
  }

  [[nodiscard]] Problem nearest(Problem problem) const override {
    problem.shape.k = problem.shape.k <= 96 ? 64 : 128;
    const int group = std::gcd(problem.whole("heads"), problem.whole("group"));
    if (group != problem.whole("group")) problem.fields["group"] = group;
    return problem;
  }

  [[nodiscard]] Launcher bind(Address address) const override {
    return [function = reinterpret_cast<int (*)(const Args&, void*)>(address)](
               const Call& call, void* stream) { return function(args_of(call), stream); };
  }

  void compute_reference([[maybe_unused]] Target target, const Call& call,
                         Reference reference) const override {
#if HARNESS_HAS_CUDA
    if (target == Target::kGpu) return work_out_on_gpu({call, reference});
#endif
    work_out_on_cpu({call, reference});
  }

  [[nodiscard]] std::vector<Baseline> baselines(
      [[maybe_unused]] const Problem& problem) const override {
#if HARNESS_HAS_CUDA
    return attention::baselines(problem);
#else
    return {};
#endif
  }

  [[nodiscard]] std::vector<Case> cases(DType dtype) const override {
    return attention::cases(dtype);
  }

  [[nodiscard]] std::vector<WhatIf> what_ifs(const Problem& problem) const override {
    std::vector<WhatIf> all;
    const auto vary = [&](const std::string& verdict) -> Problem& {
      return all.emplace_back(problem, verdict).problem;
    };
    const std::vector<Tensor> operands = tensors(problem);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (problem.padding.at(i) == 0 && problem.offset.at(i) == 0) continue;
      Problem& packed = vary(std::string("It is right when ") + operands[i].name +
                             " is aligned and has no padding: look at its pointer and strides.");
      packed.padding.at(i) = packed.offset.at(i) = 0;
    }
    for (const Field& field : fields | std::views::reverse) {
      if (problem.is_usual(field.name)) continue;
      Problem& without =
          vary("It is right with the usual " + field.name + ": look at how that is handled.");
      without.fields.erase(field.name);
      without = nearest(without);
    }
    if (problem.shape.n % kWholeTile.n != 0) {
      vary(
          "It is right when the keys fill whole tiles. A key past the end must not be read, and "
          "its score must be -infinity: a score of 0 still has a weight.")
          .shape.n += kWholeTile.n - problem.shape.n % kWholeTile.n;
    }
    if (problem.number("scale") != 0) {
      vary(
          "It is right when all scores are 0, so look at the scores and their maximum. When the "
          "maximum of a row rises, its sum and its output must both be rescaled.")
          .fields["scale"] = 0;
    }
    return all;
  }
};

const bool kAdded = add_operation(std::make_unique<Attention>());

}  // namespace

Mask::Mask(const Problem& problem)
    : lengths{static_cast<Lengths::Kind>(problem.whole("lengths")), problem.shape.n},
      queries(problem.shape.m),
      causal(problem.text("mask") == "causal"),
      from_end(problem.text("from_end") == "yes") {}

Args args_of(const Call& call) {
  const Problem& problem = call.problem;
  const Mask mask(problem);
  Args x{.batch = problem.whole("batch"),
         .heads = problem.whole("heads"),
         .queries = problem.shape.m,
         .keys = problem.shape.n,
         .depth = problem.shape.k,
         .q = heads_of<const uint16_t>(call, kQ),
         .k = heads_of<const uint16_t>(call, kK),
         .v = heads_of<const uint16_t>(call, kV),
         .out = heads_of<uint16_t>(call, kOut),
         .causal = mask.causal,
         .workspace = call.workspace,
         .causal_from_end = mask.from_end};
  if (mask.lengths.kind != Lengths::Kind::kFull) {
    x.key_lengths = static_cast<const int*>(call.tensors.end()[-2].data());
  }
  if (const int group = problem.whole("group"); group != 1) x.key_heads = x.heads / group;
  if (const float scale = problem.number("scale"); scale != 1) {
    x.scale = static_cast<float>(scale / std::sqrt(x.depth));
  }
  return x;
}

}  // namespace harness::attention
