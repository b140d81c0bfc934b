// SPDX-License-Identifier: MIT
#include <algorithm>
#include <array>
#include <catch2/catch_test_macros.hpp>
#include <set>
#include <string_view>
#include <vector>

#include "emulator/emulator.hpp"
#include "steps.hpp"

namespace {

struct Problem {
  std::size_t m, n, k;
  int sm_count;
  steps::Epilogue epilogue = {};
};

// Between them they go round every pipeline, give a block several tiles, split K, and stack blocks.
constexpr std::array kProblems{Problem{8, 264, 2048, 2}, Problem{392, 520, 328, 2},
                               Problem{8, 64, 2048, 132}, Problem{136, 256, 2048, 4},
                               Problem{256, 256, 1024, 4}};

// From step 26 on, beta = 1 and an activation each have a way to C of their own.
std::vector<Problem> problems_for(const std::string& step) {
  std::vector<Problem> problems(kProblems.begin(), kProblems.end());
  if (step < "26") return problems;
  constexpr auto kRelu = gemm_steps::Activation::kRelu;
  for (const steps::Epilogue epilogue : {steps::Epilogue{1}, {0, kRelu}, {1, kRelu}}) {
    problems.push_back({128, 512, 64, 1, epilogue});
  }
  return problems;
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
                               "wgmma.wait"};
  if (instruction.starts_with('@')) instruction.remove_prefix(instruction.find(' ') + 1);
  return std::ranges::any_of(kStarts,
                             [&](const char* start) { return instruction.starts_with(start); });
}

// The statement that an instruction comes from, with each call that leads there. An arrival
// counts once for all its callers: where a block has one tile, nobody waits for the last. So does
// a statement of a mainloop that is there for each layout.
std::string statement_of(const steps::Step& step, const emulator::PtxInstruction& instruction) {
  std::string statement;
  for (const auto& [file, line] : instruction.lines) {
    if (file.find("/ptx/") != std::string::npos) continue;
    statement += " " + file.substr(file.rfind('/') + 1) + ":" + std::to_string(line);
    if (instruction.text.find("mbarrier.arrive") != std::string::npos) break;
    if (step.has_layouts && file.ends_with(".cu")) break;
  }
  return statement;
}

// A wait that is left out says at once that it is over.
std::string left_out(const std::string& instruction) {
  if (!instruction.starts_with("mbarrier.try_wait")) return "";
  const std::size_t operands = instruction.find(' ');
  return "mov.pred" + instruction.substr(operands, instruction.find(',') - operands) + ", 1";
}

// The matrices are all zeros: it is the emulator that has to notice, not a wrong result.
emulator::Result run(const steps::Step& step, const Problem& problem,
                     const std::function<void(emulator::PtxInstruction&)>& mutate) {
  emulator::Options options;
  options.sm_count = problem.sm_count;
  options.only_blocks = {0};
  options.mutate = mutate;
  return step.run(problem.m, problem.n, problem.k, options, problem.epilogue);
}

std::set<std::string> ordering_statements(const steps::Step& step,
                                          const std::vector<Problem>& problems) {
  std::set<std::string> statements;
  for (const Problem& problem : problems) {
    const emulator::Result whole = run(step, problem, [&](emulator::PtxInstruction& instruction) {
      if (orders_threads(instruction.text)) statements.insert(statement_of(step, instruction));
    });
    INFO(whole.fault.value_or(emulator::Fault{}).message);
    REQUIRE(whole.status == 0);
  }
  return statements;
}

bool is_missed(const steps::Step& step, const std::vector<Problem>& problems,
               const std::string& statement) {
  const auto remove = [&](emulator::PtxInstruction& instruction) {
    if (orders_threads(instruction.text) && statement_of(step, instruction) == statement) {
      instruction.text = left_out(instruction.text);
    }
  };
  return std::ranges::any_of(problems, [&](const Problem& problem) {
    const auto fault = run(step, problem, remove).fault;
    return fault && fault->message.find("does not model") == std::string::npos;
  });
}

}  // namespace

TEST_CASE("leaving any one barrier, wait, fence or arrival out of a step is caught") {
  REQUIRE_FALSE(steps::all.empty());
  for (const auto& [name, step] : steps::all) {
    INFO(name);
    const std::vector<Problem> problems = problems_for(name);
    const std::set<std::string> statements = ordering_statements(step, problems);
    CHECK(statements.empty() == (name < "03"));
    for (const std::string& statement : statements) {
      INFO("without" << statement);
      CHECK(is_missed(step, problems, statement));
    }
  }
}
