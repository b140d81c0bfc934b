// SPDX-License-Identifier: MIT
// The operators `quantize_fp8` and `fp8_linear`.
#include "fp8.cuh"

#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/where.h>

#include <cfloat>
#include <cmath>

#include "checks.hpp"
#include "dispatch.hpp"
#include "launch.hpp"
#include "quantize_fp8.cuh"

namespace binding {
namespace eight_bits {
namespace {

using gemm_steps::kScaleBlock;
using Quantized = std::tuple<Tensor, Tensor>;

c10::SymInt blocks_in(const c10::SymInt& size) { return (size + kScaleBlock - 1) / kScaleBlock; }

void check_whole_blocks(const c10::SymInt& k) {
  TORCH_CHECK_VALUE(k % kScaleBlock == 0, "scales for blocks need a K that is a multiple of ",
                    kScaleBlock, ", not ", k);
}

// A tensor that is not empty, as the matrix that a kernel reads.
struct Matrix {
  Tensor tensor;
  int rows;
  int cols;
  int down;
  int across;

  // It is copied only if the kernel cannot take its strides. Scales may have any.
  Matrix(const Tensor& x, bool needs_rows) : tensor(x) {
    const int64_t width = x.size(-1);
    const int64_t height = x.numel() / width;
    TORCH_CHECK_VALUE(std::max(height, width) <= kLargestSize,
                      "no size may be above 2**30, but a matrix is ", tuple_of({height, width}));
    rows = height;
    down = cols = width;
    across = 1;
    if (x.is_contiguous()) return;
    tensor = x.reshape({height, width});
    const bool has_rows = tensor.stride(1) == 1 && tensor.stride(0) >= width;
    if (std::max(tensor.stride(0), tensor.stride(1)) > kLargestSize || (needs_rows && !has_rows)) {
      tensor = tensor.contiguous();
      return;
    }
    down = tensor.stride(0);
    across = tensor.stride(1);
  }

