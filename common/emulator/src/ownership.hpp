// SPDX-License-Identifier: MIT
// Asynchronous work owns the storage that it uses, until somebody has waited for it. That is one
// rule for cp.async, TMA, wgmma and tcgen05, and for registers, shared memory and tensor memory.
//
// The data moves at once, but under the stamp of an agent that stands for the work. A thread learns
// that stamp only from a wait, or from a thread that has waited. So the race detector sees a use
// that comes too soon, whatever the schedule.
#pragma once

#include <string>
#include <vector>

#include "kernel.hpp"
#include "ordering.hpp"

namespace emulator {

// A use of storage: who made it, when, and at which line.
struct Claim {
  Stamp stamp{kNoAgent, 0};
  Place place = nullptr;
};

// Starts more work of the kind whose latest is `latest`. Its agent is made on the first call.
Stamp start_work(Claim& latest, const Thread& thread, const char* kind, Place place);

// Whether a stamp is that of work for which no thread at all has waited.
bool is_in_flight(Stamp work);
void note_over(Stamp work);

// Work of one kind that is waited for in committed groups, and not at an mbarrier.
struct AsyncGroups {
  Claim latest;
  std::vector<Time> committed;
  Time finished = 0;  // as far as its own thread or warp has waited

  void commit() { committed.push_back(latest.stamp.time); }
  void wait(std::size_t groups_left);
  [[nodiscard]] Stamp waited_for() const { return {latest.stamp.agent, finished}; }
  [[nodiscard]] bool is_busy() const { return latest.stamp.time > finished; }
};

// The work that owns some of a warp's registers. Nobody else can see those, so only the warp's own
// wait counts.
class RegisterOwner : public AsyncGroups {
 public:
  // `only_read` is true for an input, which the warp may read too.
  void claim(const Operand& operand, bool only_read);

  // Fails if `op` uses a register that is still owned. Call it only while is_busy().
  void check(const Thread& thread, const Op& op);

 private:
  struct Owned {
    Claim claim;
    bool only_read = false;
  };
  std::vector<Owned> rows_;
};

// Stops the run, because nothing orders two uses of `storage`. A verb is such as "writes".
[[noreturn]] void fail_conflict(Claim later, const char* verb, const std::string& storage,
                                Claim earlier, const char* earlier_verb);

// A block's memory is given away when it exits, so by then its work must be over. GPUs forgive
// work whose result nobody reads.
void require_over_at_exit(const Claim& work, bool is_forgiven);

}  // namespace emulator
