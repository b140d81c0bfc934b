// SPDX-License-Identifier: MIT
#include "machine.hpp"

#include <algorithm>

#include "faults.hpp"

namespace emulator {
namespace {

// As the kernel sees it: "5", or "(5, 1)" where the launch has two dimensions.
std::string coordinates(const Index& index, const Index& size) {
  if (size[2] > 1) return text("(", index[0], ", ", index[1], ", ", index[2], ")");
  if (size[1] > 1) return text("(", index[0], ", ", index[1], ")");
  return text(index[0]);
}

}  // namespace

Machine machine;  // NOLINT(bugprone-throwing-static-initialization)

Index unflatten(std::uint64_t number, const Index& size) {
  return {static_cast<unsigned>(number % size[0]),
          static_cast<unsigned>(number / size[0] % size[1]),
          static_cast<unsigned>(number / size[0] / size[1])};
}

void Thread::release(KnowledgePool& pool) const {
  pool.add(knowledge);
  pool.add(Stamp{agent, machine.now++});
  if (copies.finished != 0) pool.add(copies.waited_for());
  ++machine.arrivals;
}

void Barrier::complete_phase() {
  completed = pool.total();
  arrived = 0;
  ++phase;
  for (Thread* thread : waiting) {
    thread->knowledge.learn(completed);
    thread->warp->runnable |= 1U << thread->lane();
  }
  waiting.clear();
}

void Mbarrier::report(Stamp work) {
  pool.add(work);
  if (std::ranges::count(reporters, work.agent) == 0) reporters.push_back(work.agent);
}

void Mbarrier::note_waited_for() const {
  for (const Agent agent : reporters) note_over({agent, completed.time_of(agent)});
}

// TMA and the tensor cores reach shared memory by a path of their own, which a barrier does not
// hold back. The thread that made the ordinary access, or the one that starts the work, has to
// fence.
void require_proxy_fence(const Thread& starter, Place place, Stamp earlier, Place earlier_place,
                         Earlier what) {
  const AgentRecord& record = machine.agents[earlier.agent];
  if (record.work != nullptr) return;
  if (std::max(record.thread->proxy_fence, starter.proxy_fence) >= earlier.time) return;
  const auto words = [&] {
    return text("the work that ", name_of(starter), " starts here may overtake the ",
                what == Earlier::kMbarrierInit ? "mbarrier.init" : "access", " by ",
                name_of(*record.thread), " at ", line_of(earlier_place),
                ", with no fence.proxy.async between the two");
  };
  if (what == Earlier::kWrite || earlier_place->is_queued_at_a_barrier)
    stop_with(FaultKind::kRace, place, words());
  forgive(FaultKind::kRace, place, words);
}

std::string name_of_block(const Index& index) {
  return "block " + coordinates(index, launch().grid);
}

std::string name_of_thread(unsigned number, const Index& block) {
  const Index& size = launch().block;
  return text("thread ", coordinates(unflatten(number, size), size), " of ", name_of_block(block));
}

std::string name_of(const Block& block) { return name_of_block(block.index); }
std::string name_of(const Thread& thread) {
  return name_of_thread(thread.number, thread.block->index);
}

std::string name_of(Agent agent) {
  const AgentRecord& record = machine.agents[agent];
  if (record.work == nullptr) return name_of(*record.thread);
  return text("the ", record.work, " of ", name_of(*record.thread));
}

}  // namespace emulator
