// SPDX-License-Identifier: MIT
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/forecasts.hpp"
#include "bench/report.hpp"
#include "bench/run.hpp"
#include "common/console/errors.hpp"
#include "common/console/table.hpp"
#include "common/model/accuracy.hpp"
#include "common/verify/workload.hpp"

namespace bench {
namespace {

using harness::paragraph;
using harness::Problem;

constexpr double kPredictionWork = 5e7;  // it takes as long as a check of so many multiply-adds

std::string per(double count, double unit, int decimals) {
  return count > 0 && unit > 0 ? fmt::format("{:.{}f}", count / unit, decimals) : "-";
}

std::vector<std::string> cells_of(const Forecast& forecast, double flops, double peak) {
  const model::Traffic& traffic = forecast.traffic;
  std::string conflict = traffic.worst_conflict == 0 ? "-" : "none";
  if (traffic.worst_conflict > 1) conflict = fmt::format("{}-way", traffic.worst_conflict);
  const double speed = flops / forecast.seconds;
  return {std::to_string(forecast.registers),
          per(forecast.local_bytes, 1, 0),
          per(traffic.sectors, traffic.global_requests, 1),
          per(traffic.global_bytes, flops, 4),
          per(traffic.wavefronts, flops, 5),
          conflict,
          "~" + harness::rounded(speed / 1e9),
          peak > 0 ? "~" + per(100 * speed, peak, 0) + "%" : "-"};
}

// Prints one table, and returns whether every step was right.
bool emulate(const Plan& plan, const Section& section, harness::Shape shape,
             harness::EmulatorBackend& emulator) {
  const Problem problem = plan.problem(section, shape);
  std::vector<Forecasts::Job> jobs;
  for (const Entry& entry : section.entries) {
    if (entry.skipped.empty()) jobs.emplace_back(entry.step, problem);
  }
  Forecasts forecasts(jobs);

  const Problem checked = plan.checked(section, shape);
  harness::Workload workload(emulator, checked);
  std::vector<harness::Verdict> verdicts;
  for (const auto& [step, same] : jobs) {
    harness::show_progress("Emulating " + step->name);
    emulator.suit(*step);
    emulator.options.asks_ptxas = step->is_a_readers();  // ours are known to fit
    verdicts.push_back(workload.check(step->launcher(emulator.target(), problem.dtype)));
  }

  const std::string title = to_string(problem);
  const bool above = title.size() > 22;  // in the corner, it would make the table too wide
  harness::Table table("<<>>>>>>>>", {above ? "step" : title, "check", "regs", "spill", "sectors",
                                      "bytes", "wavefronts", "conflict", "~GFLOPS", "~peak"});
  const Ceilings ceilings = plan.ceilings(harness::device_of(cards::emulated()));
  bool all_right = true;
  std::string notes;
  auto next_verdict = verdicts.begin();
  auto next_forecast = forecasts.finish().begin();
  for (const Entry& entry : section.entries) {
    const harness::Step* step = entry.step;
    if (!entry.skipped.empty()) {
      table.add({step->name, "skipped: " + entry.skipped});
      continue;
    }
    const harness::Verdict& verdict = *next_verdict++;
    const Forecast& forecast = *next_forecast++;
    if (!entry.is_right(verdict)) {
      fmt::print(stderr, "{} fails {}", step->name, describe(verdict));
      table.add({step->name, "WRONG"});
      all_right = false;
      continue;
    }
    notes += footnote(entry.caveat);
    std::vector<std::string> cells{marked(step->name, entry.caveat),
                                   fmt::format("ok {:.0e}", verdict.relative_error())};
    if (forecast.seconds > 0) {
      std::ranges::move(
          cells_of(forecast, flops_of(problem),
                   ceilings.flops(step->peak(problem.dtype, cards::emulated().capability))),
          std::back_inserter(cells));
    } else {
      cells.emplace_back("no prediction");
      notes +=
          paragraph("No speed  ", fmt::format("For {}, {}.", step->name, forecast.why_not.data()));
    }
    table.add(cells);
  }
  if (to_string(checked) != title && !jobs.empty()) {
    notes += paragraph("Checked   ", fmt::format("at {}, which the emulator runs whole.",
                                                 to_string(checked.shape)));
  }
  fmt::print("\n{}{}{}", above ? title + "\n" : "", table.str(), notes);
  std::fflush(stdout);
  return all_right;
}

}  // namespace

void check_on_emulator(const Plan& plan, const harness::Backend& emulator) {
  const Request& request = plan.request;
  if (!request.json_path.empty() || request.print_json) {
    throw harness::UsageError(
        "the emulator measures no speed, so there are no results to save; `make explain` saves a "
        "prediction");
  }
  double rows = 0;
  for (const Section& section : plan.sections) {
    if (section.entries.empty()) throw harness::UsageError("cuBLAS runs only on a GPU");
    for (const auto shape : request.shapes) {
      rows += static_cast<double>(std::ranges::count(section.entries, "", &Entry::skipped));
      model::require_room(cards::emulated(), plan.problem(section, shape));
    }
  }
  if (const double work = std::max(plan.emulated_work(), rows * kPredictionWork);
      work > request.emulator_limit) {
    throw harness::UsageError(fmt::format(
        "too much to emulate: the work of {:.2g} multiply-adds, and the limit is {:.2g}; "
        "choose fewer shapes or STEPS, or raise it with LIMIT= (--limit)",
        work, request.emulator_limit));
  }
  for (const Section& section : plan.sections) {
    for (const auto shape : request.shapes) {
      const Problem problem = plan.checked(section, shape);
      require_memory(emulator, problem, harness::Workload::bytes_for(problem));
    }
  }
}

int run_on_emulator(const Plan& plan, harness::EmulatorBackend& emulator) {
  emulator.options.seconds = HUGE_VAL;  // the limit above has bounded the whole
  bool all_right = true;
  for (const Section& section : plan.sections) {
    for (const auto shape : plan.request.shapes)
      all_right &= emulate(plan, section, shape, emulator);
  }
  fmt::print(
      "\n{}{}",
      paragraph("Counted   ",
                "a thread's registers and its bytes of spills, global sectors per request, "
                "global bytes per FLOP, wavefronts of L1 and shared memory per FLOP, and the "
                "worst bank conflict. Less is better, but a perfect request has 4 sectors at "
                "4 bytes a lane, and 16 at 16."),
      paragraph("~         ",
                model::caveat_for(cards::emulated()) + " `make explain` gives the reasons."));
  if (!all_right) return harness::kFailure;
  return plan.runs() ? harness::kSuccess : harness::kCannotRun;
}

}  // namespace bench
