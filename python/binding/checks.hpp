// SPDX-License-Identifier: MIT
/// @file
/// The checks that several operators make, and the words of their errors.
#pragma once

#include <string>

#include "operators.hpp"

namespace binding {

/// Sizes that may be symbolic.
using Shape = c10::SymDimVector;

/// The most that a kernel takes for any size.
constexpr int64_t kLargestSize = 1 << 30;

/// As Python prints it: "torch.float16".
std::string name_of(at::ScalarType type);

/// As Python prints it: "(4, 8)".
std::string tuple_of(c10::SymIntArrayRef sizes);

/// A tensor's shape, as Python prints it.
std::string shape_of(const Tensor& tensor);

/// A tensor's shape, with another last size.
Shape with_last(const Tensor& tensor, c10::SymInt last);

/// Refuses a tensor that is not BF16, FP16 or FP32.
void check_float(const char* name, const Tensor& tensor);

/// Refuses a tensor that is not BF16 or FP16.
void check_16_bits(const char* name, const Tensor& tensor);

/// Refuses a tensor that is not int32 or int64.
void check_integers(const char* name, const Tensor& tensor);

/// Refuses a tensor that is not on the device of the call's first.
void check_device(const char* name, const Tensor& tensor, const char* first_name,
                  const Tensor& first);

/// Refuses a tensor that has not the type and the device of the call's first.
void check_like(const char* name, const Tensor& tensor, const char* first_name,
                const Tensor& first);

/// Refuses an input and a weight that do not make a linear layer.
void check_layer(const Tensor& x, const Tensor& weight);

}  // namespace binding
