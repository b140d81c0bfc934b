// SPDX-License-Identifier: MIT
#include "mbarriers.hpp"

#include <algorithm>

#include "../access.hpp"
#include "../faults.hpp"
#include "../scheduler.hpp"
#include "../witnesses.hpp"
#include "decoder.hpp"

namespace emulator {
namespace {

void end_phase_if_complete(Mbarrier& barrier) {
  if (barrier.arrived != barrier.expected || barrier.bytes_arrived != barrier.bytes_expected)
    return;
  barrier.bytes_arrived = barrier.bytes_expected = 0;
  barrier.expected -= std::exchange(barrier.dropped, 0);
  const bool was_awaited = !barrier.waiting.empty();
  barrier.complete_phase();
  if (was_awaited) barrier.note_waited_for();
}

// What one lane does, given the barrier's shared address and the operand after that.
using BarrierAction = std::function<void(Thread& thread, const Op& op, Bits address, Bits value)>;

Run on_mbarrier(Decoder& d, std::size_t results, Bits absent_value, BarrierAction action) {
  d.needs(80);
  d.ignore({"b64", "release", "acquire", "relaxed", "cta", "cluster", "noComplete"});
  d.expect(results + 1, results + 3);
  const Bits window = d.take_space() == StateSpace::kGeneric ? kSharedWindow : 0;
  return [=, action = std::move(action)](Warp& warp, const Op& op, Lanes lanes) {
    for (const unsigned lane : Each{lanes}) {
      const Bits value = op.operands.size() > results + 1 ? warp.get(op.operands[results + 1], lane)
                                                          : absent_value;
      action(warp.threads[lane], op, warp.address(op.operands[results], lane) - window, value);
    }
  };
}

void initialize(Thread& thread, const Op& op, Bits address, Bits value) {
  constexpr int kMaxArrivals = (1 << 20) - 1;
  const auto arrivals = static_cast<std::int32_t>(value);
  if (arrivals < 1 || arrivals > kMaxArrivals) {
    fail(FaultKind::kIllegalInstruction, op.place, "an mbarrier cannot expect ", arrivals,
         " arrivals");
  }
  Request request({0, 8, true, op.place}, 1U << thread.lane());
  request.addresses.fill(address);
  perform(*thread.warp, StateSpace::kShared, request);
  const auto [block, offset] = locate_shared(thread, address);
  Mbarrier& barrier = block.mbarriers[offset] = {};
  barrier.expected = static_cast<unsigned>(arrivals);
  barrier.initialized = thread.stamp();
  barrier.initialized_at = op.place;
  block.shared.keep_reads();  // for the TMA loads that are to come
}

void invalidate(Thread& thread, const Op& op, Bits address, Bits /*value*/) {
  find_mbarrier(thread, address, op.place);
  const auto [block, offset] = locate_shared(thread, address);
  block.mbarriers.erase(offset);
}

// The state that it returns is the phase's number.
Run decode_arrive(Decoder& d) {
  const bool expects_bytes = d.take("expect_tx");
  const bool drops = d.name.ends_with("drop");
  return on_mbarrier(d, 1, 1, [=](Thread& thread, const Op& op, Bits address, Bits value) {
    Mbarrier& barrier = find_mbarrier(thread, address, op.place);
    const auto count = expects_bytes ? 1 : static_cast<std::uint32_t>(value);
    Block& owner = locate_shared(thread, address).block;
    if (&owner != thread.block) owner.visits[thread.agent] = {thread.stamp(), op.place};
    thread.warp->set(op.operands[0], thread.lane(), barrier.phase);
    thread.release(barrier.pool);
    if (expects_bytes) barrier.bytes_expected += static_cast<std::uint32_t>(value);
    if (drops) barrier.dropped += count;
    arrive(barrier, thread, count, op.place);
  });
}

// expect_tx and complete_tx.
Run decode_bytes(Decoder& d) {
  return on_mbarrier(d, 0, 0,
                     [expects = d.name.ends_with("expect_tx")](Thread& thread, const Op& op,
                                                               Bits address, Bits value) {
                       Mbarrier& barrier = find_mbarrier(thread, address, op.place);
                       (expects ? barrier.bytes_expected : barrier.bytes_arrived) +=
                           static_cast<std::uint32_t>(value);
                       end_phase_if_complete(barrier);
                     });
}

// On a GPU, work takes long enough for every other warp to reach its own wait, and published
// kernels count on that. Here it is done at once, so its starter must let them catch up, or they
// miss phases.
bool awaits_own_work(const Thread& thread, const Mbarrier& barrier) {
  return std::ranges::any_of(barrier.reporters, [&](Agent agent) {
    return machine.agents[agent].thread->warp == thread.warp;
  });
}

Run decode_wait(Decoder& d) {
  return on_mbarrier(
      d, 1, 0,
      [by_parity = d.take("parity")](Thread& thread, const Op& op, Bits address, Bits phase) {
        Mbarrier& barrier = find_mbarrier(thread, address, op.place);
        if (const Block& owner = locate_shared(thread, address).block; &owner != thread.block) {
          fail(FaultKind::kIllegalInstruction, op.place, name_of(thread),
               " waits at an mbarrier of ", name_of(owner),
               ", but a thread can wait only in its own block");
        }
        if (by_parity && static_cast<std::uint32_t>(phase) > 1) {
          fail(FaultKind::kIllegalInstruction, op.place, "a parity is 0 or 1, not ",
               static_cast<std::int32_t>(phase));
        }
        thread.warp->set(op.operands[0], thread.lane(), 1);
        witness_wait(thread, barrier, (barrier.phase + phase) % 2);
        if (barrier.phase % 2 == phase % 2) {
          barrier.waiting.push_back(&thread);
          sleep(*thread.warp, op, 1U << thread.lane(), "an mbarrier wait");
        } else {
          if (awaits_own_work(thread, barrier)) end_turn(*thread.warp);
          thread.knowledge.learn(barrier.completed);
          barrier.note_waited_for();
        }
      });
}

// The thread's copies so far have landed by the time that the phase ends.
Run decode_arrive_after_copies(Decoder& d) {
  return on_mbarrier(d, 0, 0,
                     [counts = d.take("noinc")](Thread& thread, const Op& op, Bits address, Bits) {
                       Mbarrier& barrier = find_mbarrier(thread, address, op.place);
                       if (const Stamp copies = thread.copies.latest.stamp; copies.time != 0) {
                         barrier.pool.add(copies);
                         note_over(copies);
                       }
                       if (counts) arrive(barrier, thread, 1, op.place);
                       if (!counts) witness_arrival(thread, barrier);
                     });
}

}  // namespace

Mbarrier& find_mbarrier(const Thread& thread, Bits address, Place place) {
  const auto [owner, offset] = locate_shared(thread, address);
  const auto found = owner.mbarriers.find(offset);
  if (found == owner.mbarriers.end()) {
    fail(FaultKind::kUnwritten, place, name_of(thread), " uses the mbarrier at ",
         owner.shared.describe(offset), " before ", name_of(owner), " has initialized it");
  }
  Mbarrier& barrier = found->second;
  if (!thread.comes_after(barrier.initialized) && !thread.met.covers(barrier.initialized)) {
    fail(FaultKind::kRace, place, name_of(thread), " uses an mbarrier which ",
         name_of(barrier.initialized.agent), " initializes at ", line_of(barrier.initialized_at),
         ", with no barrier between the two");
  }
  return barrier;
}

void arrive(Mbarrier& barrier, const Thread& thread, unsigned count, Place place) {
  if (barrier.arrived == barrier.expected) {
    fail(FaultKind::kDeadlock, place, name_of(thread), " arrives at an mbarrier whose phase ",
         barrier.phase, " has all its arrivals but cannot end: it has ", barrier.bytes_arrived,
         " of ", barrier.bytes_expected, " bytes");
  }
  witness_arrival(thread, barrier);
  barrier.arrived += count;
  end_phase_if_complete(barrier);
}

void deliver_bytes(Mbarrier& barrier, std::int64_t bytes) {
  barrier.report(barrier.latest_copy.stamp);
  barrier.bytes_arrived += bytes;
  end_phase_if_complete(barrier);
}

bool give_up_waits() {
  bool any = false;
  for (Block* block : machine.blocks) {
    for (auto& [offset, barrier] : block->mbarriers) {
      for (const Thread* thread : std::exchange(barrier.waiting, {})) {
        thread->warp->set(thread->stopped_at->operands[0], thread->lane(), 0);
        thread->warp->runnable |= 1U << thread->lane();
        any = true;
      }
    }
  }
  return any;
}

InstructionSet mbarrier_instructions() {
  return {{"mbarrier.init", [](Decoder& d) { return on_mbarrier(d, 0, 0, initialize); }},
          {"mbarrier.inval", [](Decoder& d) { return on_mbarrier(d, 0, 0, invalidate); }},
          {"mbarrier.arrive", decode_arrive},
          {"mbarrier.arrive_drop", decode_arrive},
          {"mbarrier.expect_tx", decode_bytes},
          {"mbarrier.complete_tx", decode_bytes},
          {"mbarrier.try_wait", decode_wait},
          {"mbarrier.test_wait", decode_wait},
          {"cp.async.mbarrier.arrive", decode_arrive_after_copies}};
}

}  // namespace emulator
