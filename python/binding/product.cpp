// SPDX-License-Identifier: MIT
#include "product.hpp"

#include <ATen/ops/gelu.h>
#include <ATen/ops/silu.h>
#include <c10/util/accumulate.h>

#include <climits>

#include "checks.hpp"
#include "launch.hpp"

namespace binding {
namespace {

using at::IntArrayRef;
using gemm_steps::Activation;

constexpr int64_t kTileRows = 128;

// An operand is empty if the step cannot read it where it lies.
struct Layout {
  int64_t m;
  int64_t batch;
  std::optional<Operand> a;
  std::optional<Operand> b;
};

// The one stride that steps through all but the last `inner` dimensions of `x`, once they are
// broadcast to `sizes`.
std::optional<int64_t> single_stride(IntArrayRef sizes, const Matrices& x, size_t inner) {
  int64_t stride = 0;
  int64_t count = 1;
  for (size_t back = 1; back <= sizes.size(); ++back) {
    const int64_t size = sizes[sizes.size() - back];
    const auto dim = static_cast<int64_t>(x.sizes.size() - inner - back);
    const int64_t step = dim >= 0 && x.sizes[dim] > 1 ? x.strides[dim] : 0;
    if (count == 1) stride = step;
    if (size > 1 && step != stride * count) return std::nullopt;
    count *= size;
  }
  return stride;
}

// Empty unless the matrix is row-major. The stride of a dimension of size 1 means nothing.
std::optional<int> leading_dimension(int64_t rows, int64_t cols, int64_t down, int64_t across) {
  if (across != 1 && cols > 1) return std::nullopt;
  if (rows == 1) return (cols + 7) / 8 * 8;
  if (down < cols || down > INT_MAX) return std::nullopt;
  return down;
}

std::optional<Operand> operand_of(const Matrices& x, int64_t rows, std::optional<int64_t> down,
                                  std::optional<int64_t> stride, bool transposes) {
  if (!down || !stride) return std::nullopt;
  const int64_t cols = x.sizes.back();
  const int64_t across = x.strides.back();
  const auto by_rows = leading_dimension(rows, cols, *down, across);
  const auto by_cols = transposes ? leading_dimension(cols, rows, across, *down) : std::nullopt;
  // A vector can be read either way. The step has to copy it only if its rows are not aligned.
  if (by_cols && (!by_rows || *by_rows % 8 != 0)) return Operand{*by_cols, true, *stride};
  if (by_rows) return Operand{*by_rows, false, *stride};
  return std::nullopt;
}

int64_t rows_of(const Matrices& x) { return x.sizes.end()[-2]; }
int64_t down_in(const Matrices& x) { return x.strides.end()[-2]; }

// How to launch `a @ b`, whose leading dimensions broadcast to `outer`. Neither is empty.
Layout find_layout(IntArrayRef outer, const Matrices& a, const Matrices& b, bool transposes) {
  const int64_t m = rows_of(a);
  const int64_t count = c10::multiply_integers(outer);
  const auto stride_a = single_stride(outer, a, 2);
  const auto stride_b = single_stride(outer, b, 2);
  const auto in_b = operand_of(b, rows_of(b), down_in(b), stride_b, transposes);

  // Products that share B are one tall product, if the rows of all their As are evenly spaced.
  if (count > 1 && stride_b == 0 && stride_a != 0) {
    at::DimVector rows(outer);
    rows.push_back(m);
    const auto tall = operand_of(a, count * m, single_stride(rows, a, 1), 0, transposes);
    // If they are not, a copy of A costs less than a mostly empty tile for each product.
    if (tall || m < kTileRows) return {count * m, 1, tall, in_b};
  }
  return {m, count, operand_of(a, m, down_in(a), stride_a, transposes), in_b};
}

// A row-major copy, with one matrix for the whole batch or else one for each product.
Matrices copy_of(const Matrices& x, IntArrayRef outer) {
  const Tensor view = x.tensor.as_strided(x.sizes, x.strides);
  if (view.numel() == rows_of(x) * x.sizes.back()) return Matrices(view.contiguous());
  at::DimVector sizes(outer);
  sizes.append({rows_of(x), x.sizes.back()});
  return Matrices(view.expand(sizes).contiguous());
}

void launch_product(const Entry& step, const Layout& layout, const Operand& in_a, const Tensor& a,
                    const Operand& in_b, const Tensor& b, int64_t k, const Epilogue& epilogue,
                    const Tensor& out) {
  const Tensor bias = epilogue.bias.defined() ? epilogue.bias.contiguous() : Tensor();
  gemm_steps::Matmul<void> args;
  args.m = layout.m;
  args.n = out.size(-1);
  args.k = k;
  args.lda = in_a.ld;
  args.transpose_a = in_a.transposed;
  args.ldb = in_b.ld;
  args.transpose_b = in_b.transposed;
  args.ldc = args.n;
  args.bias = bias.defined() ? bias.const_data_ptr() : nullptr;
  args.activation = epilogue.activation;
  args.gated = epilogue.gated;
  args.fp32_output = out.scalar_type() == at::kFloat;

  const int64_t stride_c = layout.m * args.n;
  if (layout.batch > 1 && takes(step, "batch")) {
    args.batch = layout.batch;
    args.stride_a = in_a.stride;
    args.stride_b = in_b.stride;
    args.stride_c = stride_c;
  }
  for (int64_t index = 0; index < layout.batch; index += args.batch) {
    args.a = static_cast<const char*>(a.const_data_ptr()) + index * in_a.stride * a.element_size();
    args.b = static_cast<const char*>(b.const_data_ptr()) + index * in_b.stride * b.element_size();
    args.c = static_cast<char*>(out.data_ptr()) + index * stride_c * out.element_size();
    launch(step, &args, {{"A", a}, {"B", b}, {"the bias", bias}, {"C", out, true}});
  }
}

}  // namespace

Matrices::Matrices(Tensor whole)
    : tensor(std::move(whole)), sizes(tensor.sizes()), strides(tensor.strides()) {
  if (sizes.size() > 1) return;
  sizes.insert(sizes.begin(), 1);
  strides.insert(strides.begin(), 0);
}

Matrices Matrices::transposed() const {
  Matrices turned = *this;
  std::swap(turned.sizes.end()[-2], turned.sizes.back());
  std::swap(turned.strides.end()[-2], turned.strides.back());
  return turned;
}

std::pair<Tensor, Operand> readable(const Matrices& x, bool transposes) {
  const IntArrayRef outer(x.sizes.data(), x.sizes.size() - 2);
  const auto found = operand_of(x, rows_of(x), down_in(x), single_stride(outer, x, 2), transposes);
  return found ? std::pair{x.tensor, *found} : readable(copy_of(x, outer), transposes);
}

void multiply(const Entry& step, Matrices a, Matrices b, const Epilogue& epilogue,
              const Tensor& out) {
  if (out.numel() == 0) return;
  const int64_t k = a.sizes.back();
  const bool has_epilogue =
      epilogue.bias.defined() || epilogue.activation != Activation::kNone || epilogue.gated;
  if (has_epilogue && (k == 0 || !takes(step, "epilogue"))) {
    const Tensor sums = epilogue.gated ? out.new_empty_symint(with_last(out, b.sizes.back())) : out;
    multiply(step, std::move(a), std::move(b), {}, sums);
    if (epilogue.bias.defined()) sums.add_(epilogue.bias);
    out.copy_(activate(sums, epilogue.activation, epilogue.gated));
    return;
  }
  if (k == 0) {
    out.zero_();
    return;
  }

  const IntArrayRef outer = out.sizes().slice(0, std::max<int64_t>(out.dim() - 2, 0));
  const bool transposes = takes(step, "layout");
  while (true) {
    const Layout layout = find_layout(outer, a, b, transposes);
    if (layout.a && layout.b) {
      launch_product(step, layout, *layout.a, a.tensor, *layout.b, b.tensor, k, epilogue, out);
      return;
    }
    if (layout.b) {
      a = copy_of(a, outer);
    } else if (transposes && down_in(b) == 1) {  // as attention's keys are: copy them as they lie
      b = copy_of(b.transposed(), outer).transposed();
    } else {
      b = copy_of(b, outer);
    }
  }
}

Tensor activate(const Tensor& sums, Activation activation, bool gated) {
  if (gated) {
    const std::vector<Tensor> halves = sums.chunk(2, -1);
    return activate(halves.front(), activation, false) * halves.back();
  }
  switch (activation) {
    case Activation::kRelu:
      return sums.relu();
    case Activation::kGelu:
      return at::gelu(sums);
    case Activation::kGeluTanh:
      return at::gelu(sums, "tanh");
    case Activation::kSilu:
      return at::silu(sums);
    default:
      return sums;
  }
}

}  // namespace binding
