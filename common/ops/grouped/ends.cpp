// SPDX-License-Identifier: MIT
// How a problem's rows are dealt out to its groups. All of it is in integers, so that every machine
// draws the same ends.
#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <numeric>
#include <tuple>

#include "common/ops/grouped/grouped.hpp"

namespace harness::grouped {
namespace {

constexpr int kMostPicks = 1 << 16;  // with more rows, several go with each pick

// Ends that share out the rows in proportion to the weights.
std::vector<int> in_proportion(std::vector<int64_t> weights, int rows) {
  std::partial_sum(weights.begin(), weights.end(), weights.begin());
  std::vector<int> ends;
  ends.reserve(weights.size());
  for (const int64_t so_far : weights) {
    ends.push_back(static_cast<int>(so_far * rows / std::max<int64_t>(weights.back(), 1)));
  }
  return ends;
}

// From 16 to 248, and about uniform in the logarithm.
std::vector<int64_t> popularities(const Problem& problem) {
  std::vector<int64_t> all(problem.whole("groups"));
  for (size_t group = 0; group < all.size(); ++group) {
    const uint64_t bits = mix(mix(problem.seed) + group);
    all[group] = static_cast<int64_t>((16 + bits % 16) << (bits / 16 % 4));
  }
  return all;
}

// Each row picks a group, as a router's tokens do. So with few rows, chance leaves many empty.
std::vector<int> picked(std::vector<int64_t> popularity, int rows) {
  std::partial_sum(popularity.begin(), popularity.end(), popularity.begin());
  std::vector<int64_t> picks(popularity.size());
  for (int row = 0; row < std::min(rows, kMostPicks); ++row) {
    const auto lot = static_cast<int64_t>(mix(row) % popularity.back());
    ++picks[std::ranges::upper_bound(popularity, lot) - popularity.begin()];
  }
  return in_proportion(picks, rows);
}

// A warp may look at 32 ends at a time, so the first of every 32 is among the bad ones.
std::vector<int> spoiled(std::vector<int> ends, int rows) {
  for (size_t group = 1; group < ends.size(); ++group) {
    if (group % 3 != 1 && group % 32 != 0) continue;
    ends[group] = std::array{ends[group - 1] / 2, -1, INT32_MIN}.at(group / 3 % 3);
  }
  ends[ends.size() - 1 - ends.size() / 8] = rows % 2 == 0 ? INT32_MAX : rows + 1;
  return ends;
}

std::vector<int> draw_ends(const Problem& problem) {
  const int groups = problem.whole("groups");
  const int rows = all_rows(problem);
  if (groups == 0) return {};
  std::vector<int64_t> weights = popularities(problem);
  switch (static_cast<Sizes>(problem.whole("sizes"))) {
    case Sizes::kEqual:
      return in_proportion(std::vector<int64_t>(groups, 1), rows);
    case Sizes::kOne:
      std::ranges::fill(weights, 0);
      weights[groups / 2] = 1;
      return in_proportion(weights, rows);
    case Sizes::kShort:
      for (int group = 1; group < groups; group += 3) weights[group] = 0;
      return picked(weights, rows - (rows + 2) / 3);
    case Sizes::kWild:
      return spoiled(picked(weights, rows), rows);
    default:
      return picked(weights, rows);
  }
}

}  // namespace

std::span<const int> ends_of(const Problem& problem) {
  static std::mutex mutex;
  static std::map<std::tuple<int, int, int, uint32_t>, std::vector<int>> drawn;
  const std::scoped_lock lock(mutex);
  const std::tuple key(all_rows(problem), problem.whole("groups"), problem.whole("sizes"),
                       problem.seed);
  if (!drawn.contains(key)) drawn[key] = draw_ends(problem);
  return drawn[key];
}

std::vector<Rows> cut(std::span<const int> ends, int rows) {
  std::vector<Rows> groups;
  int first = 0;
  for (const int end : ends) {
    groups.push_back({first, std::clamp(end, first, rows) - first});
    first += groups.back().count;
  }
  groups.push_back({first, rows - first});
  return groups;
}

std::vector<Rows> groups_of(const Call& call) {
  const Tensor& ends = call.tensors[kEnds];
  return cut({ends.words, static_cast<size_t>(ends.cols)}, all_rows(call.problem));
}

}  // namespace harness::grouped