  [[nodiscard]] gemm_steps::Scales scales() const {
    return {tensor.const_data_ptr<float>(), down, across};
  }
};

// The same bits as the kernel's, for weights that are quantized before they go to the GPU.
void quantize_on_host(const Matrix& x, int64_t height, int64_t width, const Tensor& values,
                      const Tensor& scales) {
  constexpr double kLargest = 448;  // of E4M3
  const Tensor rows = x.tensor.reshape({x.rows, -1, width}).to(at::kFloat);
  Tensor largest = rows.abs().nan_to_num(0, 0).amax(-1);
  const int64_t bands = (x.rows + height - 1) / height;
  largest = at::constant_pad_nd(largest, {0, 0, 0, bands * height - x.rows});
  largest = largest.view({bands, height, -1}).amax(1);
  const Tensor found = at::where(largest > 0, (largest * (1 / kLargest)).clamp_min(FLT_MIN), 1);
  scales.copy_(found.view_as(scales));
  const Tensor by_row = found.repeat_interleave(height, 0).narrow(0, 0, x.rows).unsqueeze(-1);
  // torch's own conversion may turn what lies beyond E4M3's range into NaN.
  values.copy_((rows / by_row).clamp(-kLargest, kLargest).reshape_as(values));
}

Quantized quantize_kernel(const Tensor& x, int64_t height, std::optional<int64_t> width) {
  TORCH_CHECK_VALUE(
      width ? *width == kScaleBlock && (height == 1 || height == kScaleBlock) : height == 1,
      "block must be (1, None), (1, 128) or (128, 128)");
  check_float("x", x);
  TORCH_CHECK_VALUE(height == 1 ? x.dim() > 0 : x.dim() == 2, "x must be ",
                    height == 1 ? "(..., K)" : "(N, K) for blocks of (128, 128)", ", but is ",
                    shape_of(x));
  if (width) check_whole_blocks(x.sym_size(-1));
  Shape blocks = with_last(x, width ? x.sym_size(-1) / *width : 1);
  if (height > 1) blocks[0] = blocks_in(blocks[0]);
  const Tensor values = at::empty_symint(x.sym_sizes(), x.options().dtype(at::kFloat8_e4m3fn));
  const Tensor scales = at::empty_symint(blocks, x.options().dtype(at::kFloat));
  if (x.is_meta()) return {values, scales};
  if (x.numel() == 0) return {values, scales.fill_(1)};

  const Matrix matrix(x, true);
  const int block_cols = width.value_or(matrix.cols);
  if (x.is_cpu() && !backend().emulated) {
    quantize_on_host(matrix, height, block_cols, values, scales);
    return {values, scales};
  }
  check_reachable(x);
  const gemm_steps::QuantizeFp8<void> args{.rows = matrix.rows,
                                           .cols = matrix.cols,
                                           .block_rows = static_cast<int>(height),
                                           .block_cols = block_cols,
                                           .x = matrix.tensor.const_data_ptr(),
                                           .ld = matrix.down,
                                           .values = values.data_ptr(),
                                           .scales = scales.data_ptr<float>()};
  launch(find_entry("quantize_fp8", std::nullopt, "x", x), &args,
         {{"x", matrix.tensor}, {"the values", values, true}, {"the scales", scales, true}});
  return {values, scales};
}

Quantized quantize_autograd(const Tensor& x, int64_t height, std::optional<int64_t> width) {
  const bool needed = needs_gradient("quantize_fp8", x);
  Quantized quantized = [&] {
    const BelowAutograd below;
    return quantize_fp8(x, height, width);
  }();
  if (!needed) return quantized;
  const variable_list results{std::get<0>(quantized), std::get<1>(quantized)};
  const variable_list tied = NoGradient::apply("quantize_fp8", &results, at::TensorList(x));
  return {tied[0], tied[1]};
}

// Says what is wrong with the arguments, or else whether the scales are for blocks.
bool check(const Tensor& x, const Tensor& x_scale, const Tensor& weight,
           const Tensor& weight_scale) {
  const auto check_one = [&](const char* name, const Tensor& tensor, at::ScalarType type) {
    TORCH_CHECK_TYPE(tensor.scalar_type() == type, name, " must be ", name_of(type), ", not ",
                     name_of(tensor.scalar_type()));
    check_device(name, tensor, "x", x);
  };
  check_one("x", x, at::kFloat8_e4m3fn);
  check_one("x_scale", x_scale, at::kFloat);
  check_one("weight", weight, at::kFloat8_e4m3fn);
  check_one("weight_scale", weight_scale, at::kFloat);
  check_layer(x, weight);

  const auto are = [&](const Shape& of_x, const Shape& of_weight) {
    return x_scale.sym_sizes().equals(of_x) && weight_scale.sym_sizes().equals(of_weight);
  };
  const Shape x_rows = with_last(x, 1);
  const Shape weight_rows = with_last(weight, 1);
  if (are(x_rows, weight_rows)) return false;
  const Shape weight_blocks{blocks_in(weight.sym_size(0)), blocks_in(weight.sym_size(1))};
  const Shape x_blocks = with_last(x, weight_blocks[1]);
  TORCH_CHECK_VALUE(are(x_blocks, weight_blocks), "x_scale and weight_scale must have the shapes ",
                    tuple_of(x_rows), " and ", tuple_of(weight_rows), " for rows, or ",
                    tuple_of(x_blocks), " and ", tuple_of(weight_blocks), " for blocks, not ",
                    shape_of(x_scale), " and ", shape_of(weight_scale));
  check_whole_blocks(weight.sym_size(1));
  return true;
}

Tensor linear_kernel(const Tensor& x, const Tensor& x_scale, const Tensor& weight,
                     const Tensor& weight_scale) {
  const bool by_blocks = check(x, x_scale, weight, weight_scale);
  Tensor out = at::empty_symint(with_last(x, weight.sym_size(0)), x.options().dtype(at::kBFloat16));
  if (x.is_meta()) return out;
  check_reachable(x);
  if (x.numel() == 0 || weight.numel() == 0) return out.zero_();

  const Matrix a(x, true);
  const Matrix b(weight, true);
  const Matrix a_scales(x_scale, false);
  const Matrix b_scales(weight_scale, false);
  gemm_steps::ScaledMatmul args;
  args.m = a.rows;
  args.n = args.ldc = b.rows;
  args.k = a.cols;
  args.a = a.tensor.const_data_ptr();
  args.lda = a.down;
  args.b = b.tensor.const_data_ptr();
  args.ldb = b.down;
  args.c = out.data_ptr();
  args.scaling = by_blocks ? gemm_steps::Scaling::kBlocks : gemm_steps::Scaling::kRows;
  args.a_scales = a_scales.scales();
  args.b_scales = b_scales.scales();
  launch(find_entry("fp8", std::nullopt, "x", x), &args,
         {{"A", a.tensor},
          {"B", b.tensor},
          {"A's scales", a_scales.tensor},
          {"B's scales", b_scales.tensor},
          {"C", out, true}});
  return out;
}

Tensor linear_autograd(const Tensor& x, const Tensor& x_scale, const Tensor& weight,
                       const Tensor& weight_scale) {
  return without_gradient("fp8_linear", {x, x_scale, weight, weight_scale},
                          [&] { return fp8_linear(x, x_scale, weight, weight_scale); });
}

TORCH_LIBRARY_FRAGMENT(gemm_steps, library) {
  define(library, "quantize_fp8", "(Tensor x, int height, int? width) -> (Tensor, Tensor)",
         quantize_kernel, quantize_autograd);
  define(library, "fp8_linear",
         "(Tensor x, Tensor x_scale, Tensor weight, Tensor weight_scale) -> Tensor", linear_kernel,
         linear_autograd);
}

}  // namespace
}  // namespace eight_bits

std::tuple<Tensor, Tensor> quantize_fp8(const Tensor& x, int64_t height,
                                        std::optional<int64_t> width) {
  static const auto op = find_operator<decltype(quantize_fp8)>("gemm_steps::quantize_fp8");
  return op.call(x, height, width);
}

Tensor fp8_linear(const Tensor& x, const Tensor& x_scale, const Tensor& weight,
                  const Tensor& weight_scale) {
  static const auto op = find_operator<decltype(fp8_linear)>("gemm_steps::fp8_linear");
  return op.call(x, x_scale, weight, weight_scale);
}

}  // namespace binding
