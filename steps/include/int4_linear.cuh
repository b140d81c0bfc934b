// SPDX-License-Identifier: MIT
/// @file
/// The arguments that step 28 takes, and how to pack a checkpoint's weights for it. The step
/// defines, in the namespace `gemm_steps::int4_weights`,
///
///     cudaError_t int4_linear(const Int4Linear<__half>& args, cudaStream_t stream = nullptr);
///
/// and the same for `__nv_bfloat16`. Nothing is named `int4`, because CUDA has a type of that name.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#include "allocator.cuh"

namespace gemm_steps {

constexpr int kInt4Group = 128;  ///< So many neighbours in a row of W share one scale.
constexpr int kInt4Strip = 16;   ///< So many rows of W are packed together.

/// C = A * transpose(W), where W has n rows of k, as in `nn.Linear`. Each weight is an integer from
/// -8 to 7 times the scale of its group. Every pointer is to device memory.
template <typename T>
struct Int4Linear {
  int m = 0;                          ///< The rows of A and of C: one for each token.
  int n = 0;                          ///< The rows of W, and the columns of C.
  int k = 0;                          ///< The columns of A and of W: a multiple of 128.
  const T* a = nullptr;               ///< Row-major.
  int lda = 0;                        ///< The elements from one row of A to the next.
  const uint32_t* weights = nullptr;  ///< From pack_int4(), at a multiple of 16 bytes.
  const T* scales = nullptr;          ///< The same.
  T* c = nullptr;                     ///< Row-major. It is never read.
  int ldc = 0;                        ///< The elements from one row of C to the next.
  Allocator* allocator =
      nullptr;  ///< Supplies scratch memory. If it is null, the stream's pool does.
};

/// Whether the sizes are in range, k is whole groups, each leading dimension holds a row, and what
/// was packed is aligned.
template <typename T>
bool valid_arguments(const Int4Linear<T>& x) {
  const auto [least, most] = std::minmax({x.m, x.n, x.k});
  const auto is_aligned = [](const void* at) { return reinterpret_cast<uintptr_t>(at) % 16 == 0; };
  return least >= 0 && most <= 1 << 30 && x.k % kInt4Group == 0 && x.lda >= x.k && x.ldc >= x.n &&
         is_aligned(x.weights) && is_aligned(x.scales);
}

/// W in the order in which step 28 reads it, in host memory. Its rows are padded to whole strips.
template <typename T>
struct PackedInt4 {
  std::vector<uint32_t> weights;  ///< For each group and each strip, 2 x 32 lanes x 4 words.
  std::vector<T> scales;          ///< For each group and each strip, rows 0, 8, 1, 9 ... 7, 15.
};

/// Packs the tensors of a symmetric compressed-tensors checkpoint. Do it once, and copy the two
/// vectors to the GPU.
/// @param n the rows of W
/// @param k its columns
/// @param weight_packed n x k / 8 words. Each has 8 integers plus 8, the first in its lowest bits.
/// @param weight_scale n x k / 128 scales
/// @throws std::invalid_argument if k is not whole groups, or a tensor has another size
template <typename T>
PackedInt4<T> pack_int4(int n, int k, const std::vector<int32_t>& weight_packed,
                        const std::vector<T>& weight_scale) {
  const auto require = [&](bool holds, const char* what) {
    if (holds) return;
    throw std::invalid_argument("pack_int4 with n = " + std::to_string(n) +
                                " and k = " + std::to_string(k) + ": " + what);
  };
  require(n >= 0 && k >= 0, "a size is negative");
  require(k % kInt4Group == 0, "k must be whole groups of 128");
  const size_t rows = n;
  const size_t groups = k / kInt4Group;
  require(weight_packed.size() == rows * (k / 8), "weight_packed must have n x k / 8 words");
  require(weight_scale.size() == rows * groups, "weight_scale must have n x k / 128 scales");

  const size_t strips = (rows + kInt4Strip - 1) / kInt4Strip;
  PackedInt4<T> packed{std::vector<uint32_t>(groups * strips * 256),
                       std::vector<T>(groups * strips * kInt4Strip)};
  for (size_t row = 0; row < rows; ++row) {
    const size_t lower = row / 8 % 2;  // rows r and r + 8 share their words
    for (size_t group = 0; group < groups; ++group) {
      const size_t piece = group * strips + row / kInt4Strip;
      packed.scales[piece * kInt4Strip + row % 8 * 2 + lower] = weight_scale[row * groups + group];
      for (size_t col = 0; col < kInt4Group; col += 2) {
        // Where mma.sync wants this pair: in which of a group's 8 steps, lane and register.
        const size_t step = col / 16;
        const size_t lane = row % 8 * 4 + col % 8 / 2;
        const size_t reg = col / 8 % 2 * 2 + lower;
        const uint32_t word = weight_packed[(row * groups + group) * 16 + col / 8];
        const uint32_t pair = word >> (4 * (col % 8));
        const uint32_t apart = (pair & 0x0f) | (pair & 0xf0) << 12;  // one in each half
        packed.weights[piece * 256 + step / 4 * 128 + lane * 4 + step % 4] |= apart << (4 * reg);
      }
    }
  }
  return packed;
}

}  // namespace gemm_steps
