// SPDX-License-Identifier: MIT
/// @file
/// The arguments that steps 29 and 30 take. Each of them defines, in its own namespace,
///
///     cudaError_t attention(const Attention<__half>& args, cudaStream_t stream = nullptr);
///
/// and the same for `__nv_bfloat16`. The meaning is that of PyTorch's
/// `scaled_dot_product_attention`.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "allocator.cuh"

namespace gemm_steps {

/// A tensor of [batch, heads, length, depth] in device memory. The elements of a row are next to
/// each other, and every stride counts elements.
template <typename T>
struct Heads {
  T* data = nullptr;         ///< The first element.
  int64_t batch_stride = 0;  ///< From one sequence of the batch to the next.
  int64_t head_stride = 0;   ///< From one head to the next.
  int row_stride = 0;        ///< From one query, or one key, to the next. At least the depth.
};

/// out = softmax(scale * Q * K^T) * V, for each head of each sequence. The softmax is over the keys
/// that a query sees. A query that sees no key gives 0.
template <typename T>
struct Attention {
  int batch = 1;      ///< The number of sequences.
  int heads = 1;      ///< The heads of Q and of the output.
  int key_heads = 0;  ///< The heads of K and of V: a divisor of `heads`, or 0 for as many.
  int queries = 0;    ///< The rows of one head of Q and of the output.
  int keys = 0;       ///< The rows of one head of K and of V.
  int depth = 0;      ///< The columns of all four: 64 or 128.

  Heads<const T> q{};  ///< With a stride of 0, all sequences or all heads share one matrix.
  Heads<const T> k{};  ///< The same. Head h of Q uses head h / (heads / key_heads).
  Heads<const T> v{};  ///< The same.
  Heads<T> out{};      ///< No two of its rows may overlap.

  bool causal = false;           ///< Query i sees keys 0 to i only, whatever the two lengths are.
  std::optional<float> scale{};  ///< From -2^127 to 2^127. If it is empty, 1 / sqrt(depth).

  /// Null, or at least workspace_bytes() at a multiple of 128 bytes, for the aligned copies.
  void* workspace = nullptr;
  /// Supplies any scratch memory that `workspace` does not. If it is null, the stream's pool does.
  Allocator* allocator = nullptr;

  // The last two fields describe a cache of keys. The library takes both, and step 30 the second.
  // A step that does not take a field returns cudaErrorNotSupported.

  /// Null, or each sequence's number of keys, in device memory. A length is clamped to 0 to `keys`,
  /// and no row of K or V past it is read. The host never reads the lengths, so a captured graph
  /// can be replayed with others.
  const int* key_lengths = nullptr;
  /// A causal mask that is aligned with the end of each sequence's keys: the last query sees all of
  /// them, the query before it one fewer, and so on. With this, `causal` makes no difference.
  bool causal_from_end = false;
};

/// A tensor that is stored as [batch, heads, length, depth], with no gaps.
template <typename T>
Heads<T> contiguous_heads(T* data, int heads, int length, int depth) {
  return {data, int64_t{heads} * length * depth, int64_t{length} * depth, depth};
}

/// The heads of K and of V.
template <typename T>
int key_heads_of(const Attention<T>& x) {
  return x.key_heads == 0 ? x.heads : x.key_heads;
}

/// What the scores are multiplied by.
template <typename T>
float scale_of(const Attention<T>& x) {
  return x.scale.value_or(static_cast<float>(1 / std::sqrt(static_cast<double>(x.depth))));
}

/// How Q, K or V lies in memory.
template <typename T>
struct StoredHeads {
  Heads<const T> tensor;  ///< With a stride of 0 wherever the count below is 1.
  int batch;              ///< The sequences that are stored: 1 if all share one.
  int heads;              ///< The same for the heads.
  int length;             ///< The rows of a head.
  int depth;              ///< Its columns.

  /// Whether every row starts on a 16-byte boundary.
  [[nodiscard]] bool aligned() const {
    return reinterpret_cast<uintptr_t>(tensor.data) % 16 == 0 &&
           (tensor.batch_stride | tensor.head_stride | tensor.row_stride) % 8 == 0;
  }
  /// The bytes of an aligned copy, or 0 if none is needed. They stop at 2^60, and so never wrap.
  [[nodiscard]] size_t copy_bytes() const {
    const double bytes = 1.0 * sizeof(T) * batch * heads * length * depth;
    return aligned() ? 0 : static_cast<size_t>(std::min(bytes, 0x1p60));
  }
};

/// How a call's `tensor` is stored, given its heads and its length.
template <typename T>
StoredHeads<T> stored_heads(const Attention<T>& x, Heads<const T> tensor, int heads, int length) {
  if (x.batch == 1) tensor.batch_stride = 0;
  if (heads == 1) tensor.head_stride = 0;
  return {tensor, tensor.batch_stride == 0 ? 1 : x.batch, tensor.head_stride == 0 ? 1 : heads,
          length, x.depth};
}

/// The scratch memory that a call with valid arguments takes: a copy of each of Q, K and V that is
/// not aligned, and nothing else.
template <typename T>
size_t workspace_bytes(const Attention<T>& x) {
  return stored_heads(x, x.q, x.heads, x.queries).copy_bytes() +
         stored_heads(x, x.k, key_heads_of(x), x.keys).copy_bytes() +
         stored_heads(x, x.v, key_heads_of(x), x.keys).copy_bytes();
}

/// Whether each stride of the output, from the least up, steps over all that the lesser ones span.
template <typename T>
bool output_rows_are_apart(const Attention<T>& x) {
  std::pair<int64_t, int> axes[] = {
      {x.out.batch_stride, x.batch}, {x.out.head_stride, x.heads}, {x.out.row_stride, x.queries}};
  std::sort(axes, axes + 3);
  int64_t span = x.depth;
  for (const auto& [stride, count] : axes) {
    if (count == 1) continue;
    if (stride < span || stride > (INT64_MAX - span) / (count - 1)) return false;
    span += stride * (count - 1);
  }
  return true;
}

/// Whether the sizes are in range, the depth is 64 or 128, the key heads divide the heads, the
/// scale is in range, no stride is negative, and no two rows of the output overlap.
template <typename T>
bool valid_arguments(const Attention<T>& x) {
  const auto [least, most] = std::minmax({x.batch, x.heads, x.key_heads, x.queries, x.keys});
  if (least < 0 || most > 1 << 30 || (x.depth != 64 && x.depth != 128)) return false;
  if (x.key_heads != 0 && x.heads % x.key_heads != 0) return false;
  const float scale = scale_of(x);  // the steps multiply it by log2(e)
  if (std::isnan(scale) || std::abs(scale) > 0x1p127f) return false;
  if (reinterpret_cast<uintptr_t>(x.workspace) % 128 != 0) return false;
  if (reinterpret_cast<uintptr_t>(x.key_lengths) % sizeof(int) != 0) return false;
  const auto valid = [&](const auto& tensor) {
    return tensor.batch_stride >= 0 && tensor.head_stride >= 0 && tensor.row_stride >= x.depth;
  };
  if (!valid(x.q) || !valid(x.k) || !valid(x.v) || !valid(x.out)) return false;
  return x.batch == 0 || x.heads == 0 || x.queries == 0 || output_rows_are_apart(x);
}

}  // namespace gemm_steps
