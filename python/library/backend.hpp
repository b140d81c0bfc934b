// SPDX-License-Identifier: MIT
/// @file
/// What the library of kernels offers the binding. That library knows CUDA and not torch, and the
/// binding knows torch and not CUDA. So the same binding drives a GPU or the emulator.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "allocator.cuh"

namespace binding {

/// The type of an operation's input.
enum class Type { kFp32, kFp16, kBf16, kFp8 };

/// One function of a step or of the library.
struct Entry {
  std::string_view operation;
  std::string_view step;    ///< Its number, or "" for the library.
  std::string_view fields;  ///< The FIELDS of its line of `add_step` or `add_tuned`.
  Type type;
  /// Takes the operation's struct, with `void` for its element type. Returns a `cudaError_t`.
  int (*run)(const void* args, gemm_steps::Allocator* allocator, void* stream);
};

/// A tensor from its first element to its last. The emulator lets a kernel touch nothing else.
struct Range {
  const char* name;
  const void* data;
  int64_t elements;
  int64_t element_bytes;
  bool writable;
};

/// A call, and where it runs.
struct Call {
  const Entry* entry;
  const void* args;
  gemm_steps::Allocator* allocator;
  int device;
  void* stream;
  std::span<const Range> tensors;  ///< Only for the emulator.
};

/// How a call went.
struct Outcome {
  const char* error = nullptr;  ///< Null once the work is queued. It lasts until the next call.
  bool no_kernel = false;       ///< The error is that this GPU runs none of the entry's code.
};

/// A library of kernels.
struct Backend {
  bool emulated;  ///< Whether its tensors are in host memory.
  std::span<const Entry> entries;
  Outcome (*launch)(const Call& call);
  int (*capability)(int device);  ///< Such as 90.
};

/// Every function that a library of kernels has.
std::span<const Entry> entries();

}  // namespace binding

/// The one symbol that a library of kernels exports.
extern "C" const binding::Backend* gemm_steps_backend();
