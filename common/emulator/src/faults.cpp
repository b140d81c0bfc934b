// SPDX-License-Identifier: MIT
#include "faults.hpp"

#include <execinfo.h>
#include <sys/time.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <set>

#include "global_memory.hpp"
#include "machine.hpp"
#include "stream_races.hpp"

namespace emulator {
namespace {

constexpr int kTicksPerSecond = 10;
constexpr Time kLatestTime = 4'000'000'000;
constexpr double kElementsPerLimit = 1e6;
constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGVTALRM};
constexpr std::array kKindNames{"out of bounds",
                                "misaligned",
                                "race",
                                "unwritten shared memory",
                                "not waited for",
                                "deadlock",
                                "illegal instruction",
                                "timeout",
                                "crash",
                                "value never set",
                                "does not build",
                                "too large",
                                "never freed"};

sigjmp_buf escape;
bool catching = false;
std::optional<Fault> fault;
std::atomic<int> device_work;  // how many DeviceWork objects live
std::set<Place> warned_of;
std::atomic<int> block_ticks;
std::atomic<int> launcher_ticks;
std::atomic<int> run_ticks;
std::atomic<int> caught_signal;
std::atomic<std::uintptr_t> signal_address;
std::array<void*, 24> call_stack;

bool is_past(int ticks, double seconds) { return ticks > seconds * kTicksPerSecond; }

Fault make_fault(FaultKind kind, Place place, const std::string& what) {
  return {kind, place != nullptr ? place->where : SourceLine{},
          text(line_of(place), ": ", kKindNames.at(static_cast<std::size_t>(kind)), ": ", what)};
}

std::string run_is_late() {
  return text("stopped after ", machine.options.seconds, " s of CPU time, the limit for one run");
}

[[noreturn]] void leave() {
  siglongjmp(escape, 1);  // NOLINT(cert-err52-cpp, modernize-avoid-setjmp-longjmp)
}

void on_signal(int signal, siginfo_t* info, void* /*context*/) {
  if (signal == SIGVTALRM) {
    ++run_ticks;
    ++block_ticks;
    if (device_work != 0 || !is_past(++launcher_ticks, std::min(machine.options.launcher_seconds,
                                                                machine.options.seconds)))
      return;
  }
  if (signal == SIGSEGV && device_work == 0 && let_host_touch(address_of(info->si_addr))) return;
  // Walking a smashed stack can itself crash, and then we are here a second time.
  if (caught_signal == 0) {
    caught_signal = signal;
    signal_address = address_of(info->si_addr);
    backtrace(call_stack.data(), call_stack.size());
  }
  leave();
}

Fault fault_from_signal() {
  // The first two frames are the handler's. The third is the instruction itself, not a return.
  std::vector<void*> frames(call_stack.begin() + 2, call_stack.end());
  if (frames[0] != nullptr) frames[0] = static_cast<char*>(frames[0]) + 1;
  const Place place = host_place(frames);
  if (caught_signal == SIGVTALRM) {
    return make_fault(
        FaultKind::kTimeout, place,
        is_past(run_ticks, machine.options.seconds)
            ? run_is_late()
            : text("the launcher is still running here after ", machine.options.launcher_seconds,
                   " s of CPU time on the host. Does this loop end?"));
  }
  if (const std::string race = describe_host_race(signal_address);
      caught_signal == SIGSEGV && !race.empty()) {
    return make_fault(FaultKind::kRace, place, race);
  }
  if (caught_signal == SIGSEGV && is_device_memory(signal_address)) {
    return make_fault(
        FaultKind::kOutOfBounds, place,
        text("host code touches ", describe_global(signal_address),
             ", which is device memory: only a kernel, cudaMemcpy or cudaMemset can reach it"));
  }
  return make_fault(FaultKind::kCrash, place,
                    text("the launcher was stopped by \"", strsignal(caught_signal), "\"",
                         caught_signal == SIGFPE ? " (an integer division by zero?)" : ""));
}

// Takes over the signals and the CPU timer for as long as it lives.
class Handlers {
 public:
  Handlers() {
    static std::array<char, std::size_t{128} << 10> stack;  // the launcher's may have overflowed
    const stack_t ours{.ss_sp = stack.data(), .ss_flags = 0, .ss_size = stack.size()};
    sigaltstack(&ours, &old_stack_);
    struct sigaction action = {};
    action.sa_sigaction = on_signal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART | SA_NODEFER;
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &action, &old_[i]);
    const timeval tick{.tv_sec = 0, .tv_usec = 1'000'000 / kTicksPerSecond};
    const itimerval timer{.it_interval = tick, .it_value = tick};
    setitimer(ITIMER_VIRTUAL, &timer, &old_timer_);
  }
  ~Handlers() {
    setitimer(ITIMER_VIRTUAL, &old_timer_, nullptr);
    for (std::size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &old_[i], nullptr);
    sigaltstack(&old_stack_, nullptr);
  }
  Handlers(const Handlers&) = delete;
  Handlers& operator=(const Handlers&) = delete;

