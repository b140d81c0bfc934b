// SPDX-License-Identifier: MIT
// The Python module. Its functions reach the same operators as `torch.ops.gemm_steps`, but without
// packing their arguments into a list, which takes as long as a launch.
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/utils/pybind.h>

#include <vector>

#include "launch.hpp"
#include "operators.hpp"

namespace binding {
namespace {

// As torch's own functions do, it lets other threads run, and raises the Python kind of each error.
template <auto kFunction>
void add_function(pybind11::module_& module, const char* name) {
  module.def(name, torch::wrap_pybind_function_no_gil(*kFunction));
}

Tensor int4_linear_of_size(const Tensor& x, const Tensor& weights, const Tensor& scales,
                           int64_t n) {
  return int4_linear(x, weights, scales, n);
}

bool is_emulated() { return backend().emulated; }

int capability(int device) { return backend().capability(device); }

// An operation's steps, each with a type that it takes. The library's has no number.
std::vector<std::pair<std::string_view, at::ScalarType>> list_steps(std::string_view operation) {
  std::vector<std::pair<std::string_view, at::ScalarType>> found;
  for (const Entry& entry : backend().entries) {
    if (entry.operation == operation) found.emplace_back(entry.step, type_of(entry));
  }
  return found;
}

}  // namespace

PYBIND11_MODULE(_binding, module) {
  add_function<open_backend>(module, "open");
  add_function<is_emulated>(module, "is_emulated");
  add_function<capability>(module, "capability");
  add_function<list_steps>(module, "steps");
  add_function<matmul>(module, "matmul");
  add_function<fused_linear>(module, "fused_linear");
  add_function<quantize_fp8>(module, "quantize_fp8");
  add_function<fp8_linear>(module, "fp8_linear");
  add_function<int4_linear_of_size>(module, "int4_linear");
  add_function<attention>(module, "attention");
}

}  // namespace binding
