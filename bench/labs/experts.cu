// SPDX-License-Identifier: MIT
// The experts lab: what each trick of the library's grouped kernel is worth on Hopper, and each
// fusion in its layer of experts.
#include <algorithm>
#include <bit>
#include <cmath>
#include <random>

#include "bench/labs/comparison.hpp"
#include "common/console/table.hpp"
#include "common/ops/grouped/grouped.hpp"
#include "library/grouped/plans.cuh"

namespace bench::labs {
namespace {

using namespace gemm_steps;
using harness::Problem;
using tuned::Fusion;
using tuned::GroupedPlan;
using Bf16 = __nv_bfloat16;

// A model's layer, with no tokens yet.
struct Model {
  const char* name;
  int hidden;
  int intermediate;
  int experts;
  int top;
};

constexpr Model kQwen{"Qwen3-30B-A3B", 2048, 768, 128, 8};
constexpr Model kMixtral{"Mixtral 8x7B", 4096, 14336, 8, 2};

// A product with N x K weights, and groups of unequal sizes.
Problem product_of(const Model& model, harness::Shape shape) {
  Problem problem{.op = "grouped", .dtype = harness::DType::kBf16, .shape = shape};
  set_fields(problem, {"layout=nt", "groups=" + std::to_string(model.experts)});
  return problem;
}

Problem first_product(const Model& model, int tokens) {
  return product_of(model, {tokens * model.top, 2 * model.intermediate, model.hidden});
}

Grouped<Bf16> args_of(const harness::Call& call) {
  return std::bit_cast<Grouped<Bf16>>(harness::grouped::args_of(call));
}

// Takes the plan that the library would, once `change` has had its way with it.
template <typename Change>
harness::Launcher launcher_with(Change change) {
  return [change](const harness::Call& call, void* stream) -> int {
    const Grouped<Bf16> args = args_of(call);
    GroupedPlan plan = tuned::choose_plan(args);
    change(plan);
    return tuned::run_plan(plan, args, {}, static_cast<cudaStream_t>(stream));
  };
}

void show_tricks(Lab& lab) {
  Table table = table_of_tricks(
      "tricks",
      "The library's plan without each trick, and with it, in BF16. The first row is a product of "
      "Qwen3-30B-A3B for 16 tokens, and the others one of Mixtral 8x7B for 4096.");
  const auto add = [&](const std::string& trick, const Problem& problem, auto take_away) {
    table.rows.push_back(
        compare(lab, trick, problem, launcher_with(take_away), launcher_with([](GroupedPlan&) {})));
  };
  const Problem large =
      product_of(kMixtral, {4096 * kMixtral.top, kMixtral.hidden, kMixtral.intermediate});
  add("more stages", first_product(kQwen, 16), [](GroupedPlan& plan) { plan.tile = 1; });
  add("wide tiles", large, [](GroupedPlan& plan) { plan.tile = 0; });
  add("multicast", large, [](GroupedPlan& plan) { plan.multicast = 1; });
  add("tile queue", large, [](GroupedPlan& plan) { plan.draws_tiles = false; });
  lab.show(table);
}

template <typename T>
std::shared_ptr<void> on_gpu(const std::vector<T>& values) {
  auto memory = harness::allocate_on_gpu(values.size() * sizeof(T));
  harness::check(
      cudaMemcpy(memory.get(), values.data(), values.size() * sizeof(T), cudaMemcpyDefault),
      "copying the choices");
  return memory;
}

// Choices in a random order, which give the groups of a problem.
std::vector<int64_t> choices_for(const Problem& problem) {
  std::vector<int64_t> chosen;
  int64_t expert = 0;
  for (const int end : harness::grouped::ends_of(problem)) chosen.resize(end, expert++);
  std::ranges::shuffle(chosen,
                       std::mt19937(32));  // NOLINT(bugprone-random-generator-seed): to repeat
  return chosen;
}

// Runs a layer, and returns its output.
std::vector<Bf16> output_of(Fusion fusion, const Experts<Bf16>& layer) {
  std::vector<Bf16> y(size_t{1} * layer.tokens * layer.hidden);
  harness::check(cudaMemset(layer.y, 0xff, y.size() * sizeof(Bf16)), "filling the output with NaN");
  harness::check(tuned::run_experts(fusion, layer, nullptr), "running a layer");
  harness::check(cudaMemcpy(y.data(), layer.y, y.size() * sizeof(Bf16), cudaMemcpyDefault),
                 "reading its output");
  return y;
}

// A fusion saves a rounding or two, and must change no more than that.
void require_close(const std::vector<Bf16>& fused, const std::vector<Bf16>& unfused) {
  double error = 0;
  double size = 0;
  for (size_t i = 0; i < fused.size(); ++i) {
    const double wanted = static_cast<float>(unfused[i]);
    error += std::pow(static_cast<float>(fused[i]) - wanted, 2);
    size += wanted * wanted;
  }
  if (!(std::sqrt(error / size) < 0x1p-7)) throw std::runtime_error("a fusion changes the result");
}

Row time_layer(const Lab& lab, const Model& model, int tokens) {
  const std::string label = std::string(model.name) + ", " + std::to_string(tokens);
  harness::show_progress("Timing " + label);
  // The weights are many times L2's size, so one copy of them is enough.
  const harness::Operands first(lab.gpu,
                                product_of(model, {tokens, 2 * model.intermediate, model.hidden}));
  const harness::Operands second(lab.gpu,
                                 product_of(model, {tokens, model.hidden, model.intermediate}));
  const auto chosen = on_gpu(choices_for(first_product(model, tokens)));
  const auto weights = on_gpu(std::vector<float>(size_t{1} * tokens * model.top, 1.0F / model.top));
  const Experts<Bf16> layer{.tokens = tokens,
                            .hidden = model.hidden,
                            .intermediate = model.intermediate,
                            .experts = model.experts,
                            .top = model.top,
                            .x = args_of(first).a,
                            .gate_up = args_of(first).b,
                            .down = args_of(second).b,
                            .chosen = static_cast<const int64_t*>(chosen.get()),
                            .weights = weights.get(),
                            .fp32_weights = true,
                            .y = args_of(second).c};

  const std::vector<Bf16> unfused = output_of(Fusion::kNone, layer);
  std::vector<harness::Timer> timers;
  for (const Fusion fusion : {Fusion::kNone, Fusion::kGate, Fusion::kGateAndGather}) {
    if (fusion != Fusion::kNone) require_close(output_of(fusion, layer), unfused);
    timers.emplace_back([&layer, fusion](int, cudaStream_t stream) {
      harness::check(tuned::run_experts(fusion, layer, stream), "running a layer");
    });
  }
  const Turns turns = time_in_turns(timers);
  const std::vector<double>& us = turns.microseconds;
  return {label, {us[0], us[1], us[2], us[0] / us[1], us[1] / us[2], turns.spread_percent}};
}

void show_fusions(Lab& lab) {
  lab.show({"fusions",
            "A whole layer in BF16, in microseconds: with a pass each for the gather and the gate, "
            "with the gate in the first product, and with the gather there too. Each gain is over "
            "the time to its left.",
            "model, tokens",
            {{"us_unfused", "unfused", 1},
             {"us_gate", "+ gate", 1},
             {"us_gather", "+ gather", 1},
             {"gain_gate", "gain of the gate", 2},
             {"gain_gather", "of the gather", 2},
             {"spread_percent", "spread %", 1}},
            {time_layer(lab, kQwen, 16), time_layer(lab, kQwen, 512), time_layer(lab, kQwen, 4096),
             time_layer(lab, kQwen, 16384), time_layer(lab, kMixtral, 4096)}});
}

}  // namespace

const char* lab_name() { return "experts"; }

void run(Lab& lab) {
  require_hopper(lab);
  show_tricks(lab);
  show_fusions(lab);
}

}  // namespace bench::labs
