// SPDX-License-Identifier: MIT
/// @file
/// Each step's speed at its operation's default shape. The build reads it from bench/results/h200/.
#pragma once

#include <map>
#include <string>

namespace bench {

/// A recorded row.
struct RecordedSpeed {
  double gflops = 0;           ///< its speed
  double ratio_to_cublas = 0;  ///< in the same run
};

/// A recorded run of `make bench`.
struct Recording {
  std::string gpu;                              ///< its name
  std::map<std::string, RecordedSpeed> speeds;  ///< by step and type, as "01_naive/FP32"
};

/// The run that comes with the project.
Recording recorded_run();

}  // namespace bench
