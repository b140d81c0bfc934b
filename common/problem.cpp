// SPDX-License-Identifier: MIT
#include "common/problem.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/operation.hpp"
#include "common/parse.hpp"
#include "common/table.hpp"

namespace harness {

const Operation& Problem::operation() const { return find_operation(op); }

float Problem::field(const std::string& name) const {
  if (const auto given = fields.find(name); given != fields.end()) return given->second;
  for (const Field& known : operation().fields) {
    if (known.name == name) return known.usual;
  }
  throw std::logic_error(op + " has no field " + name);
}

bool Problem::has_fields() const {
  return std::ranges::any_of(operation().fields,
                             [&](const Field& each) { return field(each.name) != each.usual; });
}

std::vector<std::string> Problem::options() const {
  std::vector<std::string> names;
  for (const Field& each : operation().fields) {
    if (each.optional && field(each.name) != each.usual) names.push_back(each.name);
  }
  return names;
}

Problem within_limits(const Problem& problem) { return problem.operation().nearest(problem); }

double flops_of(const Problem& problem) { return problem.operation().flops(problem); }

double least_bytes_of(const Problem& problem) {
  double bytes = 0;
  for (const Tensor& tensor : lay_out(problem)) {
    const int crossings = tensor.role == Role::kUpdated ? 2 : 1;
    bytes += static_cast<double>(tensor.rows * tensor.cols) * crossings * bytes_of(tensor.dtype);
  }
  return bytes;
}

Problem with_exact_values(Problem problem) {
  problem.data = Data::kIntegers;
  for (const Field& field : problem.operation().fields) {
    if (field.rounds) problem.fields.erase(field.name);
  }
  return problem;
}

std::string to_string(DType dtype) {
  return std::array{"FP32", "FP16", "BF16", "FP8", "words"}.at(static_cast<size_t>(dtype));
}

std::string to_string(Shape shape) { return fmt::format("{}x{}x{}", shape.m, shape.n, shape.k); }

std::string to_string(const Problem& problem) {
  std::string text = to_string(problem.shape) + " " + to_string(problem.dtype);
  for (const Field& field : problem.operation().fields) {
    const float value = problem.field(field.name);
    if (value != field.usual) text += fmt::format(", {} {}", field.name, field.show(value));
  }
  const std::vector<Tensor> tensors = lay_out(problem);
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (problem.padding.at(i) == 0) continue;
    text += fmt::format(", ld{} {}", normalized(tensors[i].name), tensors[i].ld);
  }
  for (size_t i = 0; i < tensors.size(); ++i) {
    if (const int offset = problem.offset.at(i); offset != 0) {
      text += fmt::format(", {} moved by {}", tensors[i].name, counted(offset, "element"));
    }
  }
  if (problem.data == Data::kIntegers) text += ", small integers";
  if (problem.data == Data::kPositive) text += ", all positive";
  if (problem.data == Data::kScaledRows) text += ", rows of widely different scale";
  if (problem.scale != 1) text += fmt::format(", inputs scaled by {}", problem.scale);
  if (problem.seed != 1) text += fmt::format(", seed {}", problem.seed);
  return text;
}

}  // namespace harness
