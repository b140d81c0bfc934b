// SPDX-License-Identifier: MIT
/// @file
/// What the command line asks for.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "common/problem/problem.hpp"
#include "common/registry/step.hpp"

/// The programs behind `make bench`, `make try` and the step executables.
namespace bench {

/// The programs differ in a few flags.
enum class Program {
  kLadder,  ///< has every step, and flags to choose among them
  kSingle,  ///< has one step, which it can also explain or launch once
  kJudge,   ///< is like kLadder, and first tries a reader's kernel
};

/// A checked command line.
struct Request {
  harness::Problem problem;  ///< the operation and its fields, with no type or shape yet
  std::shared_ptr<const harness::Suite> suite;  ///< where the shapes come from, if from a suite
  std::vector<harness::Shape> shapes;           ///< empty for the backend's default
  std::vector<const harness::Step*> steps;      ///< empty for the default
  std::vector<harness::DType> dtypes;           ///< empty for the default
  std::string backend = "auto";                 ///< for harness::open_backend
  bool sustained = false;                       ///< time without rests
  int repeats = 0;                              ///< samples for each row; 0 for the default
  std::vector<double> peaks;                    ///< FLOP per second for each type, if overridden
  double emulator_limit = 0;                    ///< the most multiply-adds that the emulator may do
  std::string json_path;                        ///< where to save the results, if anywhere
  std::string json_folder;                      ///< or a folder in which to save them as SUITE.json
  bool print_json = false;                      ///< print them in place of the table
  bool explain = false;                         ///< say what bounds the kernel
  bool timeline = false;                ///< and save what each warp of an SM does along time
  bool once = false;                    ///< launch it once, for a profiler
  bool all_cases = true;                ///< try a reader's kernel on more than the problems above
  const harness::Step* goal = nullptr;  ///< the step whose idea a reader's kernel should show
  bool is_drill = false;                ///< whether it should meet the drills' goal instead

  /// The suite's name, or "ladder" if there is none.
  [[nodiscard]] std::string suite_name() const { return suite != nullptr ? suite->name : "ladder"; }
  /// Whether the shapes were drawn from a seed.
  [[nodiscard]] bool is_random() const { return suite != nullptr && suite->draw != nullptr; }
  /// Whether to search for the tuned baseline. That takes longer than the rest, so only a suite
  /// of chosen shapes does.
  [[nodiscard]] bool finds_best() const { return suite != nullptr && !is_random(); }
};

/// Reads the command line, and hands Google Benchmark its own flags. Returns nothing after
/// `--help` or `--list`.
/// @throws harness::UsageError
std::optional<Request> parse_request(Program program, int argc, const char* const* argv);

}  // namespace bench
