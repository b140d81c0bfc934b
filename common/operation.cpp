// SPDX-License-Identifier: MIT
#include "common/operation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/errors.hpp"
#include "common/parse.hpp"
#include "common/table.hpp"

namespace harness {
namespace {

std::map<std::string, std::unique_ptr<const Operation>>& operations() {
  static std::map<std::string, std::unique_ptr<const Operation>> linked;
  return linked;
}

}  // namespace

float Field::parse(const std::string& text) const {
  constexpr int kMostCount = 1 << 24;  // a float holds every whole number up to here
  if (!choices.empty()) {
    const auto found = std::ranges::find(choices, normalized(text));
    if (found != choices.end()) return static_cast<float>(found - choices.begin());
    throw UsageError(
        fmt::format("unknown {} {}: choose {}", name, in_quotes(text), listed(choices, "or")));
  }
  const float value = parse_number(text, name);
  if (!counts || (value >= 1 && value < kMostCount && value == std::floor(value))) return value;
  throw UsageError(fmt::format("bad {} {}: give a whole number from 1 to {}", name, in_quotes(text),
                               kMostCount - 1));
}

std::string Field::show(float value) const {
  return choices.empty() ? fmt::format("{}", value) : choices.at(static_cast<size_t>(value));
}

const Signature& Operation::signature(DType dtype) const {
  const auto found = std::ranges::find(signatures, dtype, &Signature::dtype);
  if (found == signatures.end()) throw UsageError(name + " does not take " + to_string(dtype));
  return *found;
}

void set_fields(Problem& problem, const std::vector<std::string>& words) {
  const std::vector<Field>& fields = problem.operation().fields;
  for (const std::string& word : words) {
    const size_t gap = word.find('=');
    const auto field = std::ranges::find(fields, word.substr(0, gap), &Field::name);
    if (field == fields.end()) throw UsageError(problem.op + " has no field " + in_quotes(word));
    problem.fields[field->name] = field->parse(word.substr(gap + 1));
  }
}

Launcher usual_baseline(const Problem& problem) {
  return problem.operation().baselines(problem).at(0).candidates().at(0);
}

bool add_operation(std::unique_ptr<const Operation> operation) {
  const std::string name = operation->name;
  return operations().emplace(name, std::move(operation)).second;
}

const Operation& find_operation(std::string_view name) {
  const auto found = operations().find(std::string(name));
  if (found == operations().end())
    throw std::logic_error(std::string(name) + " is not linked to this program");
  return *found->second;
}

const Operation& sole_operation() {
  for (const auto& [name, operation] : operations()) {
    if (operations().size() == (operation->base.empty() ? 1 : 2)) return *operation;
  }
  throw std::logic_error("this program needs exactly one operation");
}

std::vector<Tensor> lay_out(const Problem& problem) {
  const int64_t guard = problem.guard_bands ? 1024 : 0;  // keeps the buffer's alignment
  std::vector<Tensor> tensors = problem.operation().tensors(problem);
  for (size_t i = 0; i < tensors.size(); ++i) {
    Tensor& tensor = tensors[i];
    tensor.values = {.data = problem.data,
                     .scale = problem.scale,
                     .key = mix(problem.seed * tensors.size() + i),
                     .nan = tensor.role == Role::kOutput && problem.nan_in_output};
    tensor.ld = std::max<int64_t>(tensor.cols + problem.padding.at(i), 1);  // as BLAS asks
    tensor.first = guard + problem.offset.at(i);
    const int64_t extent = tensor.rows == 0 ? 0 : (tensor.rows - 1) * tensor.ld + tensor.cols;
    tensor.slots = tensor.first + extent + guard;
  }
  return tensors;
}

}  // namespace harness