 private:
  std::array<struct sigaction, kSignals.size()> old_{};
  stack_t old_stack_{};
  itimerval old_timer_{};
};

// An exception of the launcher's own passes through.
class Catching {
 public:
  Catching() {
    catching = true;
    device_work = 0;
    hide_device_memory(true);
  }
  ~Catching() {
    catching = false;
    hide_device_memory(false);
    guard_from_host(false);
  }
  Catching(const Catching&) = delete;
  Catching& operator=(const Catching&) = delete;

 private:
  Handlers handlers_;
};

}  // namespace

std::optional<Fault> catch_faults(const std::function<void()>& work) {
  fault.reset();
  warned_of.clear();
  block_ticks = launcher_ticks = run_ticks = caught_signal = 0;
  backtrace(call_stack.data(), 1);  // the first call allocates, which a handler may not
  call_stack = {};
  {
    const Catching scope;
    // NOLINTNEXTLINE(cert-err52-cpp, modernize-avoid-setjmp-longjmp)
    if (sigsetjmp(escape, 1) == 0) work();
  }
  return caught_signal != 0 ? fault_from_signal() : fault;
}

void stop_with(FaultKind kind, Place place, const std::string& what) {
  fault = make_fault(kind, place, what);
  if (catching) leave();
  std::fflush(stdout);
  std::fprintf(stderr, "%s\n", fault->message.c_str());
  std::_Exit(EXIT_FAILURE);
}

void forgive(FaultKind kind, Place place, const std::function<std::string()>& words) {
  if (machine.options.strict) stop_with(kind, place, words());
  if (!warned_of.insert(place).second) return;
  std::vector<std::string>& warnings = machine.result.warnings;
  const std::string start = line_of(place) + ": warning: ";
  const auto is_of_this_line = [&](const std::string& each) { return each.starts_with(start); };
  if (std::ranges::none_of(warnings, is_of_this_line)) warnings.push_back(start + words());
}

DeviceWork::DeviceWork() {
  if (device_work++ != 0 || !catching) return;
  hide_device_memory(false);
  guard_from_host(false);
}

DeviceWork::~DeviceWork() {
  if (device_work == 1 && catching) {
    hide_device_memory(true);
    guard_from_host(true);
  }
  --device_work;
}

void restart_block_timer() { block_ticks = 0; }

void check_time_limits(const Thread& thread, Place place) {
  if (machine.now > kLatestTime) {
    fail(FaultKind::kTooLarge, place, "the threads of this launch have passed more than ",
         kLatestTime, " barriers, which is all that the emulator can count");
  }
  if (!catching) return;
  if (is_past(run_ticks, machine.options.seconds))
    stop_with(FaultKind::kTimeout, place, run_is_late());
  if (!is_past(block_ticks, machine.options.seconds_per_block)) return;
  const double limit =
      machine.options.seconds_per_block *
      static_cast<double>(volume(machine.grid_workspace != 0 ? launch().grid : launch().cluster)) *
      std::max(1.0, static_cast<double>(global_elements()) / kElementsPerLimit);
  if (!is_past(block_ticks, limit)) return;
  fail(FaultKind::kTimeout, place, name_of(thread), " is still running here after ", limit,
       " s of CPU time, the limit for one block. Does this loop end?",
       thread.warp->polled_global &&
               launch().blocks_run + machine.blocks.size() < volume(launch().grid)
           ? " The GPU is full of blocks that wait, so the later ones cannot start."
           : "");
}

}  // namespace emulator
