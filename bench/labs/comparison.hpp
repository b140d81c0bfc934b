// SPDX-License-Identifier: MIT
/// @file
/// How the labs on the library time a kernel without one of its tricks, and with it.
#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "bench/labs/lab.hpp"
#include "common/console/table.hpp"
#include "common/gpu/rotation.hpp"
#include "common/gpu/statistics.hpp"

namespace bench::labs {

/// What several timers measured.
struct Turns {
  std::vector<double> microseconds;  ///< the median of each
  double spread_percent = 0;         ///< the largest of any
};

/// The timers take turns, so that a drifting clock treats them alike.
inline Turns time_in_turns(std::span<harness::Timer> timers) {
  constexpr int kRounds = 9;
  std::vector<std::vector<double>> samples(timers.size());
  for (int round = 0; round < kRounds; ++round) {
    for (size_t i = 0; i < timers.size(); ++i)
      samples[i].push_back(1e6 * timers[i].measure().seconds);
  }
  Turns turns;
  for (const std::vector<double>& each : samples) {
    turns.microseconds.push_back(harness::median(each));
    turns.spread_percent = std::max(turns.spread_percent, 100 * harness::spread(each));
  }
  return turns;
}

/// A table for the rows of compare().
inline Table table_of_tricks(const std::string& key, const std::string& caption) {
  return {key,
          caption,
          "trick",
          {{"m", "M"},
           {"n", "N"},
           {"k", "K"},
           {"us_without", "us without", 2},
           {"us_with", "us with", 2},
           {"gain", "gain", 2},
           {"spread_percent", "spread %", 1}}};
}

/// Checks both launchers, and times them.
inline Row compare(const Lab& lab, const std::string& trick, const harness::Problem& problem,
                   const harness::Launcher& without, const harness::Launcher& with) {
  harness::show_progress("Timing " + trick);
  for (harness::Workload workload(lab.gpu, problem); const auto& launcher : {without, with}) {
    const harness::Verdict verdict = workload.check(launcher);
    if (!verdict.passed()) throw std::runtime_error(trick + " fails " + describe(verdict));
  }
  const harness::Rotation rotation(lab.gpu, lab.device, problem);
  harness::Timer timers[] = {rotation.timer(without), rotation.timer(with)};
  const auto [us, spread] = time_in_turns(timers);
  const auto [m, n, k] = problem.shape;
  return {trick, {1.0 * m, 1.0 * n, 1.0 * k, us[0], us[1], us[0] / us[1], spread}};
}

}  // namespace bench::labs
