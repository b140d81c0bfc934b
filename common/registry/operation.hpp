// SPDX-License-Identifier: MIT
/// @file
/// All that the harness knows of what is computed. Each folder of common/ops/ implements it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/problem/case.hpp"
#include "common/registry/binding.hpp"
#include "common/registry/manifest.hpp"
#include "common/verify/compare.hpp"

namespace harness {

/// One overload of an operation. Its tensors' types are those that Operation::tensors() gives.
struct Signature {
  DType dtype;  ///< of the inputs; it names the overload, and its section of a table
  DType sums;   ///< its accuracy: a result is held to the error of adding in this type
  Peak peak;    ///< the arithmetic that a kernel is taken to use, unless its step names another
  int needs;    ///< the least compute capability that has these types, as 80 for 8.0
};

/// Another function than the operation's own that a reader may define, as a judging site asks. It
/// takes packed, aligned tensors that are not empty, has no stream, and reports no error.
struct Form {
  std::string name;           ///< of its struct in gemm's other_forms.cuh
  std::string title;          ///< what a report calls it
  bool takes_fields = false;  ///< whether the operation's fields are among its arguments
};

/// A named list of shapes, which may be shown as a grid.
struct Suite {
  std::string name;                                ///< what `SUITE=` calls it
  std::vector<Shape> shapes{};                     ///< row by row, if it is a grid
  std::vector<std::string> titles{};               ///< of all the grid's columns; none for a list
  std::vector<std::vector<std::string>> labels{};  ///< the first cells of each of its rows
  std::vector<Fields> fields{};  ///< for each shape, if they have their own; then all shapes differ
  std::vector<std::string> kinds{};        ///< one word for each shape, if it is random
  uint32_t seed = 0;                       ///< from which its shapes were drawn, if it is random
  Suite (*draw)(uint32_t seed) = nullptr;  ///< the same suite from another seed, if it is random
};

/// What a row of a table is there for.
enum class Part {
  kStep,      ///< it is what is being measured
  kBaseline,  ///< the library as one would first call it, which ratios are against
  kRival,     ///< another way to get the result from the library
  kTuned,     ///< the fastest of the library's many kernels; only suites take the time to find it
};

/// What a user gets from a library, with the same types and layout.
struct Baseline {
  std::string name;  ///< of its row
  Part part;         ///< anything but a step
  double bytes;      ///< GPU memory that it holds beside the tensors
  std::function<std::vector<Launcher>()> candidates;  ///< the fastest of these is taken
};

/// A problem that is like one that failed, and what it tells if the kernel gets it right.
struct WhatIf {
  Problem problem;      ///< differs in one respect
  std::string verdict;  ///< a sentence or two
};

/// Another way to read the tensors, which a kernel from elsewhere may have been written for.
struct Meaning {
  PerTensor transposed;  ///< 1 for each tensor that it takes to be stored column by column
  std::string verdict;   ///< a sentence or two
};

/// Something that steps compute.
class Operation : public Options {
 public:
  /// Starts from what its folder declares.
  explicit Operation(const Options& options) : Options(options) {}
  virtual ~Operation() = default;

  /// Each tensor's name, type, role and extents. The one that is written comes last.
  [[nodiscard]] virtual std::vector<Tensor> tensors(const Problem& problem) const = 0;

  /// The useful arithmetic, with a multiply-add counted as two.
  [[nodiscard]] virtual double flops(const Problem& problem) const = 0;

  /// The nearest problem within the operation's `limits`, with other sizes, fields or strides.
  [[nodiscard]] virtual Problem nearest(Problem problem) const { return problem; }

  /// Calls a function with the parameters that the folder's signature.cmake declares.
  [[nodiscard]] virtual Launcher bind(Address address) const = 0;

  /// Works out each element of the output in FP64, with a bound on its error. The call's tensors
  /// and the reference are in the target's memory.
  virtual void compute_reference(Target target, const Call& call, Reference reference) const = 0;

  /// The kBaseline first. Empty in a build without CUDA.
  [[nodiscard]] virtual std::vector<Baseline> baselines(const Problem& problem) const = 0;

  /// What every step must get right, in any order.
  [[nodiscard]] virtual std::vector<Case> cases(DType dtype) const = 0;

  /// Variations that single out the usual causes of a wrong result, from the likeliest.
  [[nodiscard]] virtual std::vector<WhatIf> what_ifs(const Problem& problem) const = 0;

  /// Takes what a user gave for one of `text_flags`, if anything. It may change the fields.
  /// @throws UsageError
  virtual void take_text(const std::string& /*flag*/, const std::string& /*text*/,
                         Problem& /*problem*/) const {}

  /// The overload for these inputs.
  /// @throws UsageError if there is none
  [[nodiscard]] const Signature& signature(DType dtype) const;

  std::string limits;                 ///< what nearest() enforces, as in "K must be even"
  bool loops_over_n = false;          ///< whether a kernel's mainloop runs along n, and not k
  std::vector<Signature> signatures;  ///< in the order of a report's sections
  std::vector<Form> forms;            ///< what else `make try` takes
  std::vector<Meaning> meanings;      ///< tried on a cube when a result is wrong
  std::vector<Suite> suites;          ///< one for each of `suite_names`
};

/// Sets a problem's fields from words such as "layout=nt".
/// @throws UsageError
void set_fields(Problem& problem, const std::vector<std::string>& words);

/// The library as one would first call it for a problem: its operation's first baseline.
Launcher usual_baseline(const Problem& problem);

/// Called before `main` by each operation that is linked into the program.
bool add_operation(std::unique_ptr<const Operation> operation);

/// The operation of this name, which must be linked into the program.
const Operation& find_operation(std::string_view name);

/// The operation of a program that has only one, or one and its base, as those of bench/ do.
const Operation& sole_operation();

}  // namespace harness
