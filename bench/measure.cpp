// SPDX-License-Identifier: MIT
#include "bench/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "common/console/table.hpp"
#include "common/gpu/rotation.hpp"
#include "common/gpu/statistics.hpp"
#include "common/verify/cases.hpp"
#include "common/verify/workload.hpp"

namespace bench {
namespace {

using harness::Problem;

constexpr double kSecondsPerRow = 0.5;  // a slower kernel gets fewer samples
constexpr int kFewestRepeats = 3;

}  // namespace

struct Measurer::Contender {
  Row row;
  harness::Launcher launcher{};  // empty if it is skipped or wrong
  Entry entry{};                 // a baseline's is the default
  std::optional<harness::Timer> timer{};
  std::vector<double> seconds{};
  std::vector<double> clocks{};
};

std::vector<harness::Baseline> Measurer::baselines(const Problem& problem) const {
  std::vector<harness::Baseline> all = problem.operation().baselines(problem);
  if (!plan_.request.finds_best()) {
    std::erase_if(all, [](const auto& baseline) { return baseline.part == harness::Part::kTuned; });
  }
  return all;
}

double Measurer::bytes_for(const Problem& problem) const {
  const double rotation =
      harness::Rotation::copies(ceilings_.device, problem) * harness::Operands::bytes_for(problem);
  double bytes = std::max(rotation, harness::Workload::bytes_for(problem));
  for (const harness::Baseline& baseline : baselines(problem)) bytes += baseline.bytes;
  return bytes;
}

// These samples only choose. The winner is timed afresh, so that luck here does not flatter it.
harness::Launcher Measurer::fastest(const std::vector<harness::Launcher>& candidates,
                                    const Problem& problem) {
  if (candidates.size() == 1) return candidates.front();
  harness::show_progress("Choosing a baseline for " + to_string(problem));
  const harness::Rotation rotation(gpu_, ceilings_.device, problem);
  harness::Launcher best;
  double best_seconds = HUGE_VAL;
  for (const harness::Launcher& candidate : candidates) {
    harness::Timer timer = rotation.timer(candidate);
    if (timer.estimate() > 1.25 * best_seconds) continue;
    std::vector<double> samples(kFewestRepeats);
    for (double& seconds : samples) seconds = timer.measure().seconds;
    if (harness::median(samples) >= best_seconds) continue;
    best_seconds = harness::median(samples);
    best = candidate;
  }
  return best;
}

void Measurer::verify(std::vector<Contender>& contenders, const Problem& timed) {
  for (const bool exact : {false, true}) {
    const Problem problem = exact ? with_exact_values(timed) : timed;
    harness::show_progress("Computing " + to_string(problem) + " in FP64");
    harness::Workload workload(gpu_, problem);
    for (Contender& contender : contenders) {
      if (!contender.launcher) continue;
      harness::show_progress("Checking " + contender.row.name + " on " + to_string(problem));
      const harness::Verdict verdict = workload.check(contender.launcher);
      if (!exact) contender.row.error = verdict.relative_error();
      if (contender.entry.is_right(verdict)) continue;
      contender.launcher = nullptr;
      contender.row.skipped = why_refused(verdict.outcome);
      if (!contender.row.skipped.empty()) continue;
      harness::show_progress("");
      fmt::print(stderr, "{} fails {}", contender.row.name, describe(verdict));
      contender.row.wrong = true;
      all_right = false;
    }
  }
}

void Measurer::time(std::vector<Contender>& contenders, const Problem& problem) {
  const Request& request = plan_.request;
  const harness::Rotation rotation(gpu_, ceilings_.device, problem);

  // A replay hides the cost of allocating. A step that allocates is therefore timed a second time
  // with ordinary launches. If any step is timed so, the baselines are too.
  bool any_ungraphed = false;
  for (auto it = contenders.begin(); it != contenders.end(); ++it) {
    if (!it->launcher) continue;
    harness::show_progress("Warming up " + benchmark_name(it->row, problem));
    const harness::Timer& timer = it->timer.emplace(rotation.timer(
        it->launcher, {request.sustained, it->row.graph, !it->entry.uses_its_stream}));
    any_ungraphed |= it->row.is_step() && !it->row.graph;
    if (it->row.graph && (it->row.is_step() ? timer.takes_scratch() : any_ungraphed)) {
      Contender twin{it->row, it->launcher};
      twin.row.graph = false;
      it = contenders.insert(it + 1, twin) - 1;
    }
  }

  int samples = 0;
  int taken = 0;
  for (Contender& contender : contenders) {
    if (contender.row.wrong) continue;
    int repeats = 1;
    if (contender.timer) {
      const double affordable =
          std::min<double>(kSecondsPerRow / contender.timer->estimate(), default_repeats(request));
      repeats = request.repeats > 0 ? request.repeats
                                    : std::max(static_cast<int>(affordable), kFewestRepeats);
      samples += repeats;
    }
    const auto take_sample = [&](benchmark::State& state) {
      if (!contender.timer) return state.SkipWithMessage(contender.row.skipped);
      harness::show_progress(
          fmt::format("Timing {}: {} of {}", to_string(problem), ++taken, samples));
      while (state.KeepRunning()) {
        const harness::Sample sample = contender.timer->measure();
        state.SetIterationTime(sample.seconds);
        contender.seconds.push_back(sample.seconds);
        contender.clocks.push_back(sample.clock_mhz);
      }
    };
    benchmark::RegisterBenchmark(benchmark_name(contender.row, problem), take_sample)
        ->UseManualTime()
        ->Unit(benchmark::kMillisecond)
        ->Iterations(1)
        ->Repetitions(repeats);
  }
  harness::show_progress("");
  benchmarks += results.run_registered();
  for (Contender& contender : contenders) contender.timer.reset();  // before their rotation goes
}

Group Measurer::measure(const Section& section, harness::Shape shape) {
  const Problem problem = plan_.problem(section, shape);
  std::vector<Contender> contenders;
  contenders.reserve(section.entries.size());
  for (const Entry& entry : section.entries) {
    const harness::Step& step = *entry.step;
    contenders.push_back(
        {{.name = step.name,
          .parent = step.parent,
          .peak = step.peak(section.dtype, gpu_.capability()),
          .graph = entry.uses_its_stream,
          .skipped = entry.skipped,
          .caveat = entry.caveat},
         entry.skipped.empty() ? step.launcher(gpu_.target(), section.dtype) : nullptr,
         entry});
  }
  if (section.runs()) {
    const harness::Peak peak = problem.operation().signature(section.dtype).peak;
    for (const harness::Baseline& baseline : baselines(problem)) {
      if (const harness::Launcher launcher = fastest(baseline.candidates(), problem)) {
        contenders.push_back(
            {{.name = baseline.name, .part = baseline.part, .peak = peak}, launcher});
      }
    }
    verify(contenders, problem);
    time(contenders, problem);
  }
  harness::show_progress("");

  Group group{problem, {}};
  for (Contender& contender : contenders) {
    if (!contender.seconds.empty()) {
      contender.row.seconds = harness::median(contender.seconds);
      contender.row.spread = harness::spread(contender.seconds);
      contender.row.clock_mhz = harness::median(contender.clocks);
    }
    group.rows.push_back(contender.row);
  }
  results.add(group, ceilings_);
  return group;
}

}  // namespace bench
