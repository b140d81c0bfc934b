// SPDX-License-Identifier: MIT
// The Python module. Its functions reach the same operators as `torch.ops.gemm_steps`, but without
// packing their arguments into a list, which takes as long as a launch.
#include <ATen/PythonTorchFunctionTLS.h>
#include <torch/csrc/Exceptions.h>
#include <torch/csrc/autograd/python_variable.h>
#include <torch/csrc/utils/pybind.h>
#include <torch/csrc/utils/python_numbers.h>

#include <algorithm>
#include <array>
#include <vector>

#include "dispatch.hpp"
#include "launch.hpp"

namespace binding {
namespace {

// As torch's own functions do, it lets other threads run, and raises the Python kind of each error.
template <auto kFunction>
void add_function(pybind11::module_& module, const char* name) {
  module.def(name, torch::wrap_pybind_function_no_gil(*kFunction));
}

// Whether autograd has to see a call with this tensor.
bool is_watched(const Tensor& tensor) {
  return (tensor.requires_grad() && at::GradMode::is_enabled()) || tensor._fw_grad(0).defined();
}

// int4_linear(x, packed) for plain tensors in plain inference, and None for any other call. torch's
// own 4-bit product spends next to nothing beside its launch, so this one cannot afford Python's
// checks or pybind11's conversions.
PyObject* int4_linear_if_plain(PyObject* /*module*/, PyObject* const* args, Py_ssize_t count) {
  HANDLE_TH_ERRORS
  if (count != 4 || !std::all_of(args, args + 3, THPVariable_CheckExact) ||
      !PyLong_CheckExact(args[3]) || at::impl::torch_function_mode_enabled() ||
      c10::impl::tls_is_dispatch_key_included(c10::DispatchKey::FuncTorchDynamicLayerFrontMode)) {
    Py_RETURN_NONE;
  }
  // Copies, since the first copy of a tensor needs Python's lock, and later ones do not.
  const std::array<Tensor, 3> tensors{THPVariable_Unpack(args[0]), THPVariable_Unpack(args[1]),
                                      THPVariable_Unpack(args[2])};
  if (is_watched(tensors[0]) || is_watched(tensors[2])) Py_RETURN_NONE;
  const int64_t n = THPUtils_unpackLong(args[3]);
  return THPVariable_Wrap([&] {
    const pybind11::gil_scoped_release unlocked;
    const BelowAutograd below;
    return int4_linear(tensors[0], tensors[1], tensors[2], n);
  }());
  END_HANDLE_TH_ERRORS
}

PyMethodDef plain_functions[] = {
    {"int4_linear_if_plain",
     reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(int4_linear_if_plain)),
     METH_FASTCALL, nullptr},
    {},
};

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
  add_function<attention>(module, "attention");
  add_function<grouped_mm>(module, "grouped_mm");
  add_function<experts>(module, "experts");
  if (PyModule_AddFunctions(module.ptr(), plain_functions) != 0)
    throw pybind11::error_already_set();
}

}  // namespace binding
