// SPDX-License-Identifier: MIT
// The bounds leave room for other tiles than the steps' own, and none for a step's parent.
#include "common/goals/goals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "common/console/errors.hpp"

namespace goals {
namespace {

using emulator::Instruction;
using emulator::Space;
using enum Side;
using Seen = const Observation&;
using Goals = std::map<std::string, Goal>;

auto share_of_products(double Activity::* part) {
  return [part](Seen seen) { return seen.activity().*part / seen.activity().multiply_adds; };
}

auto ratio(double Activity::* part, double Activity::* whole) {
  return [=](Seen seen) { return seen.activity().*part / seen.activity().*whole; };
}

Criterion no_conflict() {
  return {"worst bank conflict of a shared load",
          kAtMost,
          1,
          kWays,
          &Observation::worst_load_conflict,
          "Lanes that are served together ask one bank for different words. `make explain` "
          "names the line."};
}

Criterion in_registers() {
  return {"bytes of local memory that ptxas gives a thread",
          kAtMost,
          0,
          "",
          &Observation::local_bytes,
          "An array stays in registers only if every index is a constant, so unroll the loops over "
          "it. And ptxas spills what __launch_bounds__ leaves no room for: ask for fewer blocks."};
}

Criterion overlap() {
  return {"multiply-adds done while a global load is in flight",
          kAtLeast,
          50,
          "%",
          share_of_products(&Activity::overlapped),
          "Start to load a later tile before you multiply this one, and neither use nor wait for "
          "it until afterwards."};
}

auto moved_by(Instruction instruction, bool store) {
  return [=](Seen seen) { return seen.share_moved_by(instruction, store); };
}

Criterion tensor_cores(
    const std::string& advice = "Multiply fragments with mma_16x8x16, from include/ptx/mma.cuh.",
    double least = 90) {
  return {
      "multiply-adds done by tensor cores",
      kAtLeast,
      least,
      "%",
      [](Seen seen) { return seen.activity().by_tensor_cores() / seen.activity().multiply_adds; },
      advice};
}

Criterion thread_reuse() {
  return {"uses of each value loaded from shared memory",
          kAtLeast,
          3.5,
          "",
          [](Seen seen) { return seen.uses_per_load(Space::kShared); },
          "Give each thread at least 4 x 4 outputs, and load each operand once for all of them."};
}

Criterion wgmma() {
  return {"multiply-adds done by wgmma",
          kAtLeast,
          90,
          "%",
          share_of_products(&Activity::by_wgmma),
          "Call wgmma_async, from include/ptx/wgmma.cuh, on descriptors."};
}

Criterion tma() {
  return {"bytes from global memory that TMA loads",
          kAtLeast,
          90,
          "%",
          moved_by(Instruction::kBulk, false),
          "Copy the tiles with tma_load, from include/ptx/tma.cuh."};
}

Criterion wide_stores(const std::string& advice) {
  return {"bytes of C that are stored 16 at a time", kAtLeast, 90, "%",
          &Observation::share_of_wide_stores,        advice};
}

Criterion persistent() {
  return {"blocks launched for each SM, on a large C",
          kAtMost,
          2,
          "",
          &Observation::blocks_per_sm,
          "Launch only as many blocks as run at once, and let each loop over tiles of C."};
}

Goals fp32_goals() {
  const Criterion coalesced{
      "sectors of a global load, for 4 bytes a lane",
      kAtMost,
      4,
      "",
      &Observation::sectors_per_load,
      "The 32 lanes of a warp should read one address, or addresses that lie side by side."};
  const Criterion block_reuse{
      "uses of each value loaded from global memory",
      kAtLeast,
      8,
      "",
      [](Seen seen) { return seen.uses_per_load(Space::kGlobal); },
      "Let one thread load a value for all the threads of the block that need it."};
  const Criterion from_shared{
      "loaded bytes that come from shared memory",
      kAtLeast,
      50,
      "%",
      &Observation::share_from_shared,
      "The multiply-adds should take their operands from tiles in a __shared__ array."};
  const auto wide = [](Space space, const std::string& name) {
    return Criterion{"bytes from " + name + " memory that are loaded 16 at a time",
                     kAtLeast,
                     90,
                     "%",
                     [space](Seen seen) { return seen.share_of_wide_loads(space); },
                     "Put four values that a thread needs side by side in " + name +
                         " memory, and load them as one float4."};
  };
  const Criterion few_wavefronts{
      "wavefronts of shared loads for a warp's multiply-add",
      kAtMost,
      1,
      "",
      &Observation::wavefronts_per_multiply_add,
      "Both operands should come in loads of 16 bytes that lanes share in pairs. Such a load needs "
      "four values of k side by side, at a multiple of 16 bytes: pad by 4 floats, not 1."};
  const Criterion one_barrier{
      "barriers for each round of multiply-adds",
      kAtMost,
      1.25,
      "",
      ratio(&Activity::barriers, &Activity::rounds),
      "With two buffers, one is filled while the other is read, and one barrier does both jobs."};
  const Criterion paired_lanes{
      "wavefronts of a 16-byte shared load",
      kAtMost,
      2,
      "",
      &Observation::wavefronts_per_wide_load,
      "Arrange the lanes so that, in the loads of A and of B alike, lane l has the address of "
      "lane l ^ 1 or of lane l ^ 2."};
  return {
      {"02", {{coalesced}}},
      {"03", {{from_shared, block_reuse, coalesced}}},
      {"04", {{from_shared, no_conflict(), few_wavefronts}}},
      {"05", {{from_shared, thread_reuse()}}},
      {"06",
       {{thread_reuse(), wide(Space::kGlobal, "global"), wide(Space::kShared, "shared"),
         wide_stores("Give a thread four columns side by side, and store them as one float4.")}}},
      {"07", {{thread_reuse(), overlap(), one_barrier}}},
      {"08", {{thread_reuse(), wide(Space::kShared, "shared"), paired_lanes}}}};
}

Goals tensor_core_goals() {
  const Criterion mma{"multiply-adds done by mma.sync",
                      kAtLeast,
                      90,
                      "%",
                      share_of_products(&Activity::by_mma),
                      "Call mma_16x8x16, from include/ptx/mma.cuh, in place of WMMA."};
  const Criterion ldmatrix{"shared loads that are ldmatrix",
                           kAtLeast,
                           90,
                           "%",
                           ratio(&Activity::ldmatrix_loads, &Activity::shared_loads),
                           "Read the fragments with ldmatrix_x4 and ldmatrix_x4_trans."};
  const Criterion dense{"padding in the tiles",
                        kAtMost,
                        1,
                        "%",
                        &Observation::share_of_padding,
                        "Drop the padding, and XOR each chunk's number with bits of its row."};
  const Criterion cp_async{"bytes from global memory that cp.async loads",
                           kAtLeast,
                           90,
                           "%",
                           moved_by(Instruction::kAsyncCopy, false),
                           "Copy the tiles with cp_async_16, from include/ptx/cp_async.cuh."};
  const Criterion deep{
      "stages in flight during a multiply-add",
      kAtLeast,
      1.5,
      "",
      share_of_products(&Activity::stages_in_flight),
      "Use three stages or more. Commit a group for each, and wait only for the oldest."};
  const Criterion compact{
      "rows and columns of C in the first 64 blocks, over the fewest",
      kAtMost,
      2,
      "",
      &Observation::spread_of_first_blocks,
      "Blocks with neighbouring numbers should cover nearly a square of C, and not a strip."};
  const Criterion producer{"TMA's bytes asked for by warps that never multiply",
                           kAtLeast,
                           90,
                           "%",
                           ratio(&Activity::tma_bytes_by_idlers, &Activity::tma_bytes),
                           "Give the loop that starts the copies to a warp of its own."};
  const Criterion tma_store{"bytes of C that TMA stores",
                            kAtLeast,
                            90,
                            "%",
                            moved_by(Instruction::kBulk, true),
                            "Write the results to shared memory, and from there with TMA."};
  const Criterion multicast{
      "bytes that TMA reads, of those that it delivers",
      kAtMost,
      85,
      "%",
      ratio(&Activity::tma_bytes, &Activity::tma_delivered),
      "Let each block of a cluster multicast its part of the tile that they share."};
  return {{"09", {{tensor_cores("Multiply fragments with wmma::mma_sync.")}}},
          {"10", {{mma, ldmatrix, no_conflict(), dense}}},
          {"11", {{tensor_cores(), cp_async, deep}}},
          {"12", {{tensor_cores(), compact}}},
          {"13", {{tensor_cores(), tma(), overlap()}}},
          {"14", {{wgmma(), overlap()}}},
          {"15", {{wgmma(), overlap(), producer}}},
          {"16", {{wgmma(), overlap(), persistent()}}},
          {"17", {{wgmma(), overlap(), tma_store}}},
          {"18", {{wgmma(), overlap(), multicast}}}};
}

Criterion written_once(const std::string& advice) {
  return {"bytes stored to global memory, for each of the result",
          kAtMost,
          1,
          "",
          &Observation::stores_per_result,
          advice};
}

Criterion busiest_block(double most, const std::string& advice) {
  return {"part of the inputs that the busiest block reads",
          kAtMost,
          most,
          "%",
          &Observation::share_of_busiest_block,
          advice};
}

Criterion promoted() {
  return {"terms of a sum for each FP32 add outside the tensor cores",
          kAtMost,
          256,
          "",
          [](Seen seen) { return seen.useful_multiply_adds() / seen.activity().fp32_adds; },
          "Start each stage's sums from zero, and add them to a second set of accumulators."};
}

// Steps 19 to 22. A launcher's choice depends on the SMs, so every card is given an H100's 132.
Goals shape_goals() {
  const auto many_blocks = [](harness::Shape shape) {
    return Criterion{fmt::format("blocks launched for a C of {} x {}", shape.m, shape.n),
                     kAtLeast,
                     64,
                     "",
                     [shape](Seen seen) { return seen.blocks_for(shape); },
                     "Add a smaller tile, and choose it when the large one would leave SMs idle."};
  };
  const Criterion large_tile{
      "elements of a large C for each block",
      kAtLeast,
      8192,
      "",
      &Observation::elements_per_block,
      "Keep a large tile for the problems that fill the GPU: it loads less for each multiply-add."};
  // No tile of 64 rows reads less than all of A, which is half of this problem's inputs.
  const Goal split_k{
      {wgmma(), overlap(),
       busiest_block(
           40,
           "When C has few tiles, give each to three blocks or more, with a slice of K apiece."),
       written_once("Send the partial sums to a block of the same cluster with in_block, from "
                    "include/ptx/cluster.cuh.")},
      {.shape = {64, 64, 16384}, .sms = 132}};
  const Criterion whole_lines =
      wide_stores("Lay out the tile of C in shared memory, and copy its rows from there as uint4.");
  return {
      {"19", split_k},
      {"20",
       {{tensor_cores("Split each value into BF16 pieces, and multiply those with wgmma_async."),
         promoted()}}},
      {"21", {{overlap(), many_blocks({512, 512, 512}), large_tile}, {.sms = 132}}},
      {"22",
       {{tensor_cores(), overlap(), whole_lines, many_blocks({32, 4096, 4096}), large_tile},
        {.sms = 132}}}};
}

// Steps 23 to 26, 31 and 32.
Goals layer_goals() {
  const Goal transposes{
      {tensor_cores(), no_conflict(),
       written_once(
           "Make no transposed copy. Load each tile as it is stored, and let ldmatrix turn it.")},
      {.fields = {{"layout", "tt"}}}};
  const Goal batches{
      {tensor_cores(),
       {"kernels launched", kAtMost, 1, "", &Observation::launches,
        "Put the tiles of all the products into one grid."},
       busiest_block(20, "Let a block work on one product, and not loop over the batch.")},
      {.shape = {128, 128, 256}, .fields = {{"batch", 8}}, .sms = 132}};
  const Goal epilogues{
      {tensor_cores(), written_once("Apply the bias, the activation and the gate to the "
                                    "accumulators, before they are stored.")},
      {.shape = {128, 256, 768}, .fields = {{"epilogue", "bias+swiglu"}}}};
  const Goal ping_pong{
      {wgmma(),
       overlap(),
       {"consumers in a block", kAtLeast, 2, "",
        [](Seen seen) { return seen.activity().consumers; },
        "Give a block two consumer warpgroups, and several tiles of C for them to take in turn."},
       {"part of a tile that its consumer multiplies in one turn", kAtLeast, 75, "%",
        ratio(&Activity::in_one_turn, &Activity::by_wgmma),
        "Give each consumer whole tiles, and let it wait until the other has left its mainloop."},
       {"epilogues that come before an arrival at a barrier", kAtMost, 10, "%",
        ratio(&Activity::late_signals, &Activity::epilogues),
        "Pass the turn on, and release the last stage, before the epilogue. Otherwise nothing "
        "hides it."}},
      {.shape = {256, 768, 1536}, .sms = 2}};  // so that a block has several tiles
  // A block's reads in both kernels count. So one that adds up a whole tile misses the bound,
  // however many blocks shared that tile.
  const Goal stream_k{
      {tensor_cores(),
       busiest_block(5,
                     "Share a tile's K among all the SMs, and let several blocks add up "
                     "the partial sums, each for a part of the tile.")},
      {.shape = {64, 64, 65536}, .fields = {{"layout", "tn"}}, .sms = 132}};
  // A grid with all the rows for every group misses the last bound, even with the largest tile.
  const Goal grouped{
      {tensor_cores(),
       {"kernels launched", kAtMost, 1, "", &Observation::launches,
        "Put the tiles of all the groups into one grid, and let each block find its own."},
       busiest_block(10, "Give a block one tile, and not a whole group: one group may have all."),
       {"elements of a large C for each block", kAtLeast, 1024, "",
        &Observation::elements_per_block,
        "The groups share the rows, so they have at most one more row of tiles each than a plain "
        "product has. Launch no more blocks than that."}},
      {.shape = {4096, 256, 128}, .fields = {{"groups", 64}, {"sizes", "one"}}, .sms = 132}};
  return {{"23", transposes}, {"24", batches},  {"25", epilogues},
          {"26", ping_pong},  {"31", stream_k}, {"32", grouped}};
}

// Steps 27 to 30.
Goals inference_goals() {
  const auto only_inputs_in_shared = [](const std::string& advice) {
    return Criterion{"bytes stored to shared memory, for each that is loaded",
                     kAtMost,
                     1.25,
                     "",
                     &Observation::shared_stores_per_load,
                     advice};
  };
  const Criterion fp8{
      "multiply-adds on FP8 operands",
      kAtLeast,
      90,
      "%",
      share_of_products(&Activity::by_fp8),
      "Do not widen the operands: call wgmma_e4m3, from include/ptx/wgmma_fp8.cuh."};
  const Goal int4{{tensor_cores("Give the widened weights to mma_16x8x16 as its A operand.",
                                75),  // widening counts too
                   written_once("Write no widened copy of the weights, and no partial sums."),
                   only_inputs_in_shared(
                       "Keep the weights packed in shared memory, and widen them in registers.")},
                  {.shape = {32, 64, 8192}}};
  const Criterion one_pass{
      "multiply-adds of tensor cores, for each that is needed",
      kAtMost,
      1.25,
      "",
      [](Seen seen) { return seen.activity().by_tensor_cores() / seen.useful_multiply_adds(); },
      "Walk along the keys only once. When a row's maximum rises, rescale its sum and its output."};
  const Goal attention{
      {tensor_cores(), one_pass,
       written_once("Do both products and the softmax in one kernel, and write only the output."),
       only_inputs_in_shared(
           "Keep the weights in their lanes: two accumulators side by side are an A operand.")},
      {.shape = {128, 2048, 64}}};
  const Goal hopper_attention{
      {wgmma(),
       tma(),
       {"maximums and exponentials beside the warp's own wgmma", kAtLeast, 25, "%",
        ratio(&Activity::hidden_softmax, &Activity::softmax),
        "Start this tile's scores, then the previous tile's second product, and wait for the "
        "scores alone."},
       {"barriers that hold warps in step, for each product", kAtMost, 0.25, "",
        [](Seen seen) {
          const Activity& done = seen.activity();
          return std::max(done.barriers - done.signals, 0.0) /
                 done.batches;  // a turn is no such barrier
        },
        "Let the consumers wait only on the rings' mbarriers, so that one multiplies during the "
        "other's softmax."}},
      {.shape = {128, 1024, 128}}};
  return {{"27", {{fp8, overlap(), promoted()}}},
          {"28", int4},
          {"29", attention},
          {"30", hopper_attention}};
}

// Steps 33 and 34.
Goals blackwell_goals() {
  const Criterion tcgen05{"multiply-adds done by tcgen05.mma",
                          kAtLeast,
                          90,
                          "%",
                          share_of_products(&Activity::by_tcgen05),
                          "Call tcgen05_mma, from include/ptx/tcgen05.cuh, on descriptors."};
  const Criterion pairs{
      "multiply-adds that two blocks do together",
      kAtLeast,
      90,
      "%",
      share_of_products(&Activity::by_pairs),
      "Let one thread of each pair call tcgen05_mma<2>, for the rows of both blocks."};
  const Criterion hidden{
      "multiply-adds that need not wait for the last epilogue",
      kAtLeast,
      50,
      "%",
      share_of_products(&Activity::beside_epilogue),
      "Keep two tiles of C in tensor memory, and wait only for the epilogue that has "
      "read the buffer which comes next."};
  return {{"33", {{tcgen05, tma(), overlap()}}},
          {"34", {{pairs, overlap(), persistent(), hidden}, {.shape = {512, 512, 512}, .sms = 2}}}};
}

}  // namespace

const Goal& goal_of(const harness::Step& step) {
  static const Goals all = [] {
    Goals each = fp32_goals();
    for (const auto more :
         {tensor_core_goals, shape_goals, layer_goals, inference_goals, blackwell_goals})
      each.merge(more());
    // From step 05 on, every idea rests on sums that stay in registers.
    for (auto goal = each.find("05"); goal != each.end(); ++goal)
      goal->second.criteria.push_back(in_registers());
    return each;
  }();
  const auto found = all.find(step.name.substr(0, step.name.find('_')));
  if (found != all.end()) return found->second;
  throw harness::UsageError(fmt::format("{} has no goal: choose a step from {} to {}", step.name,
                                        all.begin()->first, all.rbegin()->first));
}

}  // namespace goals
