// SPDX-License-Identifier: MIT
// The operator `attention`.
#include "attention.cuh"

#include <ATen/ops/empty.h>

#include <climits>
#include <cmath>

#include "checks.hpp"
#include "dispatch.hpp"
#include "launch.hpp"

namespace binding {
namespace heads {
namespace {

void check_tensors(const Tensor& q, const Tensor& k, const Tensor& v) {
  for (const auto& [name, tensor] : {std::pair{"q", &q}, {"k", &k}, {"v", &v}}) {
    check_like(name, *tensor, "q", q);
    TORCH_CHECK_VALUE(tensor->dim() == 4, name, " must be [batch, heads, length, depth], but is ",
                      shape_of(*tensor));
  }
  const c10::SymInt depth = q.sym_size(3);
  TORCH_CHECK_VALUE(depth == 64 || depth == 128, "the depth must be 64 or 128, but q is ",
                    shape_of(q));
  TORCH_CHECK_VALUE(k.sym_sizes() == v.sym_sizes(), "k of shape ", shape_of(k), " and v of shape ",
                    shape_of(v), " differ");
  TORCH_CHECK_VALUE(k.sym_size(3) == depth, "q has a depth of ", depth, ", but k has ",
                    k.sym_size(3));
  TORCH_CHECK_VALUE(k.sym_size(0) == q.sym_size(0) || k.sym_size(0) == 1,
                    "k must have q's batch of ", q.sym_size(0), ", or 1, but has ", k.sym_size(0));
  const c10::SymInt count = q.sym_size(1);
  TORCH_CHECK_VALUE(count == 0 || (k.sym_size(1) != 0 && count % k.sym_size(1) == 0), "the ",
                    k.sym_size(1), " heads of k must divide the ", count, " heads of q");
}

void check_lengths(const Tensor& lengths, const Tensor& q) {
  check_integers("key_lengths", lengths);
  check_device("key_lengths", lengths, "q", q);
  TORCH_CHECK_VALUE(lengths.dim() == 1 && lengths.sym_size(0) == q.sym_size(0),
                    "key_lengths must have the shape ", tuple_of(q.sym_size(0)), ", not ",
                    shape_of(lengths));
}

// If q's heads lie side by side, so do the output's, and the next layer needs no copy.
Tensor new_output(const Tensor& q) {
  const c10::SymIntArrayRef sizes = q.sym_sizes();
  if (q.sym_stride(1) > 0 && q.sym_stride(1) < q.sym_stride(2)) {
    return at::empty_symint({sizes[0], sizes[2], sizes[1], sizes[3]}, q.options()).transpose(1, 2);
  }
  return at::empty_symint(sizes, q.options());
}

// The tensor itself if each head is a row-major matrix, and otherwise a copy.
Tensor in_rows(const Tensor& x) {
  const bool apart = x.size(2) == 1 || (x.size(3) <= x.stride(2) && x.stride(2) <= INT_MAX);
  return apart && x.stride(3) == 1 ? x : x.contiguous();
}

// The stride of a dimension of size 1 means nothing.
template <typename Void>
gemm_steps::Heads<Void> heads_of(const Tensor& x, Void* data) {
  return {data, x.size(0) > 1 ? x.stride(0) : 0, x.size(1) > 1 ? x.stride(1) : 0,
          static_cast<int>(x.size(2) > 1 ? x.stride(2) : x.size(3))};
}

Tensor kernel(const Tensor& q, const Tensor& k, const Tensor& v, bool is_causal,
              std::optional<double> scale, StepName step, const std::optional<Tensor>& key_lengths,
              bool causal_from_end) {
  check_16_bits("q", q);
  const Entry& entry = find_entry("attention", step, "q", q);
  check_tensors(q, k, v);
  if (key_lengths) check_lengths(*key_lengths, q);
  TORCH_CHECK_VALUE(!step || !(key_lengths || causal_from_end), "step ", entry.step,
                    " takes neither key_lengths nor causal_from_end: the library does");
  TORCH_CHECK_VALUE(!scale || std::abs(*scale) <= 0x1p127,
                    "scale must be finite and within 2^127 of 0, not ", *scale);
  if (q.is_meta()) return new_output(q);
  check_reachable(q);
  TORCH_CHECK_VALUE(std::max({q.size(0), q.size(1), q.size(2), k.size(2)}) <= kLargestSize, "q of ",
                    shape_of(q), " or k of ", shape_of(k), " has a size above 2^30");
  Tensor out = new_output(q);
  if (out.numel() == 0 || k.size(2) == 0) return out.zero_();

  const Tensor queries = in_rows(q);
  const Tensor keys = in_rows(k);
  const Tensor values = in_rows(v);
  const Tensor lengths = key_lengths ? as_int32(*key_lengths, k.size(2)) : Tensor();
  gemm_steps::Attention<void> args;
  args.batch = q.size(0);
  args.heads = q.size(1);
  args.key_heads = k.size(1);
  args.queries = q.size(2);
  args.keys = k.size(2);
  args.depth = q.size(3);
  args.q = heads_of(queries, queries.const_data_ptr());
  args.k = heads_of(keys, keys.const_data_ptr());
  args.v = heads_of(values, values.const_data_ptr());
  args.out = heads_of(out, out.data_ptr());
  args.causal = is_causal;
  if (scale) args.scale = static_cast<float>(*scale);
  args.key_lengths = key_lengths ? lengths.const_data_ptr<int>() : nullptr;
  args.causal_from_end = causal_from_end;
  launch(entry, &args,
         {{"Q", queries},
          {"K", keys},
          {"V", values},
          {"the lengths", lengths},
          {"the output", out, true}});
  return out;
}

Tensor with_autograd(const Tensor& q, const Tensor& k, const Tensor& v, bool is_causal,
                     std::optional<double> scale, StepName step,
                     const std::optional<Tensor>& key_lengths, bool causal_from_end) {
  return without_gradient("attention", {q, k, v}, [&] {
    return attention(q, k, v, is_causal, scale, step, key_lengths, causal_from_end);
  });
}

Tensor with_autocast(const Tensor& q, const Tensor& k, const Tensor& v, bool is_causal,
                     std::optional<double> scale, StepName step,
                     const std::optional<Tensor>& key_lengths, bool causal_from_end) {
  return below_autocast(attention, autocast(q), autocast(k), autocast(v), is_causal, scale, step,
                        key_lengths, causal_from_end);
}

TORCH_LIBRARY_FRAGMENT(gemm_steps, library) {
  define(library, "attention",
         "(Tensor q, Tensor k, Tensor v, bool is_causal, float? scale, str? step,"
         " Tensor? key_lengths=None, bool causal_from_end=False) -> Tensor",
         kernel, with_autograd, with_autocast);
}

}  // namespace
}  // namespace heads

Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, bool is_causal,
                 std::optional<double> scale, StepName step,
                 const std::optional<Tensor>& key_lengths, bool causal_from_end) {
  static const auto op = find_operator<decltype(attention)>("gemm_steps::attention");
  return op.call(q, k, v, is_causal, scale, step, key_lengths, causal_from_end);
}

}  // namespace binding
