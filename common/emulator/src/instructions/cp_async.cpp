// SPDX-License-Identifier: MIT
// A thread's asynchronous copies, and the groups in which it waits for them.
#include <algorithm>
#include <cstring>

#include "../access.hpp"
#include "../counters.hpp"
#include "decoder.hpp"

namespace emulator {
namespace {

// "to, from, size, bytes to read". In place of the last, a predicate may say to read nothing.
Run decode_copy(Decoder& d) {
  d.needs(80);
  d.ignore({"ca", "cg", "shared", "shared::cta", "global"});
  const std::size_t policy = d.take_cache_hints() ? 1 : 0;
  d.expect(3 + policy, 4 + policy);
  const auto size = static_cast<std::uint32_t>(d.term(2).value);
  d.require(size == 4 || size == 8 || size == 16, "it copies 4, 8 or 16 bytes");
  const std::size_t limit = d.op.operands.size() - policy - 1;
  const bool skips = d.symbols.is_predicate(d.term(limit).name, d.statement.scope);
  return [=](Warp& warp, const Op& op, Lanes lanes) {
    Request source({0, size, false, op.place, Instruction::kAsyncCopy}, 0, warp, op.operands[1]);
    Payload payload{};
    for (const unsigned lane : Each{lanes}) {
      Thread& thread = warp.threads[lane];
      start_work(thread.copies.latest, thread, "cp.async", op.place);
      Access access = source.access;
      access.address = source.addresses[lane];
      access.bytes = !skips ? std::min(warp.word(op.operands[limit], lane), size)
                     : warp.test(op.operands[limit], lane) ? 0
                                                           : size;
      if (access.bytes == 0) continue;
      source.lanes |= 1U << lane;
      require_alignment(thread, StateSpace::kGlobal, access, size);
      std::memcpy(payload[lane].data(), reach_global(thread, access), access.bytes);
    }
    if (machine.recording && source.lanes != 0)
      count_request(warp, Space::kGlobal, source.access, source.lanes, source.addresses);
    Request destination({0, size, true, op.place, Instruction::kAsyncCopy}, lanes, warp,
                        op.operands[0]);
    destination.payload = &payload;
    perform(warp, StateSpace::kShared, destination);
  };
}

// commit_group, wait_group, and wait_all, which does both.
Run decode_group(Decoder& d) {
  d.ignore({"read"});
  const auto work = d.name.starts_with("cp.async.bulk") ? &Thread::bulk_stores : &Thread::copies;
  const bool commits = !d.name.ends_with("wait_group");
  const bool waits = !d.name.ends_with("commit_group");
  return [=, groups_left = commits ? 0 : d.term(0).value](Warp& warp, const Op&, Lanes lanes) {
    for (const unsigned lane : Each{lanes}) {
      Thread& thread = warp.threads[lane];
      if (commits) (thread.*work).commit();
      if (waits) (thread.*work).wait(groups_left);
      if (work == &Thread::bulk_stores) thread.knowledge.learn(thread.bulk_stores.waited_for());
    }
  };
}

}  // namespace

InstructionSet cp_async_instructions() {
  return {{"cp.async", decode_copy},
          {"cp.async.commit_group", decode_group},
          {"cp.async.wait_group", decode_group},
          {"cp.async.wait_all", decode_group},
          {"cp.async.bulk.commit_group", decode_group},
          {"cp.async.bulk.wait_group", decode_group}};
}

}  // namespace emulator
