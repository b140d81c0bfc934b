// SPDX-License-Identifier: MIT
#include <fmt/format.h>

#include "common/console/parse.hpp"
#include "common/ops/attention/attention.hpp"

namespace harness::attention {
namespace {

using enum Kind;

// With fields such as "heads=2 mask=causal".
Problem with(Shape shape, const std::string& fields, PerTensor padding = {},
             PerTensor offset = {}) {
  Problem problem{.op = "attention", .shape = shape, .padding = padding, .offset = offset};
  set_fields(problem, split_list(fields));
  return problem;
}

std::vector<Case> shapes() {
  return {
      {kWholeTiles, "a shape that any tile divides", {.shape = kWholeTile}},
      {kWholeTiles, "the greater depth", {.shape = {256, 256, 128}}},
      {kEdges, "one query and one key", {.shape = {1, 1, 64}}},
      {kEdges, "one query, as in decoding", {.shape = {1, 200, 128}}},
      {kEdges, "more queries than keys", {.shape = {150, 5, 64}}},
      {kEdges, "one key less than whole tiles", {.shape = {17, 127, 64}}},
      {kEdges, "one query and one key more than whole tiles", {.shape = {129, 129, 128}}},
      {kEdges, "buffers that end with the last key", {.shape = {9, 70, 64}, .guard_bands = false}},
  };
}

std::vector<Case> fields() {
  return {
      {kFields, "a causal mask", with(kWholeTile, "mask=causal")},
      {kFields, "a causal mask, and edges", with({200, 200, 128}, "mask=causal")},
      {kFields, "a causal mask, and fewer queries", with({70, 300, 64}, "mask=causal")},
      {kFields, "a causal mask, and fewer keys", with({270, 70, 64}, "mask=causal")},
      {kFields, "a causal mask, and one query", with({1, 40, 64}, "mask=causal")},
      {kFields, "another scale", with({20, 150, 128}, "scale=2.5")},
      {kFields, "a negative scale", with({20, 260, 64}, "scale=-1.5")},
      {kFields, "a negative scale, and a mask", with({140, 140, 64}, "scale=-1 mask=causal")},
      {kFields, "a scale of 0, which gives the mean", with({20, 150, 64}, "scale=0")},
      {kFields, "a scale of 0, and a mask", with({70, 70, 64}, "scale=0 mask=causal")},
      {kFields, "several sequences", with({20, 30, 128}, "batch=2")},
      {kFields, "several heads", with({130, 30, 64}, "heads=2 mask=causal")},
      {kFields, "fewer key heads", with({10, 20, 64}, "batch=2 heads=4 group=2")},
      {kFields, "groups that are no power of two", with({10, 20, 64}, "heads=6 group=3")},
      {kFields, "one key head", with({10, 20, 128}, "heads=3 group=3")},
      {kFields, "heads side by side", with({33, 45, 64}, "batch=2 heads=2 order=interleaved")},
      {kFields, "all at once",
       with({20, 25, 128}, "batch=2 heads=2 group=2 order=interleaved mask=causal scale=0.5")},
      {kFields, "a batch with one K and V", with({10, 20, 64}, "batch=2 heads=2 order=shared")},
  };
}

// One unaligned tensor would hide another, so they come one at a time.
std::vector<Case> layouts() {
  const Shape shape{20, 70, 64};
  std::vector<Case> cases{
      {kStrides, "four aligned strides", with({140, 140, 128}, "heads=2", {8, 16, 24, 32})},
      {kStrides, "unaligned rows of O, in several tiles", with({140, 20, 64}, "", {0, 0, 0, 1})},
      {kAlignment, "nothing aligned",
       with({9, 11, 128}, "batch=2 heads=2 order=interleaved", {1, 2, 3, 4}, {4, 3, 2, 1})},
      {kAlignment, "an unaligned K and V for a whole batch",
       with({9, 11, 64}, "batch=2 heads=2 group=2 order=shared", {}, {0, 1, 1, 0})}};
  for (const Operand operand : {kQ, kK, kV, kOut}) {
    const char name = "QKVO"[operand];
    Problem strided = with(shape, "heads=2");
    Problem moved = with(shape, "");
    Problem far = with({5, 5, 64}, "");
    Problem far_heads = with({1, 1, 64}, "heads=5");
    strided.padding.at(operand) = 1 + operand;
    moved.offset.at(operand) = 4 - operand;
    far.padding.at(operand) = far_heads.padding.at(operand) = 1 << 30;
    cases.insert(
        cases.end(),
        {{kStrides, fmt::format("unaligned rows of {}", name), strided},
         {kAlignment, fmt::format("{} moved", name), moved},
         {kFarOffsets, fmt::format("rows of {} past 2^32", name), far, Size::kSparse},
         {kFarOffsets, fmt::format("heads of {} past 2^32", name), far_heads, Size::kSparse}});
  }
  return cases;
}

std::vector<Case> long_loops() {
  return {
      {kLongLoops, "many keys, which reuse every buffer", {.shape = {30, 1100, 128}}},
      {.kind = kLongLoops,
       .purpose = "more tiles than SMs",
       .problem = with({390, 390, 64}, "heads=2 mask=causal"),
       .emulated_sms = 2},
      {.kind = kLongLoops,
       .purpose = "several heads for each SM, at the greater depth",
       .problem = with({130, 260, 128}, "heads=3"),
       .emulated_sms = 2},
      {.kind = kLongLoops,
       .purpose = "an unaligned O, over several heads",
       .problem = with({20, 20, 64}, "heads=4", {0, 0, 0, 1}),
       .emulated_sms = 1},
      {.kind = kLongLoops,
       .purpose = "many heads on one SM",
       .problem = with({130, 3, 64}, "heads=11 mask=causal"),
       .size = Size::kFewSms,
       .emulated_sms = 1},
      {.kind = kLongLoops,
       .purpose = "many heads",
       .problem = with({130, 20, 64}, "batch=3 heads=7 mask=causal"),
       .size = Size::kMedium,
       .emulated_sms = 4},
      {kLongLoops, "many tiles, repeated",
       with({2000, 2100, 128}, "batch=3 heads=14 group=7 mask=causal"), Size::kLarge, 10},
      {kLongLoops, "many tiles", with({1100, 1000, 64}, "batch=5 heads=9 order=interleaved"),
       Size::kLarge},
      {kLongLoops, "very many keys", {.shape = {8, 300000, 64}}, Size::kLarge},
      {kLongLoops, "very many queries", with({500000, 8, 64}, "mask=causal"), Size::kLarge},
      {kLongLoops, "more than 65,535 sequences", with({2, 3, 64}, "batch=70000"), Size::kLarge},
      {kLongLoops, "more than 65,535 heads", with({2, 3, 64}, "heads=70000"), Size::kLarge},
  };
}

// Few queries on many keys, which a kernel may split among its blocks.
std::vector<Case> few_queries() {
  // With one SM, a kernel has no reason to cut a group's rows into smaller tiles.
  const auto on_one_sm = [](const char* purpose, const Problem& problem) {
    return Case{.kind = kLongLoops,
                .purpose = purpose,
                .problem = problem,
                .size = Size::kFewSms,
                .emulated_sms = 1};
  };
  return {
      {kLongLoops, "decoding with 7 heads in a group", with({1, 700, 128}, "heads=14 group=7")},
      {kLongLoops, "decoding with 32 heads in a group", with({1, 900, 64}, "heads=32 group=32")},
      {kLongLoops, "decoding several tokens, with scores of several hundred",
       with({3, 1100, 64}, "heads=6 group=6 scale=150")},
      on_one_sm("decoding with more heads than fit on an SM", with({1, 130, 128}, "heads=5")),
      on_one_sm("decoding with 32 rows in a group", with({8, 300, 64}, "heads=4 group=4")),
      on_one_sm("decoding with 30 rows in a group", with({5, 200, 128}, "heads=6 group=6")),
      on_one_sm("decoding with 56 rows in a group", with({8, 300, 64}, "heads=7 group=7")),
      on_one_sm("decoding with 64 rows in a group", with({2, 200, 128}, "heads=32 group=32")),
      on_one_sm("decoding with 126 rows in a group", with({7, 200, 64}, "heads=18 group=18")),
      on_one_sm("decoding with 256 rows in a group", with({8, 130, 128}, "heads=32 group=32")),
      {kLongLoops, "decoding a batch, repeated",
       with({2, 9000, 128}, "batch=3 heads=24 group=3 order=interleaved"), Size::kLarge, 10},
      {kLongLoops, "decoding with one long head, repeated",
       with({4, 100000, 128}, "heads=8 group=8"), Size::kLarge, 10},
  };
}

// The optional fields. K and V hold NaN past each length.
std::vector<Case> caches() {
  const std::string both = " lengths=ragged from_end=yes";
  return {
      {kBatches, "a mask from the end", with({70, 300, 64}, "from_end=yes")},
      {kBatches, "a mask from the end, in several tiles", with({270, 330, 128}, "from_end=yes")},
      {kBatches, "a mask from the end, which overrides the causal one",
       with({5, 131, 128}, "heads=3 group=3 mask=causal from_end=yes")},
      {kBatches, "a mask from the end that leaves whole tiles of queries no key",
       with({300, 20, 64}, "heads=2 from_end=yes")},
      {kBatches, "a mask from the end, and no keys", with({3, 0, 64}, "from_end=yes")},
      {kBatches, "ragged lengths", with({1, 600, 128}, "batch=4 heads=4 group=2 lengths=ragged")},
      {kBatches, "lengths out of range", with({2, 300, 64}, "batch=8 lengths=wild")},
      {kBatches, "lengths out of range, and a mask from the end",
       with({3, 70, 128}, "batch=8 heads=7 group=7 lengths=wild from_end=yes")},
      {kBatches, "lengths out of range, and no keys", with({2, 0, 64}, "batch=5 lengths=wild")},
      {kBatches, "ragged lengths, and a causal mask",
       with({150, 200, 64}, "batch=3 lengths=ragged mask=causal")},
      {kBatches, "a ragged batch with many queries, and a negative scale",
       with({50, 200, 128}, "batch=2 heads=3 group=3 order=interleaved scale=-1" + both)},
      {kBatches, "a ragged batch with one K and V",
       with({8, 150, 64}, "batch=3 order=shared" + both)},
      {kBatches, "a ragged batch with nothing aligned",
       with({4, 400, 128}, "batch=2 heads=6 group=6" + both, {1, 2, 3, 0, 4}, {4, 3, 2, 1, 1})},
      {kBatches, "a large ragged batch, repeated",
       with({1, 20000, 128}, "batch=21 heads=32 group=4" + both), Size::kLarge, 10},
      {kBatches, "a large ragged batch with many queries",
       with({500, 4000, 128}, "batch=3 heads=12 group=3" + both), Size::kLarge},
      {kBatches, "many queries on a longer cache",
       with({700, 4100, 128}, "batch=2 heads=32 group=4 from_end=yes"), Size::kLarge},
  };
}

// With the usual scale, the scores have a standard deviation of 1.
std::vector<Case> hard_values(DType dtype) {
  const Shape shape{40, 300, 64};
  Problem below_zero = with(shape, "scale=-100");
  below_zero.data = Data::kPositive;
  Problem lowest = below_zero;
  lowest.fields["scale"] = -1e6F;
  lowest.shape.n = 1;  // with more keys, rounding such scores could give any of them the weight
  std::vector<Case> cases{
      {kValues, "scores of several hundred", with(shape, "scale=150")},
      {kValues, "scores of several hundred, and a mask",
       with({140, 140, 128}, "scale=150 mask=causal")},
      {kValues, "scores that are all far below zero", below_zero},
      {kValues, "one key, whose score is millions below zero", lowest},
      {kValues, "scores of millions, which must give no NaN", with(shape, "scale=3000000")},
      {kValues,
       "products of Q and K past the range of FP16",
       {.shape = shape, .fields = {{"scale", 1e-4F}}, .scale = 100}},
      {kValues, "a few keys with nearly all the weight", {.shape = shape, .data = Data::kIntegers}},
      {kValues, "values that are all positive", {.shape = shape, .data = Data::kPositive}}};
  if (dtype == DType::kFp16) return cases;
  cases.push_back({kValues,
                   "very large inputs",
                   {.shape = shape, .fields = {{"scale", 1e-24F}}, .scale = 1e12F}});
  return cases;
}

std::vector<Case> arguments() {
  const auto invalid = [](const char* purpose, void (*spoil)(Call&)) {
    return Case{
        .kind = kArguments, .purpose = purpose, .problem = {.shape = {8, 24, 128}}, .spoil = spoil};
  };
  return {
      {kArguments, "no queries, which does nothing", {.shape = {0, 8, 64}}},
      {kArguments, "no keys, which gives zeros", {.shape = {9, 0, 64}}},
      {kArguments, "no keys, and a mask", with({130, 0, 128}, "heads=2 mask=causal")},
      {kArguments, "no keys, at an odd address", with({9, 0, 64}, "", {}, {0, 1, 1, 0})},
      invalid("a negative number of queries", [](Call& call) { call.problem.shape.m = -1; }),
      invalid("a negative number of keys", [](Call& call) { call.problem.shape.n = -1; }),
      invalid("a depth of 96", [](Call& call) { call.problem.shape.k = 96; }),
      invalid("a scale that is NaN", [](Call& call) { call.problem.fields["scale"] = NAN; }),
      invalid("key heads that do not divide the heads",
              [](Call& call) { call.problem.fields = {{"heads", 5}, {"group", 2}}; }),
      invalid("rows of Q that overlap", [](Call& call) { --call.tensors[kQ].ld; }),
      invalid("rows of K that overlap", [](Call& call) { --call.tensors[kK].ld; }),
      invalid("rows of V that overlap", [](Call& call) { --call.tensors[kV].ld; }),
      invalid("rows of O that overlap", [](Call& call) { --call.tensors[kOut].ld; }),
      invalid("heads of O that overlap",
              [](Call& call) { set_fields(call.problem, {"heads=2", "order=interleaved"}); }),
      {.kind = kArguments,
       .purpose = "many calls that differ only in their pointers",
       .problem = {.shape = {16, 16, 64}},
       .new_buffers = true},
      {kStreams, "a stream that the caller made", {.shape = {9, 19, 64}}},
      {kStreams, "a stream that the caller made", with({9, 19, 64}, "", {}, {1, 1, 1, 1})},
  };
}

}  // namespace

std::vector<Case> cases(DType dtype) {
  std::vector<Case> all;
  for (const auto& some : {shapes(), fields(), layouts(), long_loops(), few_queries(), caches(),
                           hard_values(dtype), arguments()}) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

}  // namespace harness::attention
