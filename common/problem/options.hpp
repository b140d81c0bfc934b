// SPDX-License-Identifier: MIT
/// @file
/// What an operation declares in the options.txt of its folder, which `make` reads too. A line has
/// up to three columns, with `|` between them:
///
/// | First | Second | Third |
/// | --- | --- | --- |
/// | `NAME=usual` | `number`, `count`, `text`, or the names that it may be | its meaning |
/// | `shape` | the usual one, and the emulator's | what the three sizes are |
/// | `suites` | their names | |
/// | `optional` | the fields above that only some steps take | |
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "common/problem/problem.hpp"

namespace harness {

/// An argument other than the shape and the tensors. It is a flag, and is saved with results.
struct Field {
  /// What a value may be.
  enum class Kind {
    kNumber,  ///< any float; another than the usual may make a result inexact
    kCount,   ///< a whole number from 1, by which the work multiplies
    kName,    ///< one of `names`; one that ends in "custom" is for a reader's file alone
  };

  std::string name;                  ///< such as "alpha"
  Kind kind = Kind::kNumber;         ///< of its values
  Value usual{};                     ///< its value unless a problem says otherwise
  std::string meaning{};             ///< for `--help`
  std::vector<std::string> names{};  ///< in the order of their numbers in a results file
  bool optional = false;  ///< whether only a step that lists it under FIELDS takes another value

  /// The value that a user means.
  /// @throws UsageError
  [[nodiscard]] Value parse(const std::string& text) const;
};

/// An option whose text the operation reads itself.
struct TextFlag {
  std::string name;     ///< such as "formula"
  std::string meaning;  ///< for `--help`
};

/// The part of an operation that is known without its code.
struct Options {
  /// Reads the text of an options.txt. An operation with a base has all that the base has, and its
  /// own fields are optional.
  Options(std::string_view operation, std::string_view text, const Options* base_options = nullptr);

  std::string name;                      ///< of its folder, and of its steps' function
  std::string base;                      ///< the operation that it is without its optional fields
  Shape gpu_shape;                       ///< the usual one
  Shape emulator_shape;                  ///< what the emulator checks in its place
  std::vector<Field> fields;             ///< its other arguments
  std::vector<TextFlag> text_flags;      ///< and what else a user may say of them
  std::vector<std::string> suite_names;  ///< what `SUITE=` may be
};

}  // namespace harness
