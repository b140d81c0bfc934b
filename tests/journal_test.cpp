// SPDX-License-Identifier: MIT
// The judge outlives a kernel that ends its process.
#include "common/journal.hpp"

#include <unistd.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <csignal>

#include "common/errors.hpp"

using harness::Finding;
using harness::Journal;

namespace {

[[noreturn]] void die_of(int signal) {
  std::signal(signal, SIG_DFL);  // Catch2 would report it
  std::raise(signal);
  _exit(0);
}

}  // namespace

TEST_CASE("A case that ends the process is a finding, and the cases before it run once") {
  const auto [ending, cause] = GENERATE(table<Finding (*)(), std::string>({
      {+[]() -> Finding { _exit(0); }, "2x3x4 FP32:\n  it ended the program with exit(0)"},
      {+[]() -> Finding { die_of(SIGABRT); }, "a failed assertion"},
      {+[]() -> Finding { die_of(SIGSEGV); }, "the host may not touch device memory"},
      {+[]() -> Finding { return {std::to_string(pause())}; }, "not finished after 1 s"},
      {+[]() -> Finding { return {.fault = "a GPU's fault", .fatal = true}; }, "a GPU's fault"},
  }));
  const int code = Journal::run([&](Journal& journal) {
    const auto this_child = [] { return Finding{std::to_string(getpid())}; };
    const Finding before = journal.record({}, 0, this_child);
    const Finding during = journal.record({.shape = {2, 3, 4}}, 1, ending);
    const Finding after = journal.record({}, 0, this_child);
    if (before.fault == after.fault) return 10;
    return during.fault.find(cause) == std::string::npos ? 11 : 42;
  });
  CHECK(code == 42);
}

TEST_CASE("Work ahead is read back in order, as far as its first failure or crash") {
  const size_t processes = GENERATE(1, 3);
  const std::string trouble = GENERATE("none", "fault", "skip", "crash", "throw");
  CAPTURE(processes, trouble);
  const int code = Journal::run([&](Journal& journal) {
    journal.record({}, 0, [] { return Finding{}; });
    journal.work_ahead(10, processes, [&](size_t i) {
      if (i == 4 && trouble == "crash") die_of(SIGSEGV);
      if (i == 4 && trouble == "throw") throw std::runtime_error("trouble");
      return Finding{.fault = i >= 4 && trouble == "fault" ? "wrong" : "",
                     .stream_misuse = std::to_string(i),
                     .skipped = i == 4 && trouble == "skip" ? "refused" : ""};
    });
    int read_back = 0;
    for (int i = 0; i < 12; ++i) {
      const std::string mark = journal.record({}, 0, [] { return Finding{}; }).stream_misuse;
      if (!mark.empty() && mark != std::to_string(read_back++)) return 99;
    }
    return read_back;
  });
  CHECK(code == (trouble == "none" ? 10 : trouble == "fault" || trouble == "skip" ? 5 : 4));
}

TEST_CASE("An error of the harness itself is not blamed on the kernel") {
  const auto refuse = []() -> Finding { throw harness::UsageError("this is what the test wants"); };
  const int code = Journal::run([&](Journal& journal) {
    journal.record({}, 0, refuse);
    return 0;
  });
  CHECK(code == harness::kBadUsage);
}
