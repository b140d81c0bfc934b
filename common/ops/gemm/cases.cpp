// SPDX-License-Identifier: MIT
#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "common/console/table.hpp"
#include "common/ops/gemm/gemm.hpp"

namespace harness::gemm {
namespace {

using enum Kind;

Problem scaled(Shape shape, PerTensor padding = {}, PerTensor offset = {}) {
  return {.shape = shape,
          .fields = {{"alpha", -1.5F}, {"beta", 0.75F}},
          .padding = padding,
          .offset = offset};
}

std::vector<Case> shapes() {
  return {
      {kWholeTiles, "a shape that any tile divides", {.shape = kWholeTile}},
      {kWholeTiles, "more tiles across than down", {.shape = {256, 512, 64}}},
      {kWholeTiles, "more tiles along K than pipeline stages", {.shape = {256, 256, 384}}},
      {kEdges, "a single element", {.shape = {1, 1, 1}}},
      {kEdges, "rows shorter than a vector", {.shape = {2, 4, 3}}},
      {kEdges, "a partial tile", {.shape = {3, 3, 3}}},
      {kEdges, "a partial tile", {.shape = {17, 17, 17}}},
      {kEdges, "partial tiles", {.shape = {100, 100, 100}}},
      {kEdges, "partial tiles", {.shape = {1000, 1000, 1000}}, Size::kMedium},
      {kEdges, "a shape that is not square", {.shape = {64, 128, 32}}},
      {kEdges, "a shape that is not square", {.shape = {256, 128, 256}}},
      {kEdges, "one row more than whole tiles", {.shape = {257, 256, 64}}},
      {kEdges, "one column more than whole tiles", {.shape = {256, 257, 64}}},
      {kEdges, "one k more than whole tiles", {.shape = {256, 256, 65}}},
      {kEdges, "rows of A that are not a multiple of 16 bytes", {.shape = {128, 128, 65}}},
      {kEdges, "fewer K tiles than pipeline stages", {.shape = {128, 128, 64}}},
      {kEdges, "an odd number of tiles", {.shape = {384, 384, 64}}},
  };
}

// Each feature is tried alone on whole tiles, so that a kernel without edges is judged on it too.
std::vector<Case> single_features() {
  return {
      {kFields, "both at once", scaled({5, 7, 9})},
      {kFields, "alpha = 0", {.shape = {40, 24, 16}, .fields = {{"alpha", 0}, {"beta", 2}}}},
      {kFields, "beta = 0 and NaN in C", {.shape = {128, 128, 128}}},
      {kFields, "beta = 0 and NaN in C", {.shape = {129, 129, 129}}},
      {kFields, "alpha alone, and NaN in C", {.shape = kWholeTile, .fields = {{"alpha", -1.5F}}}},
      {kFields, "both at once, on whole tiles", scaled(kWholeTile)},
      {kStrides, "three different leading dimensions", scaled({33, 47, 29}, {2, 6, 12})},
      {kStrides, "rows that end inside an aligned vector", scaled({67, 77, 35}, {5, 3, 11})},
      {kStrides, "three aligned leading dimensions", scaled({136, 72, 88}, {8, 32, 64})},
      {kStrides, "three aligned leading dimensions", scaled(kWholeTile, {8, 32, 64})},
      {kStrides, "an odd lda", scaled(kWholeTile, {1, 0, 0})},
      {kStrides, "an odd ldb", scaled(kWholeTile, {0, 1, 0})},
      {kStrides, "an odd ldc", scaled(kWholeTile, {0, 0, 1})},
      {kAlignment, "A moved by one element", scaled(kWholeTile, {}, {1, 0, 0})},
      {kAlignment, "B moved by one element", scaled(kWholeTile, {}, {0, 1, 0})},
      {kAlignment, "C moved by one element", scaled(kWholeTile, {}, {0, 0, 1})},
      {kAlignment, "nothing aligned", scaled({35, 45, 27}, {4, 6, 2}, {3, 1, 5})},
  };
}

// A short cut for one special value may forget the other field.
std::vector<Case> special_values() {
  std::vector<Case> cases;
  for (const float alpha : {0.0F, 1.0F, -1.0F, 2.5F}) {
    for (const float beta : {0.0F, 1.0F, -1.0F, 0.75F}) {
      cases.push_back({kFields,
                       fmt::format("alpha = {} and beta = {}", alpha, beta),
                       {.shape = {24, 40, 16}, .fields = {{"alpha", alpha}, {"beta", beta}}}});
    }
  }
  return cases;
}

// The padding that starts each row of each matrix on 16 bytes, with three different strides.
PerTensor aligned_padding(Shape shape) {
  const auto to_vector = [](int cols) { return (8 - cols % 8) % 8; };
  return {to_vector(shape.k) + 8, to_vector(shape.n) + 16, to_vector(shape.n) + 24};
}

// A kernel has separate code for edges, for beta = 0 and for operands that are not aligned, and a
// bug may lie in just one combination. So each edge meets each of the other features. One unaligned
// operand is enough to choose the slow code, and would hide another: those come one at a time.
std::vector<Case> crossed_features() {
  const std::vector<std::pair<std::string, Shape>> edges{
      {"no edge", {128, 128, 32}},       {"an edge in M", {129, 128, 32}},
      {"an edge in N", {128, 129, 32}},  {"an edge in K", {128, 128, 33}},
      {"aligned edges", {136, 136, 40}}, {"edges on all sides", {67, 77, 35}}};
  const std::vector<std::pair<std::string, Fields>> scalings{{"alpha alone", {{"alpha", -1.5F}}},
                                                             {"beta alone", {{"beta", 1}}},
                                                             {"both at once", scaled({}).fields}};

  std::vector<Case> cases;
  for (size_t e = 0; e < edges.size(); ++e) {
    const auto& [edge, shape] = edges[e];
    const std::string with_edge = ", and " + edge;
    for (const auto& [name, fields] : scalings) {
      cases.push_back({kFields, name + with_edge, {.shape = shape, .fields = fields}});
    }
    const Problem aligned{.shape = shape, .padding = aligned_padding(shape)};
    cases.push_back({kStrides, "aligned rows" + with_edge, aligned});
    for (const size_t operand : {kA, kB, kC}) {
      const char name = "ABC"[operand];
      const int elements = e == 0 ? 2 : 1 << (e + operand) % 3;  // 2, 4, 8 or 16 bytes
      Problem strided = aligned;
      strided.fields = scalings[(e + operand) % scalings.size()].second;
      Problem moved = strided;
      strided.padding.at(operand) += elements;
      moved.offset.at(operand) = elements;
      cases.push_back({kStrides, fmt::format("unaligned rows of {}{}", name, with_edge), strided});
      cases.push_back({kAlignment, fmt::format("{} moved{}", name, with_edge), moved});
    }
  }
  return cases;
}

// Odd sizes take the slow code for unaligned rows, so each shape comes again with aligned ones.
std::vector<Case> swept_edges() {
  std::vector<Case> cases;
  for (const Case& packed : sweep()) {
    Case aligned = packed;
    aligned.kind = kStrides;
    aligned.purpose = "aligned rows and " + packed.purpose;
    aligned.problem = scaled(packed.problem.shape, aligned_padding(packed.problem.shape));
    cases.insert(cases.end(), {packed, aligned});
  }
  return cases;
}

std::vector<Case> long_loops() {
  constexpr int kPastGridLimit = 65536 * 256 + 1;
  return {
      {kLongLoops, "one row and a long K", scaled({1, 264, 2056})},
      {kLongLoops, "few rows and a long K", scaled({30, 131, 1100})},
      {kLongLoops, "a long K, which reuses every buffer", scaled({128, 128, 1024})},
      {.kind = kLongLoops,
       .purpose = "more tiles than SMs",
       .problem = scaled({520, 520, 136}),
       .emulated_sms = 4},
      {.kind = kLongLoops,
       .purpose = "more tiles than SMs, in many rows",
       .problem = {.shape = {2184, 264, 8}},
       .emulated_sms = 4},
      {.kind = kLongLoops,
       .purpose = "large tiles, with edges and a long K",
       .problem = scaled({250, 251, 1032}),
       .emulated_sms = 2},
      {kLongLoops, "more tiles than SMs", scaled({3000, 4360, 200}), Size::kLarge},
      {kLongLoops, "more tiles than SMs, all unaligned", scaled({2047, 4097, 131}), Size::kLarge},
      {kLongLoops, "a long K, repeated", {.shape = {256, 256, 4096}}, Size::kMedium, 20},
      {kLongLoops, "a very long M", {.shape = {500000, 8, 8}}, Size::kLarge},
      {kLongLoops, "a very long N", {.shape = {8, 500000, 8}}, Size::kLarge},
      {kLongLoops, "a very long K", {.shape = {8, 8, 500000}}, Size::kLarge},
      {.kind = kLongLoops,
       .purpose = "more than 65,535 tiles down",
       .problem = {.shape = {kPastGridLimit, 1, 1}},
       .size = Size::kLarge,
       .may_refuse = true},
      {.kind = kLongLoops,
       .purpose = "more than 65,535 tiles across",
       .problem = {.shape = {1, kPastGridLimit, 1}},
       .size = Size::kLarge,
       .may_refuse = true},
  };
}

// Only a type with enough range or precision is asked to survive most of these.
std::vector<Case> hard_values(DType dtype) {
  const Shape shape{40, 48, 200};
  std::vector<Case> cases{
      {kValues, "a sum that must be exact", {.shape = {72, 136, 520}, .data = Data::kIntegers}}};
  if (dtype == DType::kFp16) return cases;
  cases.push_back({kValues, "large inputs", {.shape = shape, .scale = 1e6F}});
  cases.push_back({kValues, "very large inputs", {.shape = shape, .scale = 1e15F}});
  // A kernel may have other code for these, so they fill every row and column of a tile.
  cases.push_back({kValues, "very small inputs", {.shape = {136, 264, 200}, .scale = 1e-15F}});
  cases.push_back(
      {kValues, "rows of very different scale", {.shape = shape, .data = Data::kScaledRows}});
  if (dtype == DType::kBf16) return cases;
  cases.push_back({kValues,
                   "rounding errors that all point one way",
                   {.shape = {16, 16, 16384}, .data = Data::kPositive}});
  return cases;
}

// Rows so far apart that the last starts past 2^32 elements: after several tiles, or inside one.
std::vector<Case> far_offsets() {
  std::vector<Case> cases{
      {kFarOffsets, "offsets into A past 2^31", {.shape = {46400, 8, 46400}}, Size::kHuge},
      {kFarOffsets, "offsets into B past 2^31", {.shape = {8, 46400, 46400}}, Size::kHuge},
      {kFarOffsets, "offsets into C past 2^31", {.shape = {46400, 46400, 8}}, Size::kHuge}};
  for (const Shape shape : {Shape{5, 8, 5}, kWholeTile}) {
    for (const size_t operand : {kA, kB, kC}) {
      const int rows = operand == kB ? shape.k : shape.m;
      Problem problem = scaled(shape);
      problem.padding.at(operand) = static_cast<int>((int64_t{1} << 32) / (rows - 1) / 64 + 1) * 64;
      cases.push_back({kFarOffsets, fmt::format("offsets into {} past 2^32", "ABC"[operand]),
                       problem, Size::kSparse});
    }
  }
  return cases;
}

std::vector<Case> arguments() {
  const auto invalid = [](const char* purpose, void (*spoil)(Call&)) {
    return Case{.kind = kArguments,
                .purpose = purpose,
                .problem = {.shape = {8, 24, 16}, .fields = {{"beta", 1}}},
                .spoil = spoil};
  };
  return {
      {kArguments, "m = 0, which does nothing", {.shape = {0, 8, 8}}},
      {kArguments, "n = 0, which does nothing", {.shape = {8, 0, 8}}},
      {kArguments, "k = 0, which gives beta * C", scaled({9, 16, 0})},
      {kArguments, "k = 0 and beta = 0, which gives zeros", {.shape = {9, 17, 0}}},
      invalid("a negative m", [](Call& call) { call.problem.shape.m = -1; }),
      invalid("a negative n", [](Call& call) { call.problem.shape.n = -1; }),
      invalid("a negative k", [](Call& call) { call.problem.shape.k = -1; }),
      invalid("an lda shorter than a row", [](Call& call) { --call.tensors[kA].ld; }),
      invalid("an ldb shorter than a row", [](Call& call) { --call.tensors[kB].ld; }),
      invalid("an ldc shorter than a row", [](Call& call) { --call.tensors[kC].ld; }),
      {.kind = kArguments,
       .purpose = "many calls that differ only in their pointers",
       .problem = {.shape = {64, 64, 64}},
       .new_buffers = true},
      // A NaN shows most reads of fresh memory, but a kernel with a way out for NaN hides them.
      {.kind = kArguments,
       .purpose = "scratch memory that holds old numbers",
       .problem = {.shape = {136, 136, 137}},
       .stale_memory = true,
       .emulated_sms = 1},
  };
}

// The emulator watches the streams in every case. A GPU needs these, which it captures in a graph.
std::vector<Case> streams() {
  return {{kStreams, "a stream that the caller made", {.shape = {9, 19, 35}}},
          {kStreams, "a stream that the caller made", scaled({9, 19, 35})},
          {kStreams, "a stream that the caller made", {.shape = kWholeTile}}};
}

}  // namespace

std::vector<Case> sweep() {
  constexpr int kMultiplyAdds = 300'000;  // so a thin C gets a long K
  constexpr std::array<std::array<int, 4>, 2> kBands{{{0, 64, 128, 224}, {32, 96, 160, 192}}};
  std::vector<Case> cases;
  for (int i = 0; i < 32; ++i) {
    const int m = kBands.at(i / 16).at(i % 4) + 1 + 5 * i % 32;
    const int n = kBands.at(i / 16).at(i / 4 % 4) + 1 + (11 * i + 7) % 32;
    const int k = std::min(kMultiplyAdds / (m * n), 512) / 32 * 32 + 1 + (13 * i + 3) % 32;
    const int sms = 1 << i % 3;
    cases.push_back({.kind = kEdges,
                     .purpose = "partial tiles, on " + counted(sms, "SM"),
                     .problem = {.shape = {m, n, k}},
                     .size = Size::kFewSms,
                     .emulated_sms = sms});
  }
  return cases;
}

std::vector<Case> cases(DType dtype) {
  std::vector<Case> all;
  for (const auto& some :
       {shapes(), single_features(), special_values(), crossed_features(), swept_edges(),
        long_loops(), hard_values(dtype), far_offsets(), arguments(), streams()}) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

}  // namespace harness::gemm
