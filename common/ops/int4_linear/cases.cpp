// SPDX-License-Identifier: MIT
#include <fmt/format.h>

#include <utility>

#include "common/ops/int4_linear/int4_linear.hpp"

namespace harness::int4_linear {
namespace {

using enum Kind;

constexpr Shape kWhole{256, 256, kGroup};

// Only A and C have strides, or may be aligned to no more than an element.
PerTensor of_a_and_c(int a, int c) { return {a, 0, 0, c}; }

// A kernel may choose its tile by the tokens, and by the rows of W that there are for each SM. On
// one SM, these give each tile of step 28 one block, and then several.
std::vector<Case> few_tokens(Kind kind, const char* purpose, int groups) {
  const std::vector<std::pair<int, int>> sizes{{7, 29},  {9, 13},  {16, 29},  {9, 45},   {11, 61},
                                               {9, 109}, {17, 29}, {32, 45},  {25, 61},  {1, 40},
                                               {17, 13}, {33, 24}, {9, 77},   {16, 125}, {9, 200},
                                               {60, 17}, {17, 72}, {31, 109}, {5, 109},  {3, 220}};
  std::vector<Case> cases;
  cases.reserve(sizes.size());
  for (const auto& [m, n] : sizes) {
    cases.push_back({.kind = kind,
                     .purpose = purpose,
                     .problem = {.shape = {m, n, groups * kGroup}},
                     .emulated_sms = 1});
  }
  return cases;
}

std::vector<Case> shapes() {
  std::vector<Case> cases{{kWholeTiles, "a shape that any tile divides", {.shape = kWhole}},
                          {kEdges, "a single element", {.shape = {1, 1, 128}}},
                          {kEdges, "half a strip of weights", {.shape = {3, 8, 128}}},
                          {kEdges, "one row of weights more than a strip", {.shape = {8, 17, 256}}},
                          {kEdges, "partial tiles", {.shape = {100, 100, 384}}},
                          {kEdges, "partial tiles", {.shape = {1000, 1000, 1024}}, Size::kLarge}};
  for (const Case& test : few_tokens(kEdges, "a few tokens, and partial strips", 2)) {
    cases.push_back(test);
  }
  return cases;
}

std::vector<Case> strides_and_alignment() {
  std::vector<Case> cases;
  for (const Shape shape : {Shape{16, 32, 256}, Shape{19, 27, 128}}) {
    const auto pad = [&](const char* purpose, PerTensor padding) {
      cases.push_back({kStrides, purpose, {.shape = shape, .padding = padding}});
    };
    const auto move = [&](const char* purpose, PerTensor offset) {
      cases.push_back({kAlignment, purpose, {.shape = shape, .offset = offset}});
    };
    pad("two aligned leading dimensions", of_a_and_c(8, 24));
    pad("an odd lda", of_a_and_c(1, 0));
    pad("rows of A on 8-byte boundaries", of_a_and_c(4, 0));
    pad("padding of one element in C", of_a_and_c(0, 1));
    move("A moved by one element", of_a_and_c(1, 0));
    move("A moved by 8 bytes", of_a_and_c(4, 0));
    move("C moved by one element", of_a_and_c(0, 1));
    move("weights and scales moved by 16 bytes", {0, 4, 8, 0});
  }
  return cases;
}

std::vector<Case> long_loops() {
  constexpr int kPastGridLimit = 65536 * 256 + 1;
  std::vector<Case> cases{
      {kLongLoops, "a layer of a real model", {.shape = {1, 6144, 4096}}, Size::kLarge, 20},
      {kLongLoops, "a layer of a real model", {.shape = {16, 4096, 14336}}, Size::kLarge, 20},
      {kLongLoops, "a layer of a real model", {.shape = {30, 28672, 4096}}, Size::kLarge, 20},
      {kLongLoops, "a very long K", {.shape = {8, 8, 4096 * kGroup}}, Size::kLarge},
      {kLongLoops, "over 65,535 tiles down", {.shape = {kPastGridLimit, 1, 128}}, Size::kHuge},
      {kLongLoops, "over 65,535 tiles across", {.shape = {1, kPastGridLimit, 128}}, Size::kLarge}};
  for (const Case& test : few_tokens(kLongLoops, "several groups for each warp", 19)) {
    cases.push_back(test);
  }
  return cases;
}

// A kernel may take larger tiles for these, or split K among its blocks.
std::vector<Case> many_tokens() {
  const auto on = [](int sms, const char* purpose, Problem problem) {
    return Case{
        .kind = kLongLoops, .purpose = purpose, .problem = std::move(problem), .emulated_sms = sms};
  };
  return {
      on(1, "many tokens, in several tiles for each SM", {.shape = {250, 243, 384}}),
      on(1, "60 tokens, and many groups", {.shape = {60, 120, 1408}}),
      on(1, "50 tokens, and unaligned rows",
         {.shape = {50, 370, 256}, .padding = of_a_and_c(1, 1)}),
      on(2, "60 tokens, and fewer tiles than SMs", {.shape = {60, 120, 2176}}),
      on(4, "a long K for one tile, and a sum that must be exact",
         {.shape = {61, 183, 4352}, .data = Data::kIntegers}),
      {kLongLoops, "a layer with 90 tokens", {.shape = {90, 4096, 14336}}, Size::kLarge, 20},
      {kLongLoops, "a layer with 1100 tokens", {.shape = {1100, 6144, 4096}}, Size::kLarge, 20},
  };
}

std::vector<Case> hard_values(DType dtype) {
  const Shape shape{12, 40, 384};
  std::vector<Case> cases{
      {kValues, "a sum that must be exact", {.shape = {9, 40, 2176}, .data = Data::kIntegers}},
      // This tells a kernel that takes the 8 off its sums, in 16 bits, and not off its weights.
      {kValues, "activations of one sign", {.shape = {9, 40, 2176}, .data = Data::kPositive}},
      {kValues, "small activations", {.shape = shape, .scale = 1e-5F}}};
  if (dtype == DType::kFp16) return cases;
  cases.push_back({kValues, "very large activations", {.shape = shape, .scale = 1e30F}});
  cases.push_back({kValues, "very small activations", {.shape = shape, .scale = 1e-30F}});
  cases.push_back(
      {kValues, "tokens of very different scale", {.shape = shape, .data = Data::kScaledRows}});
  return cases;
}

std::vector<Case> far_offsets() {
  std::vector<Case> cases{
      {kFarOffsets, "packed weights past 2^32 bytes", {.shape = {1, 70000, 131072}}, Size::kHuge},
      {kFarOffsets, "offsets into C past 2^31", {.shape = {46400, 46400, 128}}, Size::kHuge}};
  for (const int m : {5, 70}) {
    for (const Operand operand : {kA, kC}) {
      Problem problem{.shape = {m, 24, 128}};
      problem.padding.at(operand) = static_cast<int>((int64_t{1} << 32) / (m - 1) / 64 + 1) * 64;
      cases.push_back({kFarOffsets, fmt::format("offsets into {} past 2^32", "A  C"[operand]),
                       problem, Size::kSparse});
    }
  }
  return cases;
}

std::vector<Case> arguments() {
  const auto invalid = [](const char* purpose, void (*spoil)(Call&)) {
    return Case{
        .kind = kArguments, .purpose = purpose, .problem = {.shape = {8, 24, 256}}, .spoil = spoil};
  };
  return {
      {kArguments, "m = 0, which does nothing", {.shape = {0, 8, 128}}},
      {kArguments, "n = 0, which does nothing", {.shape = {8, 0, 128}}},
      {kArguments, "k = 0, which gives zeros", {.shape = {9, 17, 0}}},
      invalid("a negative m", [](Call& call) { call.problem.shape.m = -1; }),
      invalid("a negative n", [](Call& call) { call.problem.shape.n = -1; }),
      invalid("a negative k", [](Call& call) { call.problem.shape.k = -kGroup; }),
      invalid("an m above 2^30", [](Call& call) { call.problem.shape.m = (1 << 30) + 1; }),
      invalid("a k that is not whole groups", [](Call& call) { call.problem.shape.k = 192; }),
      invalid("an lda shorter than a row", [](Call& call) { --call.tensors[kA].ld; }),
      invalid("an ldc shorter than a row", [](Call& call) { --call.tensors[kC].ld; }),
      invalid("weights that are not aligned",
              [](Call& call) { call.tensors[kWeights].first += 2; }),
      invalid("scales that are not aligned", [](Call& call) { call.tensors[kScales].first += 4; }),
      {.kind = kArguments,
       .purpose = "many calls that differ only in their pointers",
       .problem = {.shape = {8, 32, 128}},
       .new_buffers = true},
  };
}

std::vector<Case> streams() {
  return {{kStreams, "a stream that the caller made", {.shape = {9, 19, 128}}},
          {kStreams, "a stream, and an odd lda", {.shape = {9, 19, 128}, .padding = {1}}}};
}

}  // namespace

std::vector<Case> cases(DType dtype) {
  std::vector<Case> all;
  for (const auto& some : {shapes(), strides_and_alignment(), long_loops(), many_tokens(),
                           hard_values(dtype), far_offsets(), arguments(), streams()}) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

std::vector<WhatIf> what_ifs(const Problem& problem) {
  std::vector<WhatIf> all;
  const auto vary = [&](const std::string& verdict) -> Problem& {
    return all.emplace_back(problem, verdict).problem;
  };
  for (const Operand operand : {kA, kC}) {
    const std::string when = operand == kA ? "It is right when A " : "It is right when C ";
    if (problem.padding.at(operand) >= kSparsePadding) {
      vary(when + "has its rows close together, so an offset overflows 32 bits.")
          .padding.at(operand) = 0;
    } else if (problem.padding.at(operand) != 0) {
      vary(when + "has no padding: look at how it uses or tests that stride.").padding.at(operand) =
          0;
    }
    if (problem.offset.at(operand) != 0) {
      vary(when + "is aligned: its pointer is only sure to be aligned to one element.")
          .offset.at(operand) = 0;
    }
  }
  const auto [m, n, k] = problem.shape;
  if (problem.data != Data::kIntegers && int64_t{m} * n >= 8) {  // a few may be right by luck
    vary(
        "It is right on small integers, so the indexing is sound and precision is lost. The sums "
        "must be FP32, and a scale must keep all of its bits.")
        .data = Data::kIntegers;
  }
  if (k > kGroup) {
    vary("It is right with one group: does each group get its own scale and its own weights?")
        .shape.k = kGroup;
  }
  if (n % kStrip != 0) {
    vary("It is right when N is whole strips: the packed weights are padded, and C is not.")
        .shape.n = (n / kStrip + 1) * kStrip;
  }
  return all;
}

}  // namespace harness::int4_linear
