// SPDX-License-Identifier: MIT
/// @file
/// The arithmetic of the epilogue that step 25 spells out, for one row of a warp's fragments.
#pragma once

#include <cuda_runtime.h>

#include "../activations.cuh"
#include "../matmul.cuh"

namespace gemm_steps {

/// acc = activation(alpha * acc + bias). The left half of the fragments starts at column `col` of
/// C, and the right half `shift` columns further on. If the layer is gated, the right half is the
/// up projection of the same columns, and multiplies the left.
template <typename T, int kFragments>
__device__ void finish(float (&acc)[kFragments][4], const Matmul<T>& args, int col, int shift) {
  constexpr int kHalf = kFragments / 2;
  const auto for_each_pair = [&](auto action) {
#pragma unroll
    for (int v = 0; v < 4 * kHalf; ++v) {
      const int offset = v / 4 * 8 + threadIdx.x % 4 * 2 + v % 2;  // from `col`
      action(acc[v / 4][v % 4], acc[kHalf + v / 4][v % 4], col + offset);
    }
  };

  if (args.alpha != 1) {
    for_each_pair([&](float& left, float& right, int) { left *= args.alpha, right *= args.alpha; });
  }
  if (args.bias != nullptr) {
    // A column past the edge takes the last one's bias. Its result is never stored.
    const T* right_bias = args.bias + (args.gated ? args.n : 0);
    if (args.gated) shift = 0;
    for_each_pair([&](float& left, float& right, int column) {
      left += static_cast<float>(args.bias[min(column, args.n - 1)]);
      right += static_cast<float>(right_bias[min(column + shift, args.n - 1)]);
    });
  }
  const auto activate = [&](auto f) {
    for_each_pair([&](float& left, float&, int) { left = f(left); });
    if (!args.gated) for_each_pair([&](float&, float& right, int) { right = f(right); });
  };
  if (args.activation == Activation::kRelu) activate([](float x) { return relu(x); });
  if (args.activation == Activation::kGelu) activate([](float x) { return gelu(x); });
  if (args.activation == Activation::kGeluTanh) activate([](float x) { return gelu_tanh(x); });
  if (args.activation == Activation::kSilu) activate([](float x) { return silu(x); });
  if (args.gated) for_each_pair([](float& gate, float& up, int) { gate *= up; });
}

}  // namespace gemm_steps
