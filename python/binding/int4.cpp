// SPDX-License-Identifier: MIT
// The operator `int4_linear`.
#include <ATen/ops/empty.h>
#include <c10/util/accumulate.h>

#include "checks.hpp"
#include "dispatch.hpp"
#include "int4_linear.cuh"
#include "launch.hpp"

namespace binding {
namespace four_bits {
namespace {

using gemm_steps::kInt4Group;
using gemm_steps::kInt4Strip;

void check(const Tensor& x, const Tensor& weights, const Tensor& scales, const c10::SymInt& n) {
  check_16_bits("x", x);
  TORCH_CHECK_TYPE(scales.scalar_type() == x.scalar_type(), "the scales are ",
                   name_of(scales.scalar_type()), ", but x is ", name_of(x.scalar_type()));
  for (const auto& [name, tensor] : {std::pair{"weights", &weights}, {"scales", &scales}}) {
    TORCH_CHECK_VALUE(tensor->device() == x.device(), "the ", name, " are on ", tensor->device(),
                      ", but x is on ", x.device());
  }
  const c10::SymInt groups = weights.dim() == 3 ? weights.sym_size(0) : -1;
  const auto has_pieces_of = [&](const Tensor& tensor, int64_t size) {
    return tensor.sym_sizes().equals({groups, (n + kInt4Strip - 1) / kInt4Strip, size});
  };
  TORCH_CHECK_VALUE(
      n >= 0 && weights.scalar_type() == at::kInt &&
          has_pieces_of(weights, kInt4Strip * kInt4Group / 8) && has_pieces_of(scales, kInt4Strip),
      "weights of ", name_of(weights.scalar_type()), " ", shape_of(weights), " and scales of ",
      shape_of(scales), " are not what pack_int4 makes for N = ", n);
  TORCH_CHECK_VALUE(x.dim() > 0 && x.sym_size(-1) == groups * kInt4Group,
                    "x must be (..., K) with K = ", groups * kInt4Group, ", not ", shape_of(x));
}

Tensor aligned(const Tensor& x) {
  const bool fits = x.is_contiguous() && reinterpret_cast<uintptr_t>(x.const_data_ptr()) % 16 == 0;
  return fits ? x : x.clone(at::MemoryFormat::Contiguous);
}

Tensor kernel(const Tensor& x, const Tensor& weights, const Tensor& scales, c10::SymInt outputs) {
  check(x, weights, scales, outputs);
  const Shape shape = with_last(x, std::move(outputs));
  if (x.is_meta()) return at::empty_symint(shape, x.options());
  check_reachable(x);
  const int64_t m = c10::multiply_integers(x.sizes().begin(), x.sizes().end() - 1);
  const int64_t n = shape.back().expect_int();
  const int64_t k = x.size(-1);
  TORCH_CHECK_VALUE(std::max({m, n, k}) <= kLargestSize, "a product of ", m, " x ", n, " x ", k,
                    " has a size above 2^30");
  Tensor out = at::empty_symint(shape, x.options());
  if (out.numel() == 0 || k == 0) return out.zero_();

  const Tensor a = aligned(x);
  const Tensor words = aligned(weights);
  const Tensor factors = aligned(scales);
  gemm_steps::Int4Linear<void> args;
  args.m = m;
  args.n = args.ldc = n;
  args.k = args.lda = k;
  args.a = a.const_data_ptr();
  args.weights = static_cast<const uint32_t*>(words.const_data_ptr());
  args.scales = factors.const_data_ptr();
  args.c = out.data_ptr();
  launch(find_entry("int4_linear", std::nullopt, "x", x), &args,
         {{"A", a}, {"the weights", words}, {"the scales", factors}, {"C", out, true}});
  return out;
}

Tensor with_autograd(const Tensor& x, const Tensor& weights, const Tensor& scales, c10::SymInt n) {
  return without_gradient("int4_linear", {x, scales},
                          [&] { return int4_linear(x, weights, scales, std::move(n)); });
}

Tensor with_autocast(const Tensor& x, const Tensor& weights, const Tensor& scales, c10::SymInt n) {
  return below_autocast(int4_linear, autocast(x, scales.scalar_type()), weights, scales,
                        std::move(n));
}

TORCH_LIBRARY_FRAGMENT(gemm_steps, library) {
  define(library, "int4_linear", "(Tensor x, Tensor weights, Tensor scales, SymInt n) -> Tensor",
         kernel, with_autograd, with_autocast);
}

}  // namespace
}  // namespace four_bits

Tensor int4_linear(const Tensor& x, const Tensor& weights, const Tensor& scales, c10::SymInt n) {
  static const auto op = find_operator<decltype(int4_linear)>("gemm_steps::int4_linear");
  return op.call(x, weights, scales, std::move(n));
}

}  // namespace binding
