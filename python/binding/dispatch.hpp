// SPDX-License-Identifier: MIT
/// @file
/// What every operator has to do with torch's dispatcher, autocast and autograd.
#pragma once

#include <ATen/autocast_mode.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

#include "operators.hpp"

namespace binding {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

/// While one of these lives, an operator goes to its kernel, and autograd learns nothing of it.
using BelowAutograd = at::AutoDispatchBelowADInplaceOrView;

/// Finds an operator, which is slow enough to do once.
template <typename Signature>
c10::TypedOperatorHandle<Signature> find_operator(const char* name) {
  return c10::Dispatcher::singleton().findSchemaOrThrow(name, "").typed<Signature>();
}

/// Defines an operator. Its `kernel` also gets meta and fake tensors, whose sizes may be symbolic,
/// and for those it stops after the checks and the allocation. Where the CPU is wrong, it says so.
template <typename Signature>
void define(torch::Library& library, const std::string& name, const char* signature,
            Signature* kernel, Signature* with_autograd, Signature* with_autocast = nullptr) {
  using Key = c10::DispatchKey;
  library.def((name + signature).c_str(), {at::Tag::pt2_compliant_tag});
  for (const Key key : {Key::CUDA, Key::CPU, Key::Meta}) library.impl(name.c_str(), key, kernel);
  library.impl(name.c_str(), Key::Autograd, with_autograd);
  if (with_autocast == nullptr) return;
  for (const Key key : {Key::AutocastCUDA, Key::AutocastCPU}) {
    library.impl(name.c_str(), key, with_autocast);
  }
}

/// Casts a tensor as autocast does for torch's own products, which keep a cast weight until its
/// block ends. `type` takes the place of autocast's own.
inline Tensor autocast(const Tensor& tensor, std::optional<at::ScalarType> type = std::nullopt) {
  const at::DeviceType device = tensor.is_cuda() ? at::kCUDA : at::kCPU;
  if (!at::autocast::is_autocast_enabled(device)) return tensor;
  const at::ScalarType own = at::autocast::get_autocast_dtype(device);
  return at::autocast::cached_cast(type.value_or(own), tensor, device);
}

/// Calls an operator on arguments that autocast has dealt with.
template <typename Function, typename... Args>
Tensor below_autocast(Function function, Args&&... args) {
  const c10::impl::ExcludeDispatchKeyGuard no_autocast(c10::autocast_dispatch_keyset);
  return function(std::forward<Args>(args)...);
}

/// Whether autograd must record a call with these inputs. Some of them may be undefined.
inline bool needs_gradient(const char* name, at::TensorList inputs) {
  bool needed = false;
  for (const Tensor& input : inputs) {
    if (!input.defined()) continue;
    TORCH_CHECK_NOT_IMPLEMENTED(!input._fw_grad(0).defined(), name,
                                " has no derivative in forward mode AD or functorch transforms");
    needed = needed || input.requires_grad();
  }
  return needed && at::GradMode::is_enabled();
}

/// Ties the results of an operator that is only for inference to its inputs. Without that, autograd
/// would take the gradient through it to be 0.
struct NoGradient : torch::autograd::Function<NoGradient> {
  static variable_list forward(AutogradContext* context, const char* name,
                               const variable_list* results, at::TensorList /*inputs*/) {
    context->saved_data["name"] = name;
    return *results;
  }
  static variable_list backward(AutogradContext* context, const variable_list& /*gradients*/) {
    TORCH_CHECK(false, context->saved_data["name"].toStringRef(),
                " has no gradient, but a backward pass reached it");
  }
};

/// What autograd does for an operator that has one result and no gradient.
template <typename Run>
Tensor without_gradient(const char* name, at::TensorList inputs, Run run) {
  const bool needed = needs_gradient(name, inputs);
  Tensor result = [&] {
    const BelowAutograd below;
    return run();
  }();
  if (!needed) return result;
  const variable_list results{std::move(result)};
  return NoGradient::apply(name, &results, inputs)[0];
}

}  // namespace binding
