// SPDX-License-Identifier: MIT
/// @file
/// Finds a function in the library of kernels, and calls it on torch's stream with torch's memory.
#pragma once

#include <initializer_list>
#include <string>

#include "backend.hpp"
#include "operators.hpp"

namespace binding {

/// Opens a library of kernels, which all later calls use.
void open_backend(const std::string& path);

/// The library of kernels that is open.
const Backend& backend();

/// The torch type of an entry's input.
at::ScalarType type_of(const Entry& entry);

/// Whether an entry takes one of its operation's optional fields, such as "layout".
bool takes(const Entry& entry, std::string_view field);

/// The function of a step, or else of the library, for the type of a call's first tensor.
const Entry& find_entry(std::string_view operation, StepName step, const char* name,
                        const Tensor& first);

/// Refuses a tensor that the library of kernels cannot reach.
void check_reachable(const Tensor& tensor);

/// Integers as a kernel takes them: contiguous, and of 32 bits. The kernel clamps them to 0 to
/// `most`, but one of 64 bits must not wrap before it gets there.
Tensor as_int32(const Tensor& counts, int64_t most);

/// A tensor that a call touches, and what the emulator calls it. It may be undefined.
struct Touched {
  const char* name;
  const Tensor& tensor;
  bool written = false;
};

/// Queues a call on the current stream of its first tensor's device. `args` is the operation's
/// struct, with `void` for its element type.
void launch(const Entry& entry, const void* args, std::initializer_list<Touched> tensors);

}  // namespace binding
