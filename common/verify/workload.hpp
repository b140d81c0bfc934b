// SPDX-License-Identifier: MIT
/// @file
/// A problem's tensors and FP64 result, on which any number of kernels can be checked.
#pragma once

#include <vector>

#include "common/backend/backend.hpp"
#include "common/verify/verdict.hpp"

namespace harness {

/// The tensors of a problem, unfilled but for any Tensor::words. On the emulator they hold zeros,
/// in pages that cost nothing until they are touched.
class Unfilled : public Call {
 public:
  /// Allocates them.
  Unfilled(Backend& backend, const Problem& wanted);

 private:
  std::vector<Memory> memory_;
};

/// The tensors of a problem, filled, in a backend's memory.
class Operands : public Unfilled {
 public:
  /// Allocates and fills them.
  Operands(Backend& backend, const Problem& wanted);

  /// The memory that they take.
  static double bytes_for(const Problem& wanted);
};

/// Operands with their FP64 result.
class Workload {
 public:
  /// Fills the tensors and works out the result.
  /// @throws UsageError, before allocating, if they do not fit
  Workload(Backend& backend, const Problem& problem);

  /// The memory that a workload takes.
  static double bytes_for(const Problem& problem);

  /// Resets the output, calls the launcher, and compares every buffer with what it should hold.
  Verdict check(const Launcher& launcher);

  /// Whether the output still holds what it held before the last check's call.
  bool output_is_untouched();

  /// Whether the last check's output would have been right, had these tensors been transposed.
  /// They must be square. The workload serves for no check after this.
  bool output_fits(const PerTensor& transposed);

  /// The problem and its tensors.
  [[nodiscard]] const Call& call() const { return operands_; }

 private:
  [[nodiscard]] Reference reference() const;

  Backend& backend_;
  Operands operands_;
  Memory values_;
  Memory tolerances_;
};

/// @throws UsageError if the backend has less memory free than this problem needs
void require_memory(const Backend& backend, const Problem& problem, double bytes);

}  // namespace harness
