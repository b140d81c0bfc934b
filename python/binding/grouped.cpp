// SPDX-License-Identifier: MIT
// The operator `grouped_mm`, and its gradients. It has two forms. With a b of three dimensions the
// groups cut a's rows, and with a b of two they cut K. Each gradient is one of the two.
#include "grouped.cuh"

#include <ATen/ops/empty.h>

#include "checks.hpp"
#include "dispatch.hpp"
#include "launch.hpp"
#include "product.hpp"
#include "saved.hpp"

namespace binding {
namespace groups {
namespace {

void check(const Tensor& a, const Tensor& b, const Tensor& offs) {
  check_like("b", b, "a", a);
  check_integers("offs", offs);
  check_device("offs", offs, "a", a);
  TORCH_CHECK_VALUE(a.dim() == 2 && (b.dim() == 2 || b.dim() == 3),
                    "a and b must be (T, K) and (E, K, N), or (M, T) and (T, N), but are ",
                    shape_of(a), " and ", shape_of(b));
  TORCH_CHECK_VALUE(a.sym_size(1) == b.sym_size(-2), "a of shape ", shape_of(a), " and b of shape ",
                    shape_of(b), " differ in ", b.dim() == 2 ? "T" : "K");
  TORCH_CHECK_VALUE(offs.dim() == 1, "offs must have one dimension, but is ", shape_of(offs));
  TORCH_CHECK_VALUE(b.dim() == 2 || offs.sym_size(0) == b.sym_size(0), "offs has ",
                    offs.sym_size(0), " groups, but b of shape ", shape_of(b), " has ",
                    b.sym_size(0));
}

Tensor kernel(const Tensor& a, const Tensor& b, const Tensor& offs, StepName step) {
  check_16_bits("a", a);
  const Entry& entry = find_entry("grouped", step, "a", a);
  check(a, b, offs);
  const bool cuts_k = b.dim() == 2;
  Shape shape{a.sym_size(0), b.sym_size(-1)};
  if (cuts_k) shape.insert(shape.begin(), offs.sym_size(0));
  if (a.is_meta()) return at::empty_symint(shape, a.options());
  check_reachable(a);
  TORCH_CHECK_VALUE(std::max({a.size(0), a.size(1), b.size(-1), offs.size(0)}) <= kLargestSize,
                    "a product of ", shape_of(a), " and ", shape_of(b), " in ", offs.size(0),
                    " groups has a size above 2^30");
  Tensor out = at::empty_symint(shape, a.options());
  if (out.numel() == 0 || b.numel() == 0) return out.zero_();

  // The groups cut stored rows: those of A, and if they cut K also those of B.
  const auto [left, in_a] = readable(cuts_k ? Matrices(a).transposed() : Matrices(a), false);
  const auto [right, in_b] = readable(Matrices(b), !cuts_k);
  const Tensor ends = as_int32(offs, a.size(cuts_k ? 1 : 0));
  gemm_steps::Grouped<void> args;
  args.m = a.size(0);
  args.n = args.ldc = b.size(-1);
  args.k = a.size(1);
  args.groups = offs.size(0);
  args.ends = ends.const_data_ptr<int>();
  args.a = left.const_data_ptr();
  args.lda = in_a.ld;
  args.b = right.const_data_ptr();
  args.ldb = in_b.ld;
  args.c = out.data_ptr();
  args.transpose_a = cuts_k;
  args.transpose_b = in_b.transposed;
  args.stride_b = in_b.stride;
  args.stride_c = cuts_k ? out.stride(0) : 0;
  launch(entry, &args, {{"A", left}, {"B", right}, {"the ends", ends}, {"C", out, true}});
  return out;
}

struct Gradients : torch::autograd::Function<Gradients> {
  static Tensor forward(AutogradContext* context, const Tensor& a, const Tensor& b,
                        const Tensor& offs, StepName step) {
    context->save_for_backward({if_needed(a, b), if_needed(b, a), offs});
    Saved{is_column_major(a), is_column_major(b), b.dim() == 2, step}.put(*context);
    const BelowAutograd below;
    return grouped_mm(a, b, offs, step);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list tensors = context->get_saved_variables();
    const Tensor& a = tensors[0];
    const Tensor& b = tensors[1];
    const Tensor& grad = gradients[0];
    const Saved saved = Saved::get(*context);
    const auto product = [&](const Tensor& left, const Tensor& right, bool turned) {
      if (turned) return grouped_mm(right.mT(), left.mT(), tensors[2], saved.step).mT();
      return grouped_mm(left, right, tensors[2], saved.step);
    };
    variable_list results(4);
    // The operand with a matrix for each group must be on the right. Only a product of two
    // matrices can be turned at will, and so give the layout of its tensor.
    if (context->needs_input_grad(0)) results[0] = product(grad, b.mT(), saved.b_is_matrix);
    if (context->needs_input_grad(1)) {
      results[1] = product(a.mT(), grad, !saved.b_is_matrix && saved.b_column_major);
    }
    return results;
  }
};

Tensor with_autograd(const Tensor& a, const Tensor& b, const Tensor& offs, StepName step) {
  if (needs_gradient("grouped_mm", {a, b})) return Gradients::apply(a, b, offs, step);
  const BelowAutograd below;
  return grouped_mm(a, b, offs, step);
}

Tensor with_autocast(const Tensor& a, const Tensor& b, const Tensor& offs, StepName step) {
  return below_autocast(grouped_mm, autocast(a), autocast(b), offs, step);
}

TORCH_LIBRARY_FRAGMENT(gemm_steps, library) {
  define(library, "grouped_mm", "(Tensor a, Tensor b, Tensor offs, str? step) -> Tensor", kernel,
         with_autograd, with_autocast);
}

}  // namespace
}  // namespace groups

Tensor grouped_mm(const Tensor& a, const Tensor& b, const Tensor& offs, StepName step) {
  static const auto op = find_operator<decltype(grouped_mm)>("gemm_steps::grouped_mm");
  return op.call(a, b, offs, step);
}

}  // namespace binding
