// SPDX-License-Identifier: MIT
#include "common/ops/attention/reference.hpp"

#include <vector>

namespace harness::attention {
namespace {

std::vector<float> decoded(Input input, int rows, int depth) {
  std::vector<float> values;
  for (int row = 0; row < rows; ++row) {
    for (int col = 0; col < depth; ++col) values.push_back(input.at(row, col));
  }
  return values;
}

std::vector<float> transposed(const std::vector<float>& values, size_t cols) {
  const size_t rows = values.size() / cols;
  std::vector<float> result(values.size());
  for (size_t i = 0; i < values.size(); ++i) result[i % cols * rows + i / cols] = values[i];
  return result;
}

void work_out_head(const Task& task, int head) {
  const size_t depth = task.args.depth;
  const std::vector<float> q = decoded(task.input(kQ, head), task.args.queries, task.args.depth);
  // With K transposed, the scores of neighbouring keys are summed side by side.
  const std::vector<float> k =
      transposed(decoded(task.input(kK, head), task.args.keys, task.args.depth), depth);
  const std::vector<float> v = decoded(task.input(kV, head), task.args.keys, task.args.depth);
  for (int query = 0; query < task.args.queries; ++query) {
    bool wanted = false;  // only a single head has rows that are not
    for (int col = 0; col < task.args.depth; ++col)
      wanted |= task.out.wants(int64_t{query} * task.args.depth + col);
    if (!wanted) continue;
    Row row;
    std::vector<double> scores(task.seen_by(head, query));
    std::vector<double> terms(scores.size());
    for (size_t col = 0; col < depth; ++col) {
      const double factor = task.scale * q[query * depth + col];
      const float* of_keys = k.data() + col * task.args.keys;
      for (size_t key = 0; key < scores.size(); ++key) {
        scores[key] += factor * of_keys[key];
        terms[key] += std::fabs(factor * of_keys[key]);
      }
    }
    for (size_t key = 0; key < scores.size(); ++key) {
      row.top = std::max(row.top, scores[key]);
      row.terms = std::max(row.terms, terms[key]);
    }
    std::vector<Sums> sums(depth);
    for (size_t key = 0; key < scores.size(); ++key) {
      const double weight = std::exp(scores[key] - row.top);
      row.total += weight;
      for (size_t col = 0; col < depth; ++col) {
        const float value = v[key * depth + col];
        sums[col].add(weight, value, static_cast<float>(weight), value);
      }
    }
    for (int col = 0; col < task.args.depth; ++col) task.store(head, {query, col}, sums[col], row);
  }
}

}  // namespace

void work_out_on_cpu(const Task& task) {
  for (int head = 0; head < task.args.batch * task.args.heads; ++head) work_out_head(task, head);
}

}  // namespace harness::attention
