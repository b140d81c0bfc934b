// SPDX-License-Identifier: MIT
// The operator `experts`: the library's fused layer, or where a gradient is needed the same layer
// made of operators that have one.
#include "experts.cuh"

#include <ATen/ops/arange.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/empty_like.h>
#include <ATen/ops/searchsorted.h>

#include "checks.hpp"
#include "dispatch.hpp"
#include "launch.hpp"
#include "product.hpp"

namespace binding {
namespace mixture {
namespace {

void check_weights(const Tensor& x, const Tensor& gate_up, const Tensor& down) {
  check_16_bits("x", x);
  check_like("gate_up", gate_up, "x", x);
  check_like("down", down, "x", x);
  TORCH_CHECK_VALUE(x.dim() == 2 && gate_up.dim() == 3 && down.dim() == 3 &&
                        gate_up.sym_size(0) == down.sym_size(0) &&
                        gate_up.sym_size(1) == 2 * down.sym_size(2) &&
                        gate_up.sym_size(2) == x.sym_size(1) && down.sym_size(1) == x.sym_size(1),
                    "x, gate_up and down must be (T, H), (E, 2I, H) and (E, H, I), but are ",
                    shape_of(x), ", ", shape_of(gate_up), " and ", shape_of(down));
}

void check_routing(const Tensor& x, const Tensor& chosen, const Tensor& weights) {
  check_integers("chosen", chosen);
  TORCH_CHECK_TYPE(weights.scalar_type() == at::kFloat || weights.scalar_type() == x.scalar_type(),
                   "weights must be torch.float32 or x's ", name_of(x.scalar_type()), ", not ",
                   name_of(weights.scalar_type()));
  check_device("chosen", chosen, "x", x);
  check_device("weights", weights, "x", x);
  TORCH_CHECK_VALUE(chosen.dim() == 2 && chosen.sym_size(0) == x.sym_size(0) &&
                        chosen.sym_sizes() == weights.sym_sizes(),
                    "chosen and weights must both be (T, top) with T = ", x.sym_size(0),
                    ", but are ", shape_of(chosen), " and ", shape_of(weights));
}

Tensor kernel(const Tensor& x, const Tensor& gate_up, const Tensor& down, const Tensor& chosen,
              const Tensor& weights) {
  check_weights(x, gate_up, down);
  check_routing(x, chosen, weights);
  if (x.is_meta()) return at::empty_symint(x.sym_sizes(), x.options());
  check_reachable(x);
  TORCH_CHECK_VALUE(down.size(0) <= gemm_steps::kMostExperts, "there are ", down.size(0),
                    " experts, but a layer may have ", gemm_steps::kMostExperts);
  TORCH_CHECK_VALUE(std::max({chosen.numel(), x.size(1), gate_up.size(1)}) <= kLargestSize,
                    "chosen of ", shape_of(chosen), " or gate_up of ", shape_of(gate_up),
                    " has a size above 2^30");
  Tensor out = at::empty(x.sizes(), x.options());
  if (chosen.numel() == 0 || down.numel() == 0) return out.zero_();

  const Tensor tokens = x.contiguous();
  const Tensor first = gate_up.contiguous();
  const Tensor second = down.contiguous();
  const Tensor numbers = chosen.to(at::kLong).contiguous();
  const Tensor factors = weights.contiguous();
  gemm_steps::Experts<void> args;
  args.tokens = x.size(0);
  args.hidden = x.size(1);
  args.intermediate = down.size(2);
  args.experts = down.size(0);
  args.top = chosen.size(1);
  args.x = tokens.const_data_ptr();
  args.gate_up = first.const_data_ptr();
  args.down = second.const_data_ptr();
  args.chosen = numbers.const_data_ptr<int64_t>();
  args.weights = factors.const_data_ptr();
  args.fp32_weights = weights.scalar_type() == at::kFloat;
  args.y = out.data_ptr();
  launch(find_entry("experts", std::nullopt, "x", x), &args,
         {{"x", tokens},
          {"gate_up", first},
          {"down", second},
          {"chosen", numbers},
          {"the weights", factors},
          {"y", out, true}});
  return out;
}

// Each choice gets a row, and the rows are sorted by expert. Those that are skipped come past the
// last group, where a product gives zeros. Rows are only ever permuted, and a token's are summed
// along a dimension, so neither pass depends on the order of atomic additions.
Tensor unfused(const Tensor& x, const Tensor& gate_up, const Tensor& down, const Tensor& chosen,
               const Tensor& weights) {
  const c10::SymInt count = down.sym_size(0);
  const Shape by_token{x.sym_size(0), chosen.sym_size(1), x.sym_size(1)};
  const Tensor skipped = chosen.lt(0).logical_or(chosen.ge(count));
  const auto [sorted, order] =
      chosen.masked_fill(skipped, count).flatten().sort(/*stable=*/true, 0, /*descending=*/false);
  const Tensor ends = at::searchsorted(sorted, at::arange(count, sorted.options()),
                                       /*out_int32=*/true, /*right=*/true);

  const Tensor rows = x.unsqueeze(1).expand_symint(by_token).flatten(0, 1).index_select(0, order);
  const Tensor sums = grouped_mm(rows, gate_up.mT(), ends, std::nullopt);
  const Tensor hidden = activate(sums, gemm_steps::Activation::kSilu, /*gated=*/true);
  const Tensor results = grouped_mm(hidden, down.mT(), ends, std::nullopt);
  const Tensor unsorted = at::empty_like(results).index_copy_(0, order, results);
  const Tensor factors = weights.masked_fill(skipped, 0).unsqueeze(2);
  return (unsorted.view_symint(by_token) * factors).sum(1).to(x.scalar_type());
}

Tensor with_autograd(const Tensor& x, const Tensor& gate_up, const Tensor& down,
                     const Tensor& chosen, const Tensor& weights) {
  if (!needs_gradient("experts", {x, gate_up, down, weights})) {
    const BelowAutograd below;
    return experts(x, gate_up, down, chosen, weights);
  }
  check_weights(x, gate_up, down);
  check_routing(x, chosen, weights);
  return unfused(x, gate_up, down, chosen, weights);
}

// A router's weights in FP32 are used as they are.
Tensor with_autocast(const Tensor& x, const Tensor& gate_up, const Tensor& down,
                     const Tensor& chosen, const Tensor& weights) {
  return below_autocast(experts, autocast(x), autocast(gate_up), autocast(down), chosen,
                        weights.scalar_type() == at::kFloat ? weights : autocast(weights));
}

TORCH_LIBRARY_FRAGMENT(gemm_steps, library) {
  define(library, "experts",
         "(Tensor x, Tensor gate_up, Tensor down, Tensor chosen, Tensor weights) -> Tensor", kernel,
         with_autograd, with_autocast);
}

}  // namespace
}  // namespace mixture

Tensor experts(const Tensor& x, const Tensor& gate_up, const Tensor& down, const Tensor& chosen,
               const Tensor& weights) {
  static const auto op = find_operator<decltype(experts)>("gemm_steps::experts");
  return op.call(x, gate_up, down, chosen, weights);
}

}  // namespace binding
