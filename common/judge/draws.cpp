// SPDX-License-Identifier: MIT
#include "common/judge/draws.hpp"

#include <algorithm>
#include <array>

#include "common/verify/workload.hpp"

namespace harness {
namespace {

constexpr int kAlignedElements = 16;  // of any type, these fill whole vectors

// Those that a kernel may have a short cut for, and one that it cannot.
std::vector<Value> values_of(const Field& field) {
  if (field.kind == Field::Kind::kNumber) return {0.0F, 1.0F, -1.0F, 1.75F};
  if (field.kind == Field::Kind::kCount) return {1, 2, 3, 4, 6};
  std::vector<Value> values;
  for (const std::string& name : field.names) {
    if (!name.ends_with("custom")) values.emplace_back(name);
  }
  return values;
}

}  // namespace

Draws::Draws(Backend& backend, const Step& step, DType dtype) : step_(step) {
  const Operation& operation = step.operation();
  usual_ = {.op = step.op,
            .dtype = dtype,
            .shape = {8, 8, 8},
            .data = operation.cases(dtype).front().problem.data,  // which suits the bound
            .nan_in_output = step.form == nullptr || !step.form->takes_fields};
  if (step.form != nullptr && !step.form->takes_fields) return;
  for (const Field& field : operation.fields) {
    for (const Value& value : values_of(field)) {
      Problem tiny = usual_;
      tiny.fields[field.name] = value;
      if (field.optional &&
          (!step.is_tried_on(tiny) || backend.run(step.launcher(backend.target(), dtype),
                                                  Operands(backend, within_limits(tiny)))
                                              .status == kNotSupported)) {
        continue;
      }
      values_[field.name].push_back(value);
    }
  }
}

Shape Draws::shape(Shape most) {
  const int unit = std::array{1, 1, 8, 8, 64, 256}.at(below(6));
  const auto size = [&](int limit) {
    const int drawn = below(1 + below(limit));
    return std::min(drawn / unit * unit + unit, limit);
  };
  return {size(most.m), size(most.n), size(most.k)};
}

Problem Draws::problem(Shape shape, Rows rows) {
  Problem problem = usual_;
  problem.shape = shape;
  // The commonest calls leave nearly every field as it is, and often have code of their own.
  const bool is_plain = below(3) == 0;
  for (const auto& [name, values] : values_) {
    if (!is_plain || below(2 * values_.size()) == 0)
      problem.fields[name] = values.at(below(values.size()));
  }
  problem = within_limits(problem);
  if (step_.form != nullptr || rows == Rows::kPacked) return problem;
  const std::vector<Tensor> tensors = problem.operation().tensors(problem);
  for (size_t i = 0; i < tensors.size(); ++i) {
    problem.padding.at(i) = kAlignedElements -
                            static_cast<int>(tensors[i].cols % kAlignedElements) +
                            (rows == Rows::kAligned ? 0 : 1);
  }
  return within_limits(problem);
}

}  // namespace harness
