// SPDX-License-Identifier: MIT
/// @file
/// What a lab is given, and how it shows its results.
#pragma once

#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

#include "common/backend/backend.hpp"
#include "common/backend/device.hpp"
#include "common/gpu/timer.hpp"
#include "common/registry/step.hpp"

/// Small experiments on the hardware. Each is one source file and one program.
namespace bench::labs {

/// Stands in a table for a value that there is none of.
inline constexpr double kNone = std::numeric_limits<double>::quiet_NaN();

/// A column of numbers.
struct Column {
  std::string key;    ///< its counter in the results file
  std::string title;  ///< its title on the screen
  int decimals = 0;   ///< how many the screen shows
};

/// A row of numbers.
struct Row {
  std::string label;           ///< unique in its table
  std::vector<double> values;  ///< one for each column
};

/// A table. In the results file each row is a benchmark, named "key/label".
struct Table {
  std::string key;              ///< unique in its lab
  std::string caption;          ///< says what the numbers are
  std::string labels;           ///< the title of the rows' labels
  std::vector<Column> columns;  ///< the numbers' titles
  std::vector<Row> rows{};      ///< the numbers
};

/// The GPU lacks something that the lab is about.
class CannotRun : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One run of a lab.
struct Lab {
  harness::Backend& gpu;        ///< fills and checks matrices
  harness::Device device;       ///< the facts about it
  bool once = false;            ///< a profiler is watching: launch each case once, and time none
  std::vector<Table> tables{};  ///< those shown so far

  /// Prints a table, and keeps it for the results file.
  void show(const Table& table);

  /// The median of some bursts of launches.
  [[nodiscard]] harness::Sample time(const harness::Timer::Enqueue& enqueue, int bursts = 5) const;

  /// The median of some of a timer's samples.
  [[nodiscard]] harness::Sample median_of(harness::Timer& timer, int samples) const;

  /// A count for the whole GPU and one launch, as a rate for one SM and one tick of its clock.
  [[nodiscard]] double per_clock(double count, const harness::Sample& sample) const {
    return count / device.sms / (sample.seconds * sample.clock_mhz * 1e6);
  }

  /// One of the GPU's attributes.
  [[nodiscard]] static int attribute(cudaDeviceAttr which);

  /// GPU memory that is filled with zeros.
  [[nodiscard]] static std::shared_ptr<void> zeros(size_t bytes);

  /// Checks a step on a problem with ragged edges, since a wrong kernel gets no speed.
  /// @throws CannotRun if the GPU lacks the step's instructions
  void verify(const harness::Step& step, harness::DType dtype) const;
};

/// @throws CannotRun on any other GPU
inline void require_hopper(const Lab& lab) {
  if (lab.device.capability != 90) throw CannotRun("its kernels need an H100 or H200");
}

/// The lab's name, as in `make lab NAME=...`. Each lab's source file defines it.
const char* lab_name();

/// The experiment itself, which each lab's source file defines too.
void run(Lab& lab);

}  // namespace bench::labs
