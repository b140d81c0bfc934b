// SPDX-License-Identifier: MIT
#include <fmt/format.h>

#include "common/console/parse.hpp"
#include "common/ops/grouped/grouped.hpp"

namespace harness::grouped {
namespace {

using enum Kind;

constexpr std::array kLayoutNames{"nn", "nt", "tn"};

// With fields such as "groups=3 sizes=wild".
Problem with(Shape shape, const std::string& fields, PerTensor padding = {},
             PerTensor offset = {}) {
  Problem problem{.op = "grouped", .shape = shape, .padding = padding, .offset = offset};
  set_fields(problem, split_list(fields));
  return problem;
}

// Adds a case in each layout. Its M is the side that the groups cut, so for tn it changes places
// with K. A fault that only another layout has is blamed on that.
void in_each_layout(std::vector<Case>& cases, const Case& sketch) {
  for (const char* layout : kLayoutNames) {
    Case test = sketch;
    test.problem.op = "grouped";
    test.problem.fields["layout"] = layout;
    if (cuts_k(test.problem)) std::swap(test.problem.shape.m, test.problem.shape.k);
    if (!test.problem.is_usual("layout")) test.kind = std::max(test.kind, kLayouts);
    test.problem = within_limits(test.problem);
    cases.push_back(test);
  }
}

Case on_sms(int sms, Case test) {
  test.emulated_sms = sms;
  return test;
}

// These have the usual fields: a few groups of unequal sizes.
std::vector<Case> shapes() {
  return {
      {kWholeTiles, "a shape that any tile divides", {.shape = kWholeTile}},
      {kEdges, "a single element", {.shape = {1, 1, 1}}},
      {kEdges, "partial tiles", {.shape = {100, 72, 40}}},
      {kEdges, "groups of several hundred rows", {.shape = {1100, 136, 72}}},
      {kEdges, "odd sizes", {.shape = {67, 35, 19}}},
      {kEdges,
       "buffers that end with the last group",
       {.shape = {41, 24, 40}, .guard_bands = false}},
  };
}

std::vector<Case> ends() {
  Problem no_groups = with({40, 24, 16}, "");
  no_groups.fields["groups"] = 0;
  Problem unaligned_and_no_groups = no_groups;
  unaligned_and_no_groups.shape = {9, 11, 13};
  return {
      {kFields, "a single group", with({130, 24, 64}, "groups=1")},
      {kFields, "groups that any tile divides", with({512, 256, 64}, "groups=2 sizes=equal")},
      {kFields, "a row for each group", with({7, 24, 64}, "groups=7 sizes=equal")},
      {kFields, "one row more than whole tiles in each group",
       with({3 * 257, 16, 16}, "groups=3 sizes=equal")},
      {kFields, "more groups than rows", with({5, 16, 32}, "groups=12")},
      {kFields, "one group that has all the rows", with({300, 16, 32}, "groups=5 sizes=one")},
      {kFields, "empty groups, and rows past the last", with({90, 40, 32}, "groups=5 sizes=short")},
      {kFields, "several tiles past the last group", with({900, 16, 16}, "groups=2 sizes=short")},
      {kFields, "only empty groups", with({1, 16, 16}, "groups=2 sizes=short")},
      {kFields, "no groups at all", no_groups},
      {kFields, "no groups, and odd sizes", unaligned_and_no_groups},
      {kFields, "an end one past the last row", with({51, 16, 16}, "groups=1 sizes=wild")},
      {kFields, "ends that fall, or are out of range", with({200, 16, 32}, "groups=10 sizes=wild")},
      {kFields, "32 groups, and rows past the last", with({200, 8, 16}, "groups=32 sizes=short")},
      {kFields, "33 groups", with({99, 8, 16}, "groups=33 sizes=equal")},
      {kFields, "70 groups with wild ends", with({301, 8, 16}, "groups=70 sizes=wild")},
      {kFields, "128 groups, and rows past the last", with({90, 8, 8}, "groups=128 sizes=short")},
      {kFields, "160 groups with wild ends", with({401, 8, 8}, "groups=160 sizes=wild")},
      {kFields, "the groups' matrices side by side", with({70, 24, 40}, "order=interleaved")},
      {kFields, "the same with odd sizes", with({30, 11, 13}, "groups=3 order=interleaved")},
      {kFields, "one B for all groups", with({70, 24, 40}, "order=shared")},
  };
}

// One unaligned tensor would hide another, so they come one at a time.
std::vector<Case> strides_and_alignment() {
  const Shape shape{40, 24, 32};
  std::vector<Case> cases{
      {kStrides, "three aligned leading dimensions", with(shape, "groups=2", {8, 16, 0, 24})},
      {kAlignment, "the ends moved by one word", with(shape, "groups=2", {}, {0, 0, 1, 0})},
      {kAlignment, "nothing aligned, and rows past the last group",
       with({50, 19, 21}, "groups=3 sizes=short", {1, 2, 0, 3}, {3, 2, 1, 1})}};
  for (const Operand operand : {kA, kB, kC}) {
    const char name = "AB C"[operand];
    Problem strided = with(shape, "groups=2");
    Problem moved = strided;
    Problem far = with({16, 8, 8}, "groups=2 sizes=equal");
    strided.padding.at(operand) = 1 + operand;
    moved.offset.at(operand) = 4 - operand;
    far.padding.at(operand) = 3 << 27;
    cases.insert(cases.end(),
                 {{kStrides, fmt::format("unaligned rows of {}", name), strided},
                  {kAlignment, fmt::format("{} moved", name), moved},
                  {kFarOffsets, fmt::format("rows of {} past 2^32", name), far, Size::kSparse}});
  }
  return cases;
}

// With few SMs, a launcher takes its large tiles for a small problem.
std::vector<Case> long_loops() {
  return {
      {kLongLoops, "a long sum, which reuses every buffer", with({50, 24, 1100}, "groups=2")},
      on_sms(1, {kLongLoops, "large groups on one SM", with({700, 264, 136}, "groups=3")}),
      on_sms(2, {kLongLoops, "large groups with wild ends", with({901, 136, 72}, "sizes=wild")}),
      on_sms(2, {kLongLoops, "large and empty groups, and rows past the last",
                 with({1000, 136, 72}, "sizes=short")}),
      on_sms(3, {kLongLoops, "40 groups of up to several hundred rows",
                 with({5000, 72, 40}, "groups=40"), Size::kMedium}),
      on_sms(2, {kLongLoops, "a group with more than 16 rows of tiles",
                 with({2400, 264, 16}, "groups=2 sizes=one"), Size::kMedium}),
      {kLongLoops, "a layer that decodes", with({128, 1536, 2048}, "groups=64"), Size::kLarge, 10},
      {kLongLoops, "a layer with many tokens", with({20000, 2048, 768}, "groups=128"), Size::kLarge,
       10},
      {kLongLoops, "a few large experts", with({9000, 2880, 2880}, "groups=8"), Size::kLarge, 10},
      {kLongLoops, "hundreds of wild ends", with({70001, 520, 264}, "groups=300 sizes=wild"),
       Size::kLarge},
      {kLongLoops, "many rows past the last group",
       with({30000, 1000, 520}, "groups=50 sizes=short"), Size::kLarge},
      {kLongLoops, "more than 65,535 groups", with({9000, 8, 8}, "groups=70000"), Size::kLarge},
  };
}

std::vector<Case> hard_values(DType dtype) {
  const Shape shape{60, 24, 200};
  std::vector<Case> cases{
      {kValues, "sums that must be exact", {.shape = {600, 16, 600}, .data = Data::kIntegers}},
      {kValues, "values of one sign", {.shape = {600, 16, 600}, .data = Data::kPositive}}};
  if (dtype == DType::kFp16) return cases;
  cases.push_back({kValues, "very large values", {.shape = shape, .scale = 1e15F}});
  cases.push_back(
      {kValues, "rows of very different scale", {.shape = shape, .data = Data::kScaledRows}});
  return cases;
}

std::vector<Case> arguments() {
  const auto invalid = [](const char* purpose, void (*spoil)(Call&)) {
    return Case{
        .kind = kArguments, .purpose = purpose, .problem = {.shape = {16, 24, 32}}, .spoil = spoil};
  };
  return {
      {kArguments, "no rows to cut", {.shape = {0, 8, 8}}},
      {kArguments, "n = 0, which does nothing", {.shape = {8, 0, 8}}},
      {kArguments, "no columns in A", {.shape = {9, 17, 0}}},
      invalid("a negative m", [](Call& call) { call.problem.shape.m = -1; }),
      invalid("a negative n", [](Call& call) { call.problem.shape.n = -1; }),
      invalid("a negative k", [](Call& call) { call.problem.shape.k = -1; }),
      invalid("a negative number of groups",
              [](Call& call) { call.problem.fields["groups"] = -1; }),
      invalid("an m above 2^30", [](Call& call) { call.problem.shape.m = (1 << 30) + 1; }),
      invalid("an lda shorter than a row", [](Call& call) { --call.tensors[kA].ld; }),
      invalid("an ldb shorter than a row", [](Call& call) { --call.tensors[kB].ld; }),
      invalid("an ldc shorter than a row", [](Call& call) { --call.tensors[kC].ld; }),
      {kStreams, "a stream that the caller made", {.shape = {24, 16, 32}}},
      {kStreams, "a stream, and odd sizes", {.shape = {19, 17, 33}}},
  };
}

}  // namespace

std::vector<Case> cases(DType dtype) {
  std::vector<Case> all;
  for (const auto& some :
       {shapes(), ends(), strides_and_alignment(), long_loops(), hard_values(dtype), arguments()}) {
    for (const Case& sketch : some) in_each_layout(all, sketch);
  }
  all.insert(all.end(), {{kFarOffsets, "the groups' B past 2^31 elements",
                          with({300, 4096, 4096}, "groups=130 layout=nt sizes=equal"), Size::kHuge},
                         {.kind = kArguments,
                          .purpose = "matrices of C that overlap",
                          .problem = with({16, 24, 32}, "layout=tn"),
                          .spoil = [](Call& call) { call.tensors[kC].rows /= 2; }},
                         {.kind = kArguments,
                          .purpose = "many calls that differ only in their pointers and their ends",
                          .problem = with({24, 16, 32}, "groups=2"),
                          .new_buffers = true}});
  return all;
}

std::vector<WhatIf> what_ifs(const Problem& problem) {
  std::vector<WhatIf> all;
  const auto vary = [&](const std::string& verdict) -> Problem& {
    return all.emplace_back(problem, verdict).problem;
  };
  for (const Operand operand : {kA, kB, kC}) {
    if (problem.padding.at(operand) == 0 && problem.offset.at(operand) == 0) continue;
    Problem& packed = vary(fmt::format(
        "It is right when {} is aligned and has no padding: look at its pointer and strides.",
        "AB C"[operand]));
    packed.padding.at(operand) = packed.offset.at(operand) = 0;
  }
  if (!problem.is_usual("order")) {
    vary("It is right when the groups' matrices are stacked: look at how it uses their stride.")
        .fields.erase("order");
  }
  const auto sizes = static_cast<Sizes>(problem.whole("sizes"));
  if (sizes == Sizes::kWild) {
    vary(
        "It is right when the ends are in order. A group starts at the largest of all the ends "
        "before it, and no end counts past the last row.")
        .fields.erase("sizes");
  }
  if (cut(ends_of(problem), all_rows(problem)).back().count != 0) {
    Problem& covered = vary(
        cuts_k(problem)
            ? "It is right when every row is in a group. The rows past a group must be read from "
              "neither A nor B: they may hold NaN, and 0 times NaN is NaN."
            : "It is right when every row is in a group. The rows of C past the last group must "
              "become zeros, and they have no B.");
    covered.fields["groups"] = std::max(problem.whole("groups"), 1);
    covered.fields["sizes"] = "equal";
  }
  if (problem.whole("groups") > 32) {
    vary("It is right with 31 groups: look at what one warp's worth of ends hands on to the next.")
        .fields["groups"] = 31;
  }
  if (problem.whole("groups") > 1) {
    vary(
        "It is right with one group. Does each group get its own matrix, does a tile stop at its "
        "group's end, and has the grid a block for every group's partial tile?")
        .fields["groups"] = 1;
  }
  return all;
}

}  // namespace harness::grouped
