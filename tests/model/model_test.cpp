// SPDX-License-Identifier: MIT
// The model, against what arithmetic and the emulator's own counts say.
#include "common/model/model.hpp"

#include <algorithm>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <numeric>

#include "common/backend/emulator_backend.hpp"
#include "common/verify/workload.hpp"

namespace {

using Catch::Approx;
using harness::DType;
using model::Cause;
using model::Model;

const cards::Card& card() { return cards::emulated(); }

harness::Problem problem_for(const harness::Step& step, harness::Shape shape) {
  DType dtype = card().capability >= 80 ? DType::kBf16 : DType::kFp16;
  for (const DType other : {DType::kFp32, DType::kFp8}) {
    if (step.has(harness::Target::kEmulator, other)) dtype = other;
  }
  if (const std::string why = step.obstacle(card().capability, dtype); !why.empty()) SKIP(why);
  return {.op = step.op, .dtype = dtype, .shape = shape};
}

Model model_of(const char* name, harness::Shape shape, const cards::Card& gpu = card()) {
  const harness::Step& step = harness::find_step(name);
  return {step, problem_for(step, shape), gpu};
}

model::Traffic traffic_of(const Model& it) {
  model::Traffic sum;
  for (const model::Kernel& kernel : it.kernels()) {
    for (const model::Traffic& traffic : kernel.traffic()) sum += traffic;
  }
  return sum;
}

}  // namespace

TEST_CASE("A warp of step 01 takes 33 wavefronts for each k, and they are all of its time") {
  constexpr double kWarps = 4096.0 * 4096 / 32;
  const Model naive = model_of("01", {4096, 4096, 4096});
  const double wavefronts = traffic_of(naive).wavefronts;
  CHECK(wavefronts == Approx(kWarps * (33 * 4096 + 32)));
  const model::Prediction prediction = naive.predict();
  const double rate = 1e6 * card().clock_mhz * card().sms * card().l1_bytes_per_clock / 128;
  CHECK(prediction.seconds == Approx(wavefronts / rate).epsilon(0.05));
  CHECK(prediction.shares.front().cause == Cause::kUncoalesced);
  CHECK(naive.predict(Cause::kUncoalesced).seconds < prediction.seconds / 8);
}

TEST_CASE("Each step's script has all of its barriers, products and global traffic") {
  const harness::Step* step = GENERATE(from_range(harness::all_steps()));
  CAPTURE(step->name);
  // Whole tiles. The first steps are slow, and at 256 step 21 would take its tile of 48 x 32 x 48.
  const int side = step->name < "05" ? 64 : step->name.starts_with("21") ? 448 : 256;
  harness::Problem problem =
      problem_for(*step, step->operation().loops_over_n
                             ? harness::Shape{side, 512, 128}
                             : harness::Shape{side, step->op == "matmul" ? 768 : side, 512});
  // Only so do all the blocks of a grouped product have the same work, and none is left over.
  if (step->op == "grouped") set_fields(problem, {"layout=tn", "groups=1"});
  // With few SMs, a persistent block has several tiles.
  harness::EmulatorBackend backend;
  backend.options.card.sms = 2;
  backend.options.count = true;
  const harness::Operands operands(backend, problem);
  REQUIRE(backend.run(step->launcher(backend.target(), problem.dtype), operands).problem.empty());
  const emulator::Counts& all = backend.last_run.total;

  const Model it(*step, problem, backend.options.card);
  // One block stands for all, and step 26's two load unequal parts of the tile that they share.
  const double slack = step->name.starts_with("26") ? 0.15 : 0.02;
  CHECK(traffic_of(it).global_bytes ==
        Approx(all.global_load_bytes + all.global_store_bytes).epsilon(slack));
  double multiply_adds = 0;
  for (const model::Kernel& kernel : it.kernels()) {
    for (const auto& [shape, script, weight] : kernel.cuts) {
      const auto arrives = [](const model::Effect& effect) { return effect.arrives >= 0; };
      CHECK(std::reduce(script.arrivals.begin(), script.arrivals.end()) ==
            std::ranges::count_if(script.trace.effects, arrives));
      const double blocks = weight * static_cast<double>(emulator::volume(kernel.launch.grid));
      for (const auto& warp : script.warps) {
        for (const model::Cue cue : warp) {
          const model::Instruction& each = kernel.code->instructions[cue.instruction];
          const bool on_fma =
              step->peak(problem.dtype, backend.capability()).unit == harness::Unit::kFma;
          multiply_adds += blocks * (on_fma && each.name == "FFMA" ? 32 : each.multiply_adds);
        }
      }
    }
  }
  const double useful =
      flops_of(problem) / 2 * step->peak(problem.dtype, backend.capability()).products;
  CHECK(multiply_adds == Approx(useful).epsilon(0.04));  // step 22 starts on one slice of zeros

  const model::Prediction prediction = it.predict();
  const model::ByCause causes = prediction.by_cause();
  CHECK(std::reduce(causes.begin(), causes.end()) == Approx(prediction.seconds));
  CHECK(std::ranges::max(prediction.busy) <= 1);
}

TEST_CASE("A last wave that is nearly empty costs as much as a full one") {
  // Step 08 has one block of 256 x 128 on an SM.
  const auto with_blocks = [](int blocks) {
    return model_of("08", {256, 128 * blocks, 512}).predict();
  };
  const model::Prediction over = with_blocks(card().sms + 1);
  CHECK(over.seconds / with_blocks(card().sms).seconds == Approx(2).epsilon(0.15));
  CHECK(over.by_cause()[Cause::kIdleSms] / over.seconds == Approx(0.5).epsilon(0.1));
}

TEST_CASE("Step 12's order of blocks takes less from DRAM, once a wave outgrows L2") {
  constexpr harness::Shape kLarge{16384, 16384, 16384};
  const double in_rows = model_of("11", kLarge).predict().dram_bytes;
  CHECK(model_of("12", kLarge).predict().dram_bytes < in_rows / 1.5);
  CHECK(model_of("11", {512, 512, 512}).predict().dram_bytes ==
        Approx(3 * 2 * 512 * 512).epsilon(0.05));
}

TEST_CASE("With few rows, the time follows the memory's rate") {
  cards::Card slow = card();
  slow.memory_gb_per_s = 50;
  const model::Prediction it = model_of("22", {16, 8192, 4096}, slow).predict();
  CHECK(it.seconds == Approx(2.0 * 8192 * 4096 / 50e9).epsilon(0.15));
  CHECK(it.shares.front().cause == Cause::kDram);
}

TEST_CASE("A launcher that chooses its kernel by K is traced with the kernel of the whole K") {
  const auto slices = [](int k) {
    return model_of("19", {32, 1024, k}).kernels().back().launch.cluster[0];
  };
  CHECK(slices(1 << 18) > slices(64));
  CHECK(traffic_of(model_of("19", {32, 1024, 1 << 18})).global_bytes ==
        Approx(2.0 * 1024 * (1 << 18)).epsilon(0.6));
}

TEST_CASE("The kernel that repacks unaligned rows is counted") {
  const Model odd = model_of("11", {256, 256, 4093});
  REQUIRE(odd.kernels().size() == 2);
  CHECK(odd.predict().seconds > model_of("11", {256, 256, 4096}).predict().seconds);
}
