// SPDX-License-Identifier: MIT
#include "ownership.hpp"

#include <algorithm>

#include "faults.hpp"
#include "machine.hpp"

namespace emulator {

Stamp start_work(Claim& latest, const Thread& thread, const char* kind, Place place) {
  Agent agent = latest.stamp.agent;
  if (agent == kNoAgent) {
    agent = static_cast<Agent>(machine.agents.size());
    machine.agents.push_back({nullptr, kind});
  }
  machine.agents[agent].thread = &thread;
  latest = {{agent, machine.now++}, place};
  return latest.stamp;
}

bool is_in_flight(Stamp work) {
  if (work.agent == kNoAgent) return false;
  const AgentRecord& record = machine.agents[work.agent];
  return record.work != nullptr && work.time > record.waited_until;
}

void note_over(Stamp work) {
  if (work.agent == kNoAgent) return;
  Time& waited_until = machine.agents[work.agent].waited_until;
  waited_until = std::max(waited_until, work.time);
}

void AsyncGroups::wait(std::size_t groups_left) {
  if (committed.size() <= groups_left) return;
  const auto first_left = committed.end() - static_cast<std::ptrdiff_t>(groups_left);
  finished = *(first_left - 1);
  committed.erase(committed.begin(), first_left);
  note_over(waited_for());
}

void RegisterOwner::claim(const Operand& operand, bool only_read) {
  rows_.resize(machine.kernel->rows);
  rows_[operand.low] = {latest, only_read};
}

void RegisterOwner::check(const Thread& thread, const Op& op) {
  if (op.flow == Flow::kAccumulateInPlace) return;  // it queues up behind the owner
  if (op.only_moves) {
    const Owned& source = rows_[op.operands[1].low];
    rows_[op.operands[0].low] = source.only_read ? Owned{} : source;
    return;
  }
  for (const Operand& operand : op.operands) {
    const auto& [claim, only_read] = rows_[operand.low];
    const bool writes = &operand < op.operands.data() + op.results;
    if (claim.stamp.time <= finished || (only_read && !writes)) continue;
    fail(FaultKind::kNotWaitedFor, op.place, name_of(thread),
         only_read ? " overwrites a register of A" : " uses an accumulator",
         " before waiting for the ", machine.agents[claim.stamp.agent].work, " at ",
         line_of(claim.place));
  }
}

[[gnu::cold, gnu::noinline]] void fail_conflict(Claim later, const char* verb,
                                                const std::string& storage, Claim earlier,
                                                const char* earlier_verb) {
  const bool in_flight = is_in_flight(earlier.stamp);
  fail(in_flight ? FaultKind::kNotWaitedFor : FaultKind::kRace, later.place,
       name_of(later.stamp.agent), " ", verb, " ", storage, ", which ",
       name_of(earlier.stamp.agent), " ", earlier_verb, " at ", line_of(earlier.place),
       in_flight ? ", and nothing has waited for that to finish"
                 : ", with no barrier or wait between the two");
}

void require_over_at_exit(const Claim& work, bool is_forgiven) {
  if (!is_in_flight(work.stamp)) return;
  const auto words = [&] {
    return text(name_of(work.stamp.agent),
                " may still be using shared memory when the block exits");
  };
  if (!is_forgiven) stop_with(FaultKind::kNotWaitedFor, work.place, words());
  forgive(FaultKind::kNotWaitedFor, work.place, words);
}

}  // namespace emulator
