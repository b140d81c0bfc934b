// SPDX-License-Identifier: MIT
/// @file
/// What the forward pass of a product keeps for its backward pass.
#pragma once

#include "dispatch.hpp"

namespace binding {

/// What a backward pass must know beside its tensors. A gradient gets its tensor's layout, since
/// autograd would transpose it from another.
struct Saved {
  bool a_column_major;
  bool b_column_major;
  bool b_is_matrix;
  StepName step;

  void put(AutogradContext& context) const {
    context.saved_data["form"] = a_column_major | b_column_major << 1 | b_is_matrix << 2;
    if (step) context.saved_data["step"] = *step;
  }
  static Saved get(AutogradContext& context) {
    const int64_t bits = context.saved_data["form"].toInt();
    const auto found = context.saved_data.find("step");
    return {(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0,
            found == context.saved_data.end() ? StepName() : found->second.toStringView()};
  }
};

/// Whether the elements of a column are closer together than those of a row.
inline bool is_column_major(const Tensor& x) {
  return x.dim() >= 2 && x.sym_stride(-2) < x.sym_stride(-1);
}

/// An operand is kept only if the other one needs a gradient.
inline Tensor if_needed(const Tensor& operand, const Tensor& other) {
  return other.requires_grad() ? operand : Tensor();
}

}  // namespace binding
