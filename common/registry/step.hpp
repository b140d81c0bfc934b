// SPDX-License-Identifier: MIT
/// @file
/// The steps that are linked into this program, with their types erased.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/registry/operation.hpp"

namespace harness {

/// A line of steps/CMakeLists.txt or library/CMakeLists.txt, or a reader's file, with its compiled
/// code.
struct Step {
  std::string name{};                 ///< such as "08_warp_tiling"
  std::string parent{};               ///< the number of the step that it adds its idea to, if any
  std::string op = "gemm";            ///< what it computes
  std::string idea{};                 ///< what it adds, in one line
  std::vector<std::string> fields{};  ///< the optional fields that it takes
  int capability = 0;                 ///< the compute capability that it needs, as 75 for 7.5
  bool exact = false;              ///< whether it needs that very capability, as `wgmma` needs 9.0
  const Form* form = nullptr;      ///< a reader's function may have one, and then promises less
  std::optional<Peak> own_peak{};  ///< what its speed is measured against, if it says
  std::map<std::pair<Target, DType>, Launcher> launchers{};  ///< one for each build and type

  /// What it computes.
  [[nodiscard]] const Operation& operation() const;

  /// Whether it is a reader's file, which states no needs, and not a step of ours.
  [[nodiscard]] bool is_a_readers() const { return capability == 0; }

  /// Whether it is gemm_steps::tuned's function for its operation. These all have one name.
  [[nodiscard]] bool is_the_library() const { return name == "tuned"; }

  /// Its name, which for the library has the operation too, as in "tuned_fp8".
  [[nodiscard]] std::string unique_name() const {
    return is_the_library() ? name + "_" + op : name;
  }

  /// Whether a user's word is one of its names.
  [[nodiscard]] bool is_meant_by(std::string_view text) const;

  /// Whether it was built for this target and type.
  [[nodiscard]] bool has(Target target, DType dtype) const {
    return launchers.contains({target, dtype});
  }

  /// Its function for this target and type.
  [[nodiscard]] const Launcher& launcher(Target target, DType dtype) const {
    return launchers.at({target, dtype});
  }

  /// What its speed in this type is measured against, on a GPU of compute capability `of_gpu`.
  [[nodiscard]] Peak peak(DType dtype, int of_gpu) const;

  /// Why it cannot take a problem's fields; empty if it can. A reader's file states no needs, and
  /// refuses for itself.
  [[nodiscard]] std::string lacks(const Problem& problem) const;

  /// Whether it is tested on a problem unasked. An operation with no base may gain optional fields,
  /// which a reader's file need not know of, and so is not tried with.
  [[nodiscard]] bool is_tried_on(const Problem& problem) const;

  /// Why a GPU of this compute capability cannot run it in this type; empty if it can.
  [[nodiscard]] std::string obstacle(int gpu_capability, DType dtype) const;

  /// The `GPU=` of a card that runs it.
  [[nodiscard]] const char* card_for_it() const { return capability == 100 ? "b200" : "h100"; }
};

/// Every step that is linked into the program, ordered by name.
std::vector<const Step*> all_steps();

/// The step that a user means by "8", "08", "warp_tiling" or "steps/08_warp_tiling.cu".
/// @throws UsageError if there is none
const Step& find_step(std::string_view text);

/// Of steps that a GPU can run, the best for it. One that was written for that very architecture
/// beats any that is portable, and otherwise the later wins.
const Step* best_of(const std::vector<const Step*>& runnable);

}  // namespace harness
