// SPDX-License-Identifier: MIT
/// @file
/// The operation `grouped`: products of unequal sizes, whose sizes are in the GPU's memory.
#pragma once

#include <span>
#include <vector>

#include "common/registry/operation.hpp"
#include "steps/include/grouped.cuh"

/// The files of this folder, which grouped.cpp puts together.
namespace harness::grouped {

/// The arguments of a step. Both 16-bit types give the struct the same layout.
using Args = gemm_steps::Grouped<uint16_t>;

/// The places of a call's tensors. B, or with the layout tn C, has a matrix for each group.
enum Operand { kA, kB, kEnds, kC };

/// The values of the field `sizes`: how the rows are dealt out.
enum class Sizes {
  kUneven,  ///< each row picks a group, and some are up to 16 times as popular as others
  kEqual,   ///< as evenly as can be
  kOne,     ///< the middle group has them all
  kShort,   ///< uneven, but every third group is empty, and the last third of the rows in none
  kWild,    ///< uneven, but a third of the ends fall or are negative, and one is past the last row
};

/// The values of the field `order`: how the groups' own matrices lie in memory.
enum class Order {
  kStacked,      ///< one below the other
  kInterleaved,  ///< side by side
  kShared,       ///< all groups have the same B
};

/// Whether the groups cut K, and not M.
inline bool cuts_k(const Problem& problem) { return problem.text("layout") == "tn"; }

/// How many rows there are to cut into groups.
inline int all_rows(const Problem& problem) {
  return cuts_k(problem) ? problem.shape.k : problem.shape.m;
}

/// The ends that a problem's calls are given. They last as long as the program.
std::span<const int> ends_of(const Problem& problem);

/// Some rows that follow each other.
struct Rows {
  int first;  ///< the first of them
  int count;  ///< how many there are
};

/// The rows of each group, for any ends. One more entry has the rows past the last group.
std::vector<Rows> cut(std::span<const int> ends, int rows);

/// The same for a call, from what its tensor of ends was filled with.
std::vector<Rows> groups_of(const Call& call);

/// Where a group's own matrix starts, in the tensor that has one for each group.
Position corner_of(const Call& call, int group);

/// The arguments of a call.
Args args_of(const Call& call);

/// For Operation::cases().
std::vector<Case> cases(DType dtype);

/// For Operation::what_ifs().
std::vector<WhatIf> what_ifs(const Problem& problem);

/// For Operation::baselines(). Only a build with CUDA defines it.
std::vector<Baseline> baselines(const Problem& problem);

}  // namespace harness::grouped
