// SPDX-License-Identifier: MIT
/// @file
/// The operators of `torch.ops.gemm_steps`. Each function here goes through torch's dispatcher,
/// which applies autocast and autograd, and then reaches the operator's kernel.
#pragma once

#include <ATen/core/Tensor.h>

#include <optional>
#include <string_view>
#include <tuple>

namespace binding {

using at::Tensor;

/// The number of the step to force. Without one, the library picks the kernel.
using StepName = std::optional<std::string_view>;

/// `a @ b`, for operands of two or more dimensions.
Tensor matmul(const Tensor& a, const Tensor& b, std::optional<at::ScalarType> out_dtype,
              StepName step);

/// `activation(x @ weight.T + bias)`, where `activation` is a `gemm_steps::Activation`.
Tensor fused_linear(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
                    int64_t activation, bool gated, StepName step);

/// The values and the scales of x, for blocks of `height` x `width`. No width means whole rows.
std::tuple<Tensor, Tensor> quantize_fp8(const Tensor& x, int64_t height,
                                        std::optional<int64_t> width);

/// A layer on E4M3 values and their scales.
Tensor fp8_linear(const Tensor& x, const Tensor& x_scale, const Tensor& weight,
                  const Tensor& weight_scale);

/// A layer on the three parts of a `PackedInt4`.
Tensor int4_linear(const Tensor& x, const Tensor& weights, const Tensor& scales, c10::SymInt n);

/// Attention's forward pass.
Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, bool is_causal,
                 std::optional<double> scale, StepName step,
                 const std::optional<Tensor>& key_lengths, bool causal_from_end);

/// Products of unequal sizes: (T, K) x (E, K, N) into (T, N), or (M, T) x (T, N) into (E, M, N).
Tensor grouped_mm(const Tensor& a, const Tensor& b, const Tensor& offs, StepName step);

/// A layer of SwiGLU experts.
Tensor experts(const Tensor& x, const Tensor& gate_up, const Tensor& down, const Tensor& chosen,
               const Tensor& weights);

}  // namespace binding
