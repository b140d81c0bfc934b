// SPDX-License-Identifier: MIT
#include <fmt/format.h>

#include "bench/machine.hpp"
#include "bench/measure.hpp"
#include "bench/report.hpp"
#include "bench/run.hpp"
#include "common/console/errors.hpp"
#include "common/console/table.hpp"
#include "common/gpu/backend.hpp"
#include "common/gpu/timer.hpp"
#include "common/verify/workload.hpp"

// The runtime has these, but their header is a package of its own.
extern "C" cudaError_t cudaProfilerStart();
extern "C" cudaError_t cudaProfilerStop();

namespace bench {
namespace {

using harness::paragraph;
using harness::Timer;

std::vector<harness::Baseline> first_baselines(const Plan& plan) {
  const harness::Problem first = plan.problem(plan.sections.front(), plan.request.shapes.front());
  return first.operation().baselines(first);
}

std::string method_of(const Plan& plan) {
  const Request& request = plan.request;
  const std::string count = request.repeats > 0 ? std::to_string(request.repeats)
                                                : fmt::format("up to {}", default_repeats(request));
  const std::string samples =
      request.sustained
          ? fmt::format("samples of {} s under sustained load", Timer::kSustainedSeconds)
          : fmt::format("bursts of {} ms with rests", Timer::kBurstSeconds * 1e3);
  return fmt::format(
      "median of {} {}, as graph replays on random data that rotates out of L2, "
      "interleaved{}",
      count, samples, first_baselines(plan).empty() ? "" : " with cuBLAS");
}

// The fields that hold for the whole run, as they are typed. An optional one, and a count of 1, may
// go without saying.
std::vector<std::pair<std::string, std::string>> stated_fields(const Request& request) {
  std::vector<std::pair<std::string, std::string>> stated;
  for (const harness::Field& field : request.problem.operation().fields) {
    const bool may_go_unsaid = field.optional || field.kind == harness::Field::Kind::kCount;
    if (may_go_unsaid && request.problem.is_usual(field.name)) continue;
    stated.emplace_back(field.name, request.problem.text(field.name));
  }
  return stated;
}

std::string describe_run(const Plan& plan) {
  const Request& request = plan.request;
  std::string problem = request.shapes.size() == 1
                            ? "M x N x K = " + to_string(request.shapes[0])
                            : fmt::format("{} shapes", request.shapes.size());
  if (request.is_random()) problem += fmt::format(" from seed {}", request.suite->seed);
  for (const auto& [name, value] : stated_fields(request)) {
    problem += fmt::format(", {} {}", name, value);
  }
  const auto tuned =
      std::ranges::count(first_baselines(plan), harness::Part::kTuned, &harness::Baseline::part);
  const std::string best =
      !request.finds_best() || tuned == 0
          ? ""
          : "Best      the faster of cuBLAS and the fastest of cuBLASLt's suggestions\n";
  return "Problem   " + problem + "\n" +
         "Check     every element against FP64; the figure is the relative error of all of C\n" +
         paragraph("Method    ", method_of(plan)) + best;
}

void record_run(const Plan& plan) {
  const Request& request = plan.request;
  benchmark::AddCustomContext("operation", request.problem.op);
  benchmark::AddCustomContext("suite", request.suite_name());
  if (request.is_random()) benchmark::AddCustomContext("seed", std::to_string(request.suite->seed));
  benchmark::AddCustomContext("mode", request.sustained ? "sustained" : "burst");
  benchmark::AddCustomContext("method", method_of(plan));
  for (const auto& [name, value] : stated_fields(request)) benchmark::AddCustomContext(name, value);
}

std::string report(const Request& request, const std::vector<Group>& groups,
                   const Ceilings& ceilings) {
  if (request.suite != nullptr && !request.suite->titles.empty()) {
    return grid_report(*request.suite, groups, ceilings);
  }
  return groups.size() == 1 ? ladder_report(groups[0], ceilings) : sweep_report(groups, ceilings);
}

std::string results_path(const Request& request) {
  if (!request.json_path.empty() || request.json_folder.empty()) return request.json_path;
  return fmt::format("{}/{}.json", request.json_folder, request.suite_name());
}

}  // namespace

void check_on_gpu(const Plan& plan, harness::Backend& gpu) {
  const Ceilings ceilings = plan.ceilings(harness::query_device());
  const Measurer measurer(gpu, plan, ceilings);
  for (const Section& section : plan.sections) {
    for (const harness::Shape shape : plan.request.shapes) {
      const harness::Problem problem = plan.problem(section, shape);
      if (section.runs()) require_memory(gpu, problem, measurer.bytes_for(problem));
    }
  }
  const std::string path = results_path(plan.request);
  if (!path.empty()) prepare_results_file(path);
}

int run_on_gpu(const Plan& plan, harness::Backend& gpu) {
  const Request& request = plan.request;
  const Ceilings ceilings = plan.ceilings(harness::query_device());
  Measurer measurer(gpu, plan, ceilings);
  const std::string path = results_path(request);

  FILE* const screen = request.print_json ? stderr : stdout;
  const harness::Platform platform = harness::query_platform();
  record_machine(ceilings.device, platform);
  record_run(plan);
  fmt::print(screen, "{}{}", describe_machine(ceilings.device, platform), describe_run(plan));
  for (const Section& section : plan.sections) {
    std::fflush(screen);
    std::vector<Group> groups;
    groups.reserve(request.shapes.size());
    for (const auto shape : request.shapes) groups.push_back(measurer.measure(section, shape));
    fmt::print(screen, "{}", report(request, groups, ceilings));
  }

  if (!measurer.all_right) return harness::kFailure;
  if (!plan.runs()) return harness::kCannotRun;
  if (measurer.benchmarks == 0) throw harness::UsageError("--benchmark_filter matches no row");
  if (request.print_json) fmt::print("{}", measurer.results.json());
  if (!path.empty() && !measurer.results.empty()) {
    save_results_file(path, measurer.results.json());
    fmt::print(screen, "\nSaved as {}\n", path);
  }
  return harness::kSuccess;
}

int launch_once(const Plan& plan, harness::Backend& gpu) {
  const Section& section = plan.sections.front();
  if (!section.runs()) {
    fmt::print(stderr, "{} {}\n", section.entries[0].step->name, section.entries[0].skipped);
    return harness::kCannotRun;
  }
  const harness::Problem problem = plan.problem(section, plan.request.shapes.front());
  require_memory(gpu, problem, harness::Operands::bytes_for(problem));
  const harness::Operands operands(gpu, problem);
  const harness::Step* step = section.entries.empty() ? nullptr : section.entries[0].step;
  const harness::Launcher launcher =
      step != nullptr ? step->launcher(gpu.target(), section.dtype) : usual_baseline(problem);

  harness::check(cudaProfilerStart(), "starting the profiler");
  const harness::Outcome outcome = gpu.run(launcher, operands);
  if (!outcome.problem.empty()) throw std::runtime_error(outcome.problem);
  harness::check(cudaProfilerStop(), "stopping the profiler");
  fmt::print("Launched {} once: {}; {:.0f} FLOP\n", step != nullptr ? step->name : "cuBLAS",
             to_string(problem), flops_of(problem));
  return harness::kSuccess;
}

}  // namespace bench
