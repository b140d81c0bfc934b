// SPDX-License-Identifier: MIT
#include "common/goals/grade.hpp"

#include <fmt/format.h>

#include <cmath>

#include "common/console/table.hpp"

namespace goals {
namespace {

using harness::paragraph;
using harness::Target;

std::string shown(double figure, const std::string& unit) {
  if (!std::isfinite(figure)) return "-";
  if (unit == kWays && figure == 1) return "none";
  return figure < 100 ? fmt::format("{:.3g}{}", figure, unit)
                      : fmt::format("{:.0f}{}", figure, unit);
}

std::string wanted(const Criterion& criterion) {
  if (criterion.unit == kWays && criterion.bound == 1) return "none";
  return fmt::format("at {} {}{}", criterion.side == Side::kAtLeast ? "least" : "most",
                     criterion.bound, criterion.unit);
}

Grade hold_to(const std::vector<Criterion>& criteria, const Observation& seen) {
  std::vector<Reading> readings;
  readings.reserve(criteria.size());
  for (const Criterion& each : criteria) readings.push_back({each, each.measure(seen)});
  Grade grade = grade_of(readings);
  grade.report.insert(
      0, fmt::format("Counted on the emulator, at {}.\n\n", to_string(seen.verdict().problem)));
  return grade;
}

Grade examine(const harness::Step& kernel, const harness::Step& step) {
  const Goal& goal = goal_of(step);
  std::vector<std::string> types;
  std::string obstacle;
  for (const harness::Signature& signature : step.operation().signatures) {
    const harness::DType dtype = signature.dtype;
    if (!step.has(Target::kEmulator, dtype) && !step.has(Target::kGpu, dtype)) continue;
    types.push_back(to_string(dtype));
    if (!kernel.has(Target::kEmulator, dtype)) continue;
    obstacle = step.obstacle(cards::emulated().capability, dtype);
    if (!obstacle.empty()) continue;
    const Observation seen(kernel, dtype, goal.setting);
    if (seen.verdict().passed()) return hold_to(goal.criteria, seen);
    if (seen.verdict().outcome.status == harness::kNotSupported) {
      return {.report =
                  paragraph("", "It is graded at " + to_string(seen.verdict().problem) +
                                    ", for which the file still returns cudaErrorNotSupported.")};
    }
    return {.report = "The result is wrong on the emulator.\n" + describe(seen.verdict())};
  }
  if (!obstacle.empty())
    return {.report = fmt::format("It {}. Try it with GPU={}.\n", obstacle, step.card_for_it())};
  return {.report = "It is for " + harness::listed(types, "or") + ", and the file has no such " +
                    step.op + ".\n"};
}

}  // namespace

Grade grade_of(const std::vector<Reading>& readings) {
  Grade grade;
  harness::Table table("<><<", {"what the kernel does", "seen", "wanted", ""});
  std::string advice;
  for (const auto& [each, measured] : readings) {
    const double figure = measured * (each.unit == "%" ? 100 : 1);
    const bool at_least = each.side == Side::kAtLeast;
    const bool met =
        std::isfinite(figure) && (at_least ? figure >= each.bound : figure <= each.bound);
    table.add({each.what, shown(figure, each.unit), wanted(each), met ? "ok" : "MISS"});
    if (met) continue;
    grade.misses.push_back(each.what);
    advice += paragraph("- ", each.advice);
  }
  grade.met = grade.misses.empty();
  grade.report = table.str() + (grade.met ? "" : "\n") + advice;
  return grade;
}

Grade grade(const harness::Step& kernel, const harness::Step& step) {
  Grade grade = examine(kernel, step);
  grade.report.insert(
      0, fmt::format("Goal {} is {}: {}.\n", step.name, grade.met ? "MET" : "NOT MET", step.idea));
  return grade;
}

}  // namespace goals
