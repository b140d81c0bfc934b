// SPDX-License-Identifier: MIT
// The emulator notices when any one statement that orders a step's threads is taken out.
#include <algorithm>
#include <array>
#include <catch2/generators/catch_generators_adapters.hpp>
#include <set>
#include <string_view>
#include <vector>

#include "common/verify/workload.hpp"
#include "tests/support/step_support.hpp"

namespace {

using harness::Case;
using tests::Subject;
using Mutate = std::function<void(emulator::PtxInstruction&)>;

// Between them they go round every pipeline, give a block several tiles, split K, and stack blocks.
std::vector<Case> cases_of(const Subject& subject) {
  std::vector<Case> cases;
  const auto add = [&](harness::Shape shape, int sms, const std::vector<std::string>& fields = {}) {
    cases.push_back({.problem = subject.problem({.shape = shape}), .emulated_sms = sms});
    set_fields(cases.back().problem, fields);
  };
  if (subject.step->op == "attention") {
    for (const int depth : {64, 128}) add({300, 600, depth}, 1, {"heads=3"});
    add({130, 0, 64}, 1);  // with no keys, nothing else has waited for Q
    if (subject.step->is_the_library()) {
      add({4, 600, 128}, 1, {"heads=5"});  // its own kernel, with two jobs for a block
      add({4, 600, 64}, 4);                // and with split keys
    }
    return cases;
  }
  add({8, 264, 2048}, 2);
  add({392, 520, 328}, 2);
  add({8, 64, 2048}, 132);
  add({136, 256, 2048}, 4);
  add({256, 256, 1024}, 4);
  if (subject.step->unique_name() == "tuned_int4_linear") add({60, 120, 2048}, 2);  // splits K
  if (subject.step->op == "grouped") {
    add({600, 136, 328}, 2, {"groups=1"});  // the widest tiles, in pairs of blocks
    for (const int m : {128, 264}) add({m, 264, 900}, 2, {"layout=tn"});  // alone, and in pairs
  }
  if (subject.step->op == "fp8") add({392, 520, 768}, 2, {"scales=blocks"});
  if (subject.step->name == "31_stream_k") {
    add({9, 184, 8200}, 4);
    cases.back().only_blocks = {0, 1, 2};  // the first block never has a second piece
  }
  if (subject.step->name == "32_grouped") {  // the rows past the last group have their own store
    add({136, 136, 8}, 1);
    cases.back().problem.fields["groups"] = 0;
  }
  if (subject.step->name == "26_ping_pong" ||
      subject.step->unique_name() == "tuned_matmul") {  // each of these has a way to C of its own
    add({128, 512, 64}, 1, {"beta=1"});
    add({128, 512, 64}, 1, {"epilogue=relu"});
    add({128, 512, 64}, 1, {"beta=1", "epilogue=relu"});
  }
  return cases;
}

bool orders_threads(std::string_view instruction) {
  constexpr std::array kStarts{"bar.",
                               "barrier.",
                               "mbarrier.arrive",
                               "mbarrier.try_wait",
                               "fence.",
                               "griddepcontrol.wait",
                               "cp.async.commit",
                               "cp.async.wait",
                               "cp.async.bulk.commit",
                               "cp.async.bulk.wait",
                               "wgmma.fence",
                               "wgmma.commit",
                               "wgmma.wait",
                               "tcgen05.commit",
                               "tcgen05.fence",
                               "tcgen05.wait"};
  if (instruction.starts_with('@')) instruction.remove_prefix(instruction.find(' ') + 1);
  return std::ranges::any_of(kStarts,
                             [&](const char* start) { return instruction.starts_with(start); });
}

// The consumers of the library's 4-bit kernel wait for their turns only to keep the tensor cores
// busy. That wait guards no data, so there is no bug to find without it.
bool only_paces(const harness::Step& step, const emulator::PtxInstruction& instruction) {
  return step.unique_name() == "tuned_int4_linear" && instruction.text.starts_with("bar.sync") &&
         instruction.lines.front().file.ends_with("/named_barrier.cuh");
}

// The statement that an instruction comes from, with each call that leads there. An arrival
// counts once for all its callers: where a block has one tile, nobody waits for the last. So does
// a statement of a mainloop that is there for each layout or tile.
std::string statement_of(const harness::Step& step, const emulator::PtxInstruction& instruction) {
  std::string statement;
  for (const auto& [file, line] : instruction.lines) {
    if (file.find("/ptx/") != std::string::npos) continue;
    statement += " " + file.substr(file.rfind('/') + 1) + ":" + std::to_string(line);
    if (instruction.text.find("mbarrier.arrive") != std::string::npos) break;
    if (step.op != "gemm" && (file.ends_with(".cu") || file.ends_with("/kernel.cuh"))) break;
  }
  return statement;
}

// A wait that is left out says at once that it is over.
std::string left_out(const std::string& instruction) {
  if (!instruction.starts_with("mbarrier.try_wait")) return "";
  const std::size_t operands = instruction.find(' ');
  return "mov.pred" + instruction.substr(operands, instruction.find(',') - operands) + ", 1";
}

// The tensors are all zeros: it is the emulator that has to notice, not a wrong result.
emulator::Result run(const Subject& subject, const Case& test, const Mutate& mutate) {
  harness::EmulatorBackend backend;
  backend.options.card.sms = test.emulated_sms;
  backend.options.only_blocks =
      test.only_blocks.empty() ? decltype(test.only_blocks){0} : test.only_blocks;
  backend.options.mutate = mutate;
  backend.run(subject.launcher(backend), harness::Unfilled(backend, test.problem));
  return std::move(backend.last_run);
}

std::set<std::string> ordering_statements(const Subject& subject) {
  std::set<std::string> statements;
  for (const Case& test : cases_of(subject)) {
    const emulator::Result whole = run(subject, test, [&](emulator::PtxInstruction& instruction) {
      if (orders_threads(instruction.text) && !only_paces(*subject.step, instruction))
        statements.insert(statement_of(*subject.step, instruction));
    });
    INFO(whole.fault.value_or(emulator::Fault{}).message);
    REQUIRE(whole.status == 0);
  }
  return statements;
}

bool is_missed(const Subject& subject, const std::string& statement) {
  const auto remove = [&](emulator::PtxInstruction& instruction) {
    if (orders_threads(instruction.text) && statement_of(*subject.step, instruction) == statement) {
      instruction.text = left_out(instruction.text);
    }
  };
  return std::ranges::any_of(cases_of(subject), [&](const Case& test) {
    const auto fault = run(subject, test, remove).fault;
    return fault && fault->message.find("does not model") == std::string::npos;
  });
}

// BF16 has the statements of FP16.
bool is_first_type(const Subject& subject) { return subject.dtype != harness::DType::kBf16; }

}  // namespace

TEST_CASE("Leaving any one barrier, wait, fence or arrival out of a step is caught",
          "[step][removal]") {
  const Subject subject = GENERATE(filter(&is_first_type, tests::subjects()));
  subject.skip_unless_emulated();
  INFO(subject.name());
  const std::set<std::string> statements = ordering_statements(subject);
  CHECK(statements.empty() == (subject.step->name < "03"));
  for (const std::string& statement : statements) {
    INFO("without" << statement);
    CHECK(is_missed(subject, statement));
  }
}
