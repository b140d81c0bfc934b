// SPDX-License-Identifier: MIT
/// @file
/// Attention in FP64, and how far from it a kernel may be. It shares no code with the steps, and
/// has no online softmax: one pass over the keys finds a row's largest score, and a second sums.
#pragma once

#include "common/ops/attention/attention.hpp"
#include "common/ops/gemm/reference.hpp"

namespace harness::attention {

/// What the bound needs to know of one query. A weight is e^(score - top), so the largest is 1.
struct Row {
  double top = -HUGE_VAL;  ///< the largest score
  double terms = 0;        ///< the largest sum of |scale * q * k| that makes up a score
  double total = 0;        ///< the sum of the weights
};

/// The sums, over the keys that a query sees, for one element of the output.
struct Sums {
  double value = 0;     ///< of weight * v
  float magnitude = 0;  ///< of |weight * v|
  float squares = 0;    ///< of (weight * v)^2
  float plain = 0;      ///< of |v|

  /// Adds one key. Each number comes in both precisions, because a GPU is slow to convert.
  HARNESS_PORTABLE void add(double weight, double v, float rough_weight, float rough_v) {
    const float term = rough_weight * rough_v;
    value += weight * v;
    magnitude += fabsf(term);
    squares += term * term;
    plain += fabsf(rough_v);
  }
};

/// One element of the output, from a kernel that sums in FP32 and rounds its weights to `dtype`.
HARNESS_PORTABLE inline Expectation expect_average(const Sums& sums, const Row& row, int depth,
                                                   int keys, DType dtype) {
  if (keys == 0) return {0, 0};
  const double value = sums.value / row.total;
  const double magnitude = sums.magnitude / row.total;
  // A score that is off by x changes its weight by the factor e^x, both in the sum of the terms and
  // in the total. Those two sums, with their exponentials and rescalings, have their own errors.
  // With one key, the factor cancels.
  const double off = keys == 1 ? 0 : expm1(2 * gemm::summing_error(depth, row.terms, DType::kFp32));
  const double in_fp32 = off * (magnitude + fabs(value)) +
                         gemm::summing_error(keys, magnitude + fabs(value), DType::kFp32);
  // Rounding a weight changes its term by one roundoff at most. Many such changes add up like a
  // random walk, and what they have in common changes the value by one roundoff at most.
  const double walk = fmin(magnitude, 4 * sqrt(static_cast<double>(sums.squares)) / row.total);
  const double rounding = roundoff_of(dtype) * (walk + fabs(value));
  // A weight that is too small for the type is off by half of the smallest number instead.
  const double underflow = (dtype == DType::kFp16 ? 0x1p-25 : 0x1p-126) * sums.plain / row.total;
  return {value, in_fp32 + rounding + underflow};
}

/// One head of Q, K or V.
struct Input {
  const uint16_t* data;  ///< its first element
  int ld;                ///< from one row to the next
  DType dtype;           ///< FP16 or BF16

  /// The value of an element.
  [[nodiscard]] HARNESS_PORTABLE float at(int row, int col) const {
    const uint32_t bits = data[int64_t{row} * ld + col];
    return dtype == DType::kFp16 ? decode(DType::kFp16, bits) : decode(DType::kBf16, bits);
  }
};

/// A call whose reference is wanted. A `head` counts through all the sequences.
struct Task {
  /// For a call with filled tensors.
  Task(const Call& call, Reference reference)
      : args(args_of(call)),
        mask(call.problem),
        group(call.problem.whole("group")),
        scale(call.problem.number("scale") / std::sqrt(args.depth)),
        output(call.output()),
        out(reference) {}

  Args args;      ///< of the call
  Mask mask;      ///< from the problem, and not from the lengths in memory
  int group;      ///< the heads of Q that share one of K and V
  double scale;   ///< multiplies the scores
  Tensor output;  ///< where the call writes
  Reference out;  ///< where the result goes

  /// How many keys a query sees.
  [[nodiscard]] HARNESS_PORTABLE int seen_by(int head, int query) const {
    return mask.seen_by(head / args.heads, query);
  }

  /// The Q, K or V that a head uses.
  [[nodiscard]] HARNESS_PORTABLE Input input(Operand operand, int head) const {
    const auto& tensor = operand == kQ ? args.q : (operand == kK ? args.k : args.v);
    const int within = head % args.heads / (operand == kQ ? 1 : group);
    return {tensor.data + offset(tensor, head / args.heads, within, {}), tensor.row_stride,
            output.dtype};
  }

  /// Stores what one element should be.
  HARNESS_PORTABLE void store(int head, Position at, const Sums& sums, const Row& row) const {
    const Position place = output.position_of(
        output.first + offset(args.out, head / args.heads, head % args.heads, at));
    const int keys = seen_by(head, static_cast<int>(at.row));
    out.set(place.row * output.cols + place.col,
            expect_average(sums, row, args.depth, keys, output.dtype));
  }

 private:
  template <typename T>
  HARNESS_PORTABLE static int64_t offset(const gemm_steps::Heads<T>& tensor, int sequence, int head,
                                         Position at) {
    return sequence * tensor.batch_stride + head * tensor.head_stride + at.row * tensor.row_stride +
           at.col;
  }
};

/// For tensors in host memory.
void work_out_on_cpu(const Task& task);

/// The same in device memory. Only a build with CUDA defines it.
void work_out_on_gpu(const Task& task);

}  // namespace harness::attention
