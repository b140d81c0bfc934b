// SPDX-License-Identifier: MIT
// What the library's attention promises of a cache of keys. It takes a look inside, on the
// emulator.
#include <fmt/format.h>

#include <bit>
#include <catch2/generators/catch_generators.hpp>
#include <set>

#include "common/verify/cases.hpp"
#include "common/verify/workload.hpp"
#include "tests/attention/support.hpp"
#include "tests/support/support.hpp"

namespace {

const harness::Step& library() {
  const harness::Step& step = harness::find_step("tuned");
  if (!step.obstacle(cards::emulated().capability, harness::DType::kBf16).empty()) {
    SKIP("the library's attention does not run on the emulator's ARCH");
  }
  return step;
}

harness::Launcher tuned() {
  return library().launcher(harness::Target::kEmulator, harness::DType::kBf16);
}

// What a call launches and allocates, with no block run.
emulator::Result planned(const harness::Problem& problem, int sms = 0) {
  harness::EmulatorBackend emulator;
  emulator.options.only_blocks = {emulator::kNoBlock};
  if (sms != 0) emulator.options.card.sms = sms;
  emulator.run(tuned(), harness::Unfilled(emulator, problem));
  REQUIRE(emulator.last_run.status == 0);
  return std::move(emulator.last_run);
}

}  // namespace

TEST_CASE("The small cases reach each of the library's own kernels", "[library]") {
  std::set<std::string> reached;
  std::string_view ptx;
  for (const harness::Case& test : cases_for(library().operation(), harness::DType::kBf16)) {
    if (test.size > harness::Size::kFewSms || test.spoil) continue;
    for (const emulator::Launch& launch : planned(test.problem, test.emulated_sms).launches) {
      if (launch.symbol.find("split_keys") == std::string::npos) continue;
      reached.insert(launch.symbol);
      ptx = launch.ptx;
    }
  }
  REQUIRE_FALSE(reached.empty());
  for (size_t at = 0; (at = ptx.find(".entry ", at)) != std::string_view::npos;) {
    at += std::string_view(".entry ").size();
    const std::string symbol(ptx.substr(at, ptx.find('(', at) - at));
    if (symbol.find("split_keys") == std::string::npos) continue;
    CAPTURE(symbol);
    if (symbol.find("bfloat16") != std::string::npos) CHECK(reached.contains(symbol));
  }
}

TEST_CASE("Decoding reads each key once for its group, in many blocks", "[library]") {
  const int group = GENERATE(1, 3, 7, 32);
  const harness::Problem problem =
      tests::attention({1, 2048, 64}, fmt::format("heads={0} group={0}", group));
  harness::EmulatorBackend emulator;
  emulator.options.count = true;
  emulator.options.trace_limit = 1 << 20;
  REQUIRE(harness::Workload(emulator, problem).check(tuned()).passed());
  CHECK(emulator.last_run.launches.at(0).grid[0] >= 4);
  size_t vectors = 0;  // of 16 bytes
  for (const emulator::WarpAccess& access : emulator.last_run.trace) {
    if (access.array == "K" || access.array == "V") vectors += std::popcount(access.lanes);
  }
  // A group may make two tiles of rows, if that is faster. They then share each key through L2.
  const size_t once = 2 * 2048 * 64 / 8;
  CHECK((vectors == once || (group > 16 && vectors == 2 * once)));
}

TEST_CASE("No key or value past a sequence's length is read", "[library]") {
  const int queries = GENERATE(1, 140);
  const int offset = GENERATE(0, 1);
  const harness::Problem problem =
      tests::attention({queries, 900, 64}, "lengths=ragged", {0, offset, offset});
  harness::EmulatorBackend emulator;
  harness::Operands call(emulator, problem);
  const int length = harness::attention::Mask(problem).lengths.of(0);
  REQUIRE(length < 900);
  // To the emulator, a read past a tensor's rows is a fault.
  for (const auto operand : {harness::attention::kK, harness::attention::kV}) {
    call.tensors[operand].rows = length;
  }
  CHECK(emulator.run(tuned(), call).problem == "");
  call.tensors[harness::attention::kK].rows = length - 1;
  CHECK(emulator.run(tuned(), call).bad_address);
}

TEST_CASE("The scratch memory of split keys has a bound that the keys do not move", "[library]") {
  const int queries = GENERATE(1, 8, 300);
  const char* const fields =
      GENERATE("heads=16 group=16", "batch=5 heads=8 group=4 lengths=ragged");
  const int offset = GENERATE(0, 1);
  const size_t bound = size_t{272} * 1024 * cards::emulated().sms;  // as promise.md has it
  for (const int keys : {1 << 10, 1 << 15, 1 << 20}) {
    const harness::Problem problem = tests::attention({queries, keys, 128}, fields, {0, offset});
    const emulator::Result run = planned(problem);
    const bool is_a_steps = run.launches.back().symbol.find("split_keys") == std::string::npos;
    CAPTURE(to_string(problem));
    CHECK(run.scratch_bytes <= bound + (is_a_steps ? size_t{256} * keys : 0));
    CHECK_FALSE((is_a_steps && queries <= 8));
  }
}

TEST_CASE("Keys are split and merged on a GPU with no dependent launch too", "[library]") {
  if (cards::emulated().capability != 90) SKIP("only Hopper's code can pass for another card's");
  harness::EmulatorBackend emulator;
  emulator.options.card = cards::with_capability(GENERATE(80, 86));
  const harness::Problem problem = tests::attention(
      {3, 1500, GENERATE(64, 128)}, "batch=2 heads=6 group=6 lengths=ragged from_end=yes");
  harness::Workload workload(emulator, problem);
  const harness::Verdict verdict = workload.check(tuned());
  INFO(describe(verdict));
  CHECK(verdict.passed());
  CHECK(emulator.last_run.launches.size() == 2);

  emulator.options.failing_allocation = 0;
  workload.check(tuned());
  CHECK(emulator.last_run.status_name == "cudaErrorMemoryAllocation");
  CHECK(workload.output_is_untouched());
}

TEST_CASE("A call with a workspace and no allocator allocates nothing", "[library]") {
  const harness::Problem problem = tests::attention({1, 1500, 64});
  REQUIRE(planned(problem).scratch_bytes > 0);
  harness::EmulatorBackend emulator;
  emulator.options.memory_pools = false;
  alignas(128) char unused = 0;  // aligned inputs need no bytes of it
  const harness::Verdict verdict =
      harness::Workload(emulator, problem).check([&](harness::Call call, void* stream) {
        call.workspace = &unused;
        return tuned()(call, stream);
      });
  INFO(describe(verdict));
  CHECK(verdict.passed());
}
