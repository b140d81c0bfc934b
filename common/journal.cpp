// SPDX-License-Identifier: MIT
#include "common/journal.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <span>
#include <system_error>
#include <vector>

#include "common/errors.hpp"
#include "common/table.hpp"

namespace harness {
namespace {

std::string cause_of_death(int status, unsigned seconds) {
  if (WIFEXITED(status))
    return fmt::format("it ended the program with exit({})", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGALRM) {
    return fmt::format("it had not finished after {} s: a loop or a wait never ends", seconds);
  }
  if (WTERMSIG(status) == SIGABRT) return "it aborted the program, as a failed assertion does";
  return fmt::format("the launcher crashed ({}): the host may not touch device memory",
                     strsignal(WTERMSIG(status)));
}

pid_t start_child(const std::function<int()>& work) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (child > 0) return child;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const int code = work();
  std::fflush(nullptr);
  _exit(code);
}

}  // namespace

struct Journal::Pages {
  // A string that holds no pointer.
  struct Text {
    std::array<char, 4096> letters;

    void set(const std::string& text) {
      letters.at(text.copy(letters.data(), letters.size() - 1)) = 0;
    }
    [[nodiscard]] std::string get() const { return letters.data(); }
  };

  struct Entry {
    Text fault, stream_misuse, skipped;
    bool too_large, worth_varying;
    bool is_done;

    void set(const Finding& finding) {
      fault.set(finding.fault);
      stream_misuse.set(finding.stream_misuse);
      skipped.set(finding.skipped);
      too_large = finding.too_large;
      worth_varying = finding.worth_varying;
      is_done = true;
    }
  };

  enum class State { kBetweenCases, kInCase, kStartAgain } state;
  unsigned seconds;
  size_t count;
  std::atomic<size_t> end_of_work;  // of work_ahead()
  std::array<Entry, 4096> entries;  // only those that are used take memory
};

int Journal::run(const std::function<int(Journal&)>& body) {
  void* const memory =
      mmap(nullptr, sizeof(Pages), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  const std::shared_ptr<Pages> pages(static_cast<Pages*>(memory),
                                     [](Pages* mapped) { munmap(mapped, sizeof(Pages)); });
  for (;;) {
    pages->state = Pages::State::kBetweenCases;
    const pid_t child = start_child([&] {
      Journal journal(*pages);
      return run_program([&] { return body(journal); });
    });
    int status = 0;
    waitpid(child, &status, 0);
    if (pages->state == Pages::State::kInCase) {
      Pages::Text& fault = pages->entries.at(pages->count++).fault;
      fault.set(fault.get() + paragraph("  ", cause_of_death(status, pages->seconds)));
    } else if (pages->state == Pages::State::kBetweenCases) {
      if (WIFEXITED(status)) return WEXITSTATUS(status);
      throw std::runtime_error(std::string("stopped by a signal: ") + strsignal(WTERMSIG(status)));
    }
  }
}

Finding Journal::record(const Problem& problem, unsigned seconds,
                        const std::function<Finding()>& examine) {
  Pages::Entry& entry = pages_.entries.at(next_++);
  if (next_ <= pages_.count) {
    return {entry.fault.get(), entry.stream_misuse.get(), entry.skipped.get(), entry.too_large,
            entry.worth_varying};
  }
  entry.fault.set(to_string(problem) + ":\n");
  pages_.seconds = seconds;
  pages_.state = Pages::State::kInCase;
  alarm(seconds);
  Finding finding;
  try {
    finding = examine();
  } catch (...) {
    pages_.state = Pages::State::kBetweenCases;  // the harness's own trouble ends the program
    throw;
  }
  alarm(0);
  entry.set(finding);
  ++pages_.count;
  pages_.state = finding.fatal ? Pages::State::kStartAgain : Pages::State::kBetweenCases;
  if (finding.fatal) _exit(kFailure);
  return finding;
}

void Journal::work_ahead(size_t count, size_t processes,
                         const std::function<Finding(size_t)>& examine) {
  if (next_ < pages_.count) return;  // an earlier child has done this
  const std::span entries = std::span(pages_.entries).subspan(next_);
  std::atomic<size_t>& end = pages_.end_of_work;
  end = std::min(count, entries.size());
  for (Pages::Entry& entry : entries.first(end)) entry.is_done = false;
  std::vector<pid_t> workers(processes);
  for (size_t first = 0; first < processes; ++first) {
    workers[first] = start_child([&]() -> int {
      try {
        for (size_t i = first; i < end; i += processes) {
          const Finding finding = examine(i);
          entries[i].set(finding);
          if (!finding.fault.empty() || !finding.skipped.empty()) end = std::min(end.load(), i + 1);
        }
      } catch (...) {
        return kFailure;  // record() runs that case again, as it does one that ended its process
      }
      return kSuccess;
    });
  }
  for (const pid_t worker : workers) waitpid(worker, nullptr, 0);
  for (const Pages::Entry& entry : entries.first(end)) {
    if (!entry.is_done) break;
    ++pages_.count;
    if (!entry.fault.get().empty() || !entry.skipped.get().empty()) break;
  }
}

void Journal::print(const std::string& text) const {
  if (next_ < pages_.count) return;
  show_progress("");
  fmt::print("{}", text);
  std::fflush(stdout);
}

}  // namespace harness
