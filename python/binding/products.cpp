// SPDX-License-Identifier: MIT
// The operators `matmul` and `fused_linear`, and their gradients. Each gradient is a product in
// another layout, so every `mT()` here is a view, and copies nothing.
#include <ATen/ops/empty.h>
#include <ATen/ops/threshold_backward.h>
#include <c10/util/accumulate.h>

#include "checks.hpp"
#include "dispatch.hpp"
#include "launch.hpp"
#include "product.hpp"
#include "saved.hpp"

namespace binding {
namespace products {
namespace {

using gemm_steps::Activation;
using OutType = std::optional<at::ScalarType>;

Shape broadcast_product(const Tensor& a, const Tensor& b) {
  const auto refuse = [&](const char* why) {
    TORCH_CHECK_VALUE(false, "a of shape ", shape_of(a), " and b of shape ", shape_of(b), why);
  };
  if (a.dim() < 2 || b.dim() < 2) refuse(" are not both matrices");
  if (a.sym_size(-1) != b.sym_size(-2)) refuse(" differ in K");
  if (b.dim() == 2) return with_last(a, b.sym_size(1));

  Shape shape;
  for (int64_t dim = -std::max(a.dim(), b.dim()); dim < -2; ++dim) {
    const c10::SymInt mine = a.dim() >= -dim ? a.sym_size(dim) : 1;
    const c10::SymInt other = b.dim() >= -dim ? b.sym_size(dim) : 1;
    if (mine != 1 && other != 1 && mine != other) refuse(" do not broadcast");
    shape.push_back(mine == 1 ? other : mine);
  }
  shape.append({a.sym_size(-2), b.sym_size(-1)});
  return shape;
}

// Allocates and computes a product whose arguments are right.
Tensor compute(const Entry& step, const Shape& shape, at::ScalarType type, const Tensor& a,
               const Tensor& b, bool transpose_b, const Epilogue& epilogue) {
  if (a.is_meta()) return at::empty_symint(shape, a.options().dtype(type));
  check_reachable(a);
  const at::IntArrayRef sizes = c10::asIntArrayRefUnchecked(shape);
  const int64_t rows = c10::multiply_integers(sizes.begin(), sizes.end() - 1);
  TORCH_CHECK_VALUE(
      a.numel() == 0 || b.numel() == 0 || std::max({rows, b.size(-2), b.size(-1)}) <= kLargestSize,
      "a product of ", shape_of(a), " and ", shape_of(b), " has a size above 2^30");
  Tensor out = at::empty(sizes, a.options().dtype(type));
  multiply(step, Matrices(a), transpose_b ? Matrices(b).transposed() : Matrices(b), epilogue, out);
  return out;
}

Tensor matmul_kernel(const Tensor& a, const Tensor& b, OutType out_dtype, StepName step) {
  check_float("a", a);
  const Entry& entry = find_entry("matmul", step, "a", a);
  check_like("b", b, "a", a);
  const at::ScalarType type = out_dtype.value_or(a.scalar_type());
  if (type != a.scalar_type()) {
    TORCH_CHECK_TYPE(type == at::kFloat, "out_dtype must be torch.float32 or a's ",
                     name_of(a.scalar_type()), ", not ", name_of(type));
    TORCH_CHECK_VALUE(takes(entry, "output"), "step ", entry.step, " cannot give an out_dtype of ",
                      name_of(type), ": step 25 can");
  }
  return compute(entry, broadcast_product(a, b), type, a, b, false, {});
}

void check_gated(const Tensor& weight) {
  TORCH_CHECK_VALUE(weight.dim() != 2 || weight.sym_size(0) % 2 == 0,
                    "weight must have an even number of rows, but is ", shape_of(weight));
}

Activation activation_of(int64_t code) {
  TORCH_CHECK_VALUE(code >= 0 && code < static_cast<int64_t>(Activation::kCustom),
                    "there is no activation ", code);
  return static_cast<Activation>(code);
}

Tensor linear_kernel(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                     int64_t activation, bool gated, StepName step) {
  check_float("x", x);
  const Entry& entry = find_entry("matmul", step, "x", x);
  check_like("weight", weight, "x", x);
  check_layer(x, weight);
  const c10::SymInt n = weight.sym_size(0);
  const Epilogue epilogue{bias.value_or(Tensor()), activation_of(activation), gated};
  if (epilogue.bias.defined()) {
    check_like("bias", epilogue.bias, "x", x);
    TORCH_CHECK_VALUE(epilogue.bias.dim() == 1 && epilogue.bias.sym_size(0) == n,
                      "bias must have the shape ", tuple_of(n), ", not ", shape_of(epilogue.bias));
  }
  if (gated) check_gated(weight);
  return compute(entry, with_last(x, gated ? n / 2 : n), x.scalar_type(), x, weight, true,
                 epilogue);
}

// The tensor as one tall matrix.
Tensor rows_of(const Tensor& x) {
  if (x.dim() == 2) return x;
  c10::SymInt rows = 1;
  for (int64_t dim = 0; dim < x.dim() - 1; ++dim) rows *= x.sym_size(dim);
  return x.reshape_symint({rows, x.sym_size(-1)});
}

Tensor gradient(const Tensor& left, const Tensor& right, bool column_major, StepName step) {
  if (column_major) return matmul(right.mT(), left.mT(), std::nullopt, step).mT();
  return matmul(left, right, std::nullopt, step);
}

// Autograd itself sums a gradient over the dimensions in which its tensor was broadcast.
struct MatmulGradients : torch::autograd::Function<MatmulGradients> {
  static Tensor forward(AutogradContext* context, const Tensor& a, const Tensor& b,
                        OutType out_dtype, StepName step) {
    context->save_for_backward({if_needed(a, b), if_needed(b, a)});
    Saved{is_column_major(a) && a.dim() == b.dim(), is_column_major(b), b.dim() == 2, step}.put(
        *context);
    const BelowAutograd below;
    return matmul(a, b, out_dtype, step);
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list tensors = context->get_saved_variables();
    const Tensor& a = tensors[0];
    const Tensor& b = tensors[1];
    const Saved saved = Saved::get(*context);
    const Tensor grad = gradients[0].to((a.defined() ? a : b).scalar_type());
    variable_list results(4);
    if (context->needs_input_grad(0)) {
      results[0] = gradient(grad, b.mT(), saved.a_column_major, saved.step);
    }
    if (context->needs_input_grad(1)) {
      // For one matrix, the sum over the batch is part of the product's own.
      const auto flat = [&](const Tensor& x) { return saved.b_is_matrix ? rows_of(x) : x; };
      results[1] = gradient(flat(a).mT(), flat(grad), saved.b_column_major, saved.step);
    }
    return results;
  }
};

struct LinearGradients : torch::autograd::Function<LinearGradients> {
  static Tensor forward(AutogradContext* context, const Tensor& x, const Tensor& weight,
                        const std::optional<Tensor>& bias, bool relu, StepName step) {
    const BelowAutograd below;
    const Activation activation = relu ? Activation::kRelu : Activation::kNone;
    Tensor out = fused_linear(x, weight, bias, static_cast<int64_t>(activation), false, step);
    context->save_for_backward({if_needed(x, weight), if_needed(weight, x), relu ? out : Tensor()});
    Saved{x.dim() == 2 && is_column_major(x), is_column_major(weight), true, step}.put(*context);
    if (bias && bias->requires_grad()) context->saved_data["trains bias"] = true;
    return out;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list tensors = context->get_saved_variables();
    const Tensor& x = tensors[0];
    const Tensor& weight = tensors[1];
    const Tensor& after_relu = tensors[2];
    const Saved saved = Saved::get(*context);
    const Tensor& given = gradients[0];
    const Tensor grad =
        rows_of(after_relu.defined() ? at::threshold_backward(given, after_relu, 0) : given);
    variable_list results(5);
    if (context->needs_input_grad(0)) {
      results[0] = gradient(grad, weight, saved.a_column_major, saved.step);
      if (given.dim() != 2)
        results[0] = results[0].view_symint(with_last(given, weight.sym_size(1)));
    }
    if (context->needs_input_grad(1)) {
      results[1] = gradient(grad.mT(), rows_of(x), saved.b_column_major, saved.step);
    }
    if (context->saved_data.count("trains bias") != 0 && context->needs_input_grad(2)) {
      results[2] = grad.sum(0);
    }
    return results;
  }
};

// Whether a gradient is wanted is decided inside the operator. So a graph that was traced without
// gradients can later be run with them.
Tensor matmul_autograd(const Tensor& a, const Tensor& b, OutType out_dtype, StepName step) {
  if (needs_gradient("matmul", {a, b})) return MatmulGradients::apply(a, b, out_dtype, step);
  const BelowAutograd below;
  return matmul(a, b, out_dtype, step);
}

Tensor linear_autograd(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                       int64_t code, bool gated, StepName step) {
  if (!needs_gradient("linear", {x, weight, bias.value_or(Tensor())})) {
    const BelowAutograd below;
    return fused_linear(x, weight, bias, code, gated, step);
  }
  if (gated) check_gated(weight);
  // ReLU's gradient follows from its output. The others need their input, which fusing would lose.
  const Activation activation = activation_of(code);
  const bool relu = activation == Activation::kRelu && !gated;
  Tensor sums = LinearGradients::apply(x, weight, bias, relu, step);
  return relu ? sums : activate(sums, activation, gated);
}

Tensor matmul_autocast(const Tensor& a, const Tensor& b, OutType out_dtype, StepName step) {
  return below_autocast(matmul, autocast(a), autocast(b), out_dtype, step);
}

Tensor linear_autocast(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                       int64_t activation, bool gated, StepName step) {
  const std::optional<Tensor> cast_bias = bias ? autocast(*bias) : bias;
  return below_autocast(fused_linear, autocast(x), autocast(weight), cast_bias, activation, gated,
                        step);
}

TORCH_LIBRARY_FRAGMENT(gemm_steps, library) {
  define(library, "matmul", "(Tensor a, Tensor b, ScalarType? out_dtype, str? step) -> Tensor",
         matmul_kernel, matmul_autograd, matmul_autocast);
  // DTensor's cache of shardings ignores the options before the first `int`, so that comes first.
  define(library, "fused_linear",
         "(Tensor x, Tensor weight, Tensor? bias, int activation, bool gated, str? step) -> Tensor",
         linear_kernel, linear_autograd, linear_autocast);
}

}  // namespace
}  // namespace products

Tensor matmul(const Tensor& a, const Tensor& b, std::optional<at::ScalarType> out_dtype,
              StepName step) {
  static const auto op = find_operator<decltype(matmul)>("gemm_steps::matmul");
  return op.call(a, b, out_dtype, step);
}

Tensor fused_linear(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                    int64_t activation, bool gated, StepName step) {
  static const auto op = find_operator<decltype(fused_linear)>("gemm_steps::fused_linear");
  return op.call(x, weight, bias, activation, gated, step);
}

}  // namespace binding
