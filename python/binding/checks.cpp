// SPDX-License-Identifier: MIT
#include "checks.hpp"

namespace binding {

std::string name_of(at::ScalarType type) {
  return c10::str("torch.", c10::getDtypeNames(type).first);
}

std::string tuple_of(c10::SymIntArrayRef sizes) {
  return "(" + c10::Join(", ", sizes) + (sizes.size() == 1 ? ",)" : ")");
}

std::string shape_of(const Tensor& tensor) { return tuple_of(tensor.sym_sizes()); }

Shape with_last(const Tensor& tensor, c10::SymInt last) {
  Shape shape(tensor.sym_sizes().begin(), tensor.sym_sizes().end());
  shape.back() = std::move(last);
  return shape;
}

void check_float(const char* name, const Tensor& tensor) {
  const at::ScalarType type = tensor.scalar_type();
  TORCH_CHECK_TYPE(type == at::kBFloat16 || type == at::kHalf || type == at::kFloat, name,
                   " must be bfloat16, float16 or float32, not ", name_of(type));
}

void check_16_bits(const char* name, const Tensor& tensor) {
  const at::ScalarType type = tensor.scalar_type();
  TORCH_CHECK_TYPE(type == at::kBFloat16 || type == at::kHalf, name,
                   " must be bfloat16 or float16, not ", name_of(type));
}

void check_integers(const char* name, const Tensor& tensor) {
  const at::ScalarType type = tensor.scalar_type();
  TORCH_CHECK_TYPE(type == at::kInt || type == at::kLong, name, " must be int32 or int64, not ",
                   name_of(type));
}

void check_device(const char* name, const Tensor& tensor, const char* first_name,
                  const Tensor& first) {
  TORCH_CHECK_VALUE(tensor.device() == first.device(), name, " is on ", tensor.device(), ", but ",
                    first_name, " is on ", first.device());
}

void check_like(const char* name, const Tensor& tensor, const char* first_name,
                const Tensor& first) {
  TORCH_CHECK_TYPE(tensor.scalar_type() == first.scalar_type(), name, " is ",
                   name_of(tensor.scalar_type()), ", but ", first_name, " is ",
                   name_of(first.scalar_type()));
  check_device(name, tensor, first_name, first);
}

void check_layer(const Tensor& x, const Tensor& weight) {
  TORCH_CHECK_VALUE(weight.dim() == 2 && x.dim() > 0 && x.sym_size(-1) == weight.sym_size(1),
                    "x must be (..., K) and weight (N, K), but are ", shape_of(x), " and ",
                    shape_of(weight));
}

}  // namespace binding
