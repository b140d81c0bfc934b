// SPDX-License-Identifier: MIT
/// @file
/// All that the harness knows of what is computed. Each folder of common/ops/ implements it.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common/binding.hpp"
#include "common/case.hpp"
#include "common/compare.hpp"

namespace harness {

/// One overload of an operation. Its tensors' types are those that Operation::tensors() gives.
struct Signature {
  DType dtype;  ///< of the inputs; it names the overload, and its section of a table
  DType sums;   ///< its accuracy: a result is held to the error of adding in this type
  Peak peak;    ///< the arithmetic that a kernel is taken to use, unless its step names another
  int needs;    ///< the least compute capability that has these types, as 80 for 8.0
};

/// An argument other than the shape and the tensors. It is a flag, and is saved with results.
struct Field {
  std::string name;       ///< such as "alpha"
  float usual;            ///< its value unless a problem says otherwise
  std::string meaning;    ///< for `--help`
  bool rounds = true;     ///< whether another value than the usual may make a result inexact
  bool optional = false;  ///< whether only a step that lists it under FIELDS takes another value
  bool counts = false;    ///< whether it is a whole number from 1, by which the work multiplies
  /// If it is typed as a word: the words for 0, 1 and so on. One that ends in "custom" is for a
  /// reader's file alone.
  std::vector<std::string> choices{};

  /// The value that a user means.
  /// @throws UsageError
  [[nodiscard]] float parse(const std::string& text) const;

  /// A value as a user would type it.
  [[nodiscard]] std::string show(float value) const;
};

/// A flag whose text is no number. The operation keeps it, and may change the fields to match.
struct TextFlag {
  std::string name;                                       ///< such as "formula"
  std::string meaning;                                    ///< for `--help`
  std::function<void(const std::string&, Fields&)> take;  ///< throws UsageError for a bad text
};

/// Another function than the operation's own that a reader may define, as a judging site asks. It
/// takes packed, aligned tensors that are not empty, has no stream, and reports no error.
struct Form {
  std::string name;           ///< of its struct in the folder's other_forms.cuh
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

/// Something that steps compute.
class Operation {
 public:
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

  /// The overload for these inputs.
  /// @throws UsageError if there is none
  [[nodiscard]] const Signature& signature(DType dtype) const;

  std::string name;                     ///< of its folder, and of its steps' function
  std::string base;                     ///< the operation that it is without its optional fields
  std::string limits;                   ///< what nearest() enforces, as in "K must be even"
  Shape gpu_shape{4096, 4096, 4096};    ///< what a GPU runs unless it is told
  Shape emulator_shape{256, 256, 256};  ///< and the emulator
  bool loops_over_n = false;            ///< whether a kernel's mainloop runs along n, and not k
  std::vector<Signature> signatures;    ///< in the order of a report's sections
  std::vector<Field> fields;            ///< its other arguments
  std::vector<TextFlag> text_flags;     ///< and what else a user may say of them
  std::vector<Form> forms;              ///< what else `make try` takes
  std::vector<Suite> suites;            ///< its lists of shapes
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
