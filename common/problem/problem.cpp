// SPDX-License-Identifier: MIT
#include "common/problem/problem.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/console/parse.hpp"
#include "common/console/table.hpp"
#include "common/registry/operation.hpp"

namespace harness {
namespace {

const Field& declared_field(const Problem& problem, const std::string& name) {
  const std::vector<Field>& known = problem.operation().fields;
  const auto found = std::ranges::find(known, name, &Field::name);
  if (found == known.end()) throw std::logic_error(problem.op + " has no field " + name);
  return *found;
}

const Value& value_of(const Problem& problem, const std::string& name) {
  const auto given = problem.fields.find(name);
  return given != problem.fields.end() ? given->second : declared_field(problem, name).usual;
}

}  // namespace

const Operation& Problem::operation() const { return find_operation(op); }

float Problem::number(const std::string& name) const {
  const Value& value = value_of(*this, name);
  const int* whole_number = std::get_if<int>(&value);
  return whole_number != nullptr ? static_cast<float>(*whole_number) : std::get<float>(value);
}

int Problem::whole(const std::string& name) const {
  const Value& value = value_of(*this, name);
  if (const int* count = std::get_if<int>(&value)) return *count;
  const std::vector<std::string>& names = declared_field(*this, name).names;
  const auto found = std::ranges::find(names, std::get<std::string>(value));
  if (found == names.end()) throw std::logic_error(name + " cannot be " + text(name));
  return static_cast<int>(found - names.begin());
}

std::string Problem::text(const std::string& name) const {
  return std::visit([](const auto& held) { return fmt::format("{}", held); },
                    value_of(*this, name));
}

bool Problem::is_usual(const std::string& name) const {
  const Field& field = declared_field(*this, name);
  if (field.kind == Field::Kind::kNumber) return number(name) == std::get<float>(field.usual);
  return value_of(*this, name) == field.usual;
}

bool Problem::has_fields() const {
  return std::ranges::any_of(operation().fields,
                             [&](const Field& each) { return !is_usual(each.name); });
}

std::vector<std::string> Problem::options() const {
  std::vector<std::string> names;
  for (const Field& each : operation().fields) {
    if (each.optional && !is_usual(each.name)) names.push_back(each.name);
  }
  return names;
}

Problem within_limits(const Problem& problem) { return problem.operation().nearest(problem); }

Problem small_version_of(Problem problem) {
  for (const Field& field : problem.operation().fields) {
    if (field.kind != Field::Kind::kCount) continue;
    problem.fields[field.name] = std::min(problem.whole(field.name), 2);
  }
  constexpr int kSide = 256;
  for (int* size : {&problem.shape.m, &problem.shape.n, &problem.shape.k}) {
    *size = std::min(*size, kSide + *size % kSide);
  }
  return within_limits(problem);
}

double flops_of(const Problem& problem) { return problem.operation().flops(problem); }

double least_bytes_of(const Problem& problem) {
  double bytes = 0;
  for (const Tensor& tensor : lay_out(problem)) {
    const int crossings = tensor.role == Role::kUpdated ? 2 : 1;
    bytes +=
        static_cast<double>(tensor.used_rows() * tensor.cols) * crossings * bytes_of(tensor.dtype);
  }
  return bytes;
}

Problem with_exact_values(Problem problem) {
  problem.data = Data::kIntegers;
  for (const Field& field : problem.operation().fields) {
    if (field.kind == Field::Kind::kNumber) problem.fields.erase(field.name);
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
    if (problem.is_usual(field.name)) continue;
    text += fmt::format(", {} {}", field.name, problem.text(field.name));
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
