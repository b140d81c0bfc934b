// SPDX-License-Identifier: MIT
#include "common/registry/step.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "common/console/errors.hpp"
#include "common/console/parse.hpp"
#include "common/console/table.hpp"

namespace harness {
namespace {

std::vector<Binding>& bindings() {
  static std::vector<Binding> added;
  return added;
}

// Made on first use, when every operation has added itself too.
const auto& registry() {
  static const auto steps = [] {
    std::map<std::pair<std::string, std::string>, Step> made;
    for (const Binding& bound : bindings()) {
      Step& step = made[{bound.step, bound.operation}];
      step = {.name = bound.step,
              .parent = bound.parent,
              .op = bound.operation,
              .idea = bound.idea,
              .fields = split_list(bound.fields),
              .capability = bound.capability,
              .exact = bound.exact,
              .launchers = std::move(step.launchers)};
      for (const Form& form : step.operation().forms) {
        if (form.name == bound.form) step.form = &form;
      }
      if (bound.peak != nullptr) step.own_peak = *bound.peak;
      step.launchers[{bound.target, parse_dtype(bound.dtype)}] =
          step.operation().bind(bound.address);
    }
    return made;
  }();
  return steps;
}

}  // namespace

bool add_binding(const Binding& binding) {
  bindings().push_back(binding);
  return true;
}

const Operation& Step::operation() const { return find_operation(op); }

bool Step::is_meant_by(std::string_view text) const {
  return means_step(text, name) || normalized(text) == unique_name();
}

Peak Step::peak(DType dtype, int of_gpu) const {
  // Wherever step 20 runs, the library multiplies FP32 as that step does.
  if (is_the_library() && dtype == DType::kFp32 && of_gpu == 90) return {Unit::kTensor, 6};
  return own_peak.value_or(operation().signature(dtype).peak);
}

std::string Step::lacks(const Problem& problem) const {
  std::vector<std::string> missing;
  for (const Field& field : problem.operation().fields) {
    if (!field.optional || problem.is_usual(field.name)) continue;
    if (std::ranges::count(fields, field.name) == 0) {
      missing.push_back(field.name);
    } else if (problem.text(field.name).ends_with("custom")) {
      missing.push_back("custom " + field.name);
    }
  }
  return missing.empty() || is_a_readers() ? "" : "takes no " + listed(missing, "or");
}

bool Step::is_tried_on(const Problem& problem) const {
  if (!is_a_readers()) return lacks(problem).empty();
  return !problem.operation().base.empty() || problem.options().empty();
}

std::string Step::obstacle(int gpu_capability, DType dtype) const {
  const auto needs = [gpu_capability](int wanted, const std::string& how) {
    return fmt::format("needs compute capability {:.1f} {}; this GPU has {:.1f}", wanted / 10.0,
                       how, gpu_capability / 10.0);
  };
  if (exact && gpu_capability != capability) return needs(capability, "exactly");
  if (gpu_capability < capability) return needs(capability, "or later");
  const int for_type = operation().signature(dtype).needs;
  return gpu_capability < for_type ? needs(for_type, "for " + to_string(dtype)) : "";
}

std::vector<const Step*> all_steps() {
  std::vector<const Step*> steps;
  for (const auto& [key, step] : registry()) steps.push_back(&step);
  return steps;
}

const Step& find_step(std::string_view text) {
  for (const auto& [key, step] : registry()) {
    if (step.is_meant_by(text)) return step;
  }
  throw UsageError(fmt::format(
      "unknown step {}: give the number or name of a file in steps/, or tuned", in_quotes(text)));
}

const Step* best_of(const std::vector<const Step*>& runnable) {
  return std::ranges::max(runnable, {},
                          [](const Step* step) { return std::tie(step->exact, step->name); });
}

}  // namespace harness
