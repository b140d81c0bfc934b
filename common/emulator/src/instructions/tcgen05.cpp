// SPDX-License-Identifier: MIT
// Blackwell's instructions that allocate tensor memory, load from it, and order its uses.
#include "tcgen05.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "../access.hpp"
#include "../faults.hpp"
#include "../scheduler.hpp"
#include "warp.hpp"

namespace emulator {
namespace {

// An operand that all the lanes must agree on.
std::uint32_t uniform(const Warp& warp, const Op& op, std::size_t index) {
  const auto value = [&](unsigned lane) {
    return static_cast<std::uint32_t>(warp.address(op.operands[index], lane));
  };
  for (unsigned lane = 1; lane < kWarpSize; ++lane) {
    if (value(lane) == value(0)) continue;
    fail(FaultKind::kIllegalInstruction, op.place, name_of(warp.threads[lane]), " gives ", op.name,
         " another operand than ", name_of(*warp.threads), " does");
  }
  return value(0);
}

const Op& stopped_at(const Warp& warp) { return *warp.threads->stopped_at; }
unsigned columns_asked_by(const Warp& warp) { return uniform(warp, stopped_at(warp), 1); }

// The address goes to shared memory, as if the warp's first lane had stored it.
void give_columns(Warp& warp, unsigned column) {
  const Op& op = stopped_at(warp);
  warp.block->tensor_memory.allocate(*warp.threads, op.place, column, columns_asked_by(warp));
  Payload payload{};
  std::memcpy(payload[0].data(), &column, sizeof(column));
  Request request({0, sizeof(column), true, op.place}, 1, warp, op.operands[0]);
  request.payload = &payload;
  const bool generic = space_of(request.addresses[0]) == StateSpace::kShared;
  perform(warp, generic ? StateSpace::kGeneric : StateSpace::kShared, request);
  for (Thread& thread : std::span(warp.threads, kWarpSize))
    thread.knowledge.learn(warp.threads->stamp());
  ++machine.now;
  warp.runnable = kAllLanes;
}

// A team is one warp, or one from each block of a pair. It sleeps until there is room.
void allocate_if_room(Block& block) {
  std::erase_if(block.short_of_columns, [&](const WarpTeam& team) {
    const auto column = block.tensor_memory.find_room(columns_asked_by(*team.front()));
    if (!column) return false;
    for (Warp* warp : team) give_columns(*warp, *column);
    return true;
  });
}

void allocate(const WarpTeam& team) {
  Block& block = *team.front()->block;
  block.short_of_columns.push_back(team);
  allocate_if_room(block);
}

void free_columns(const WarpTeam& team) {
  for (Warp* warp : team) {
    const Op& op = stopped_at(*warp);
    warp->block->tensor_memory.free(*warp->threads, op.place, uniform(*warp, op, 0),
                                    columns_asked_by(*warp));
    warp->runnable = kAllLanes;
  }
  allocate_if_room(*team.front()->block);
}

// In a pair, a warp may have to wait for the other block's, so here it always does. That wait
// orders nothing else.
Run decode_allocation(Decoder& d) {
  const bool allocates = d.name == "tcgen05.alloc";
  const bool paired = take_block_count(d) == 2;
  d.ignore({"shared::cta", "b32"});
  d.expect(2);
  const char* name = allocates ? "tcgen05.alloc" : "tcgen05.dealloc";
  return whole_warp(d, name, [=](Warp& warp, const Op& op, Lanes lanes) {
    sleep(warp, op, lanes, name);
    const unsigned columns = columns_asked_by(warp);
    if (!std::has_single_bit(columns) || columns < 32 || columns > TensorMemory::kColumns) {
      fail(FaultKind::kIllegalInstruction, op.place, name,
           " takes 32, 64, 128, 256 or 512 columns, not ", columns);
    }
    WarpTeam team{&warp};
    if (paired) {
      Block& peer = peer_of(*warp.threads, op.place);
      Warp* other = std::exchange(peer.waits_for_peer, nullptr);
      if (other == nullptr) {
        warp.block->waits_for_peer = &warp;
        return;
      }
      if (stopped_at(*other).name != op.name || columns_asked_by(*other) != columns) {
        fail(FaultKind::kIllegalInstruction, op.place, name_of(peer), " pairs this with a ",
             stopped_at(*other).name, " of ", columns_asked_by(*other), " columns, at ",
             line_of(stopped_at(*other).place));
      }
      team.insert(peer.rank % 2 == 0 ? team.begin() : team.end(), other);
    }
    (allocates ? allocate : free_columns)(team);
  });
}

Run decode_relinquish(Decoder& d) {
  take_block_count(d);
  return whole_warp(d, "tcgen05.relinquish_alloc_permit", [](Warp& warp, const Op& op, Lanes) {
    warp.block->tensor_memory.give_up_allocating(op.place);
  });
}

// "registers, address". With .32x32b, each thread gets a lane. With .16x256b, each four registers
// hold 16 lanes of 8 columns, as mma.sync's accumulators do.
Run decode_tensor_load(Decoder& d) {
  d.needs(100, true);
  d.ignore({"b32"});
  const int shape = d.take_one_of({"32x32b", "16x256b"});
  d.require(shape >= 0, "only the shapes .32x32b and .16x256b are modelled");
  const bool by_rows = shape == 0;
  const unsigned repeats =
      1U << d.require_one_of({"x1", "x2", "x4", "x8", "x16", "x32", "x64", "x128"});
  const unsigned registers = by_rows ? repeats : 4 * repeats;
  d.expect(registers + 1);
  return whole_warp(d, "tcgen05.ld", [=](Warp& warp, const Op& op, Lanes) {
    const Patch patch =
        Patch::at(uniform(warp, op, registers), by_rows ? 32 : 16, by_rows ? repeats : 8 * repeats);
    const unsigned own = warp.threads->number % TensorMemory::kLanes;
    if (patch.lane - own > kWarpSize - patch.lanes || patch.lane % patch.lanes != 0) {
      fail(FaultKind::kOutOfBounds, op.place, "warp ", warp.threads->number / kWarpSize, " of ",
           name_of(*warp.block), " loads ", patch.lanes, " lanes of tensor memory from lane ",
           patch.lane, " on, but it can reach only lanes ", own, " to ", own + kWarpSize - 1);
    }
    TensorMemory& memory = warp.block->tensor_memory;
    start_work(warp.tensor_loads.started, *warp.threads, "tcgen05.ld", op.place);
    memory.read(warp, patch);
    for (unsigned r = 0; r < registers; ++r) {
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        const unsigned down = by_rows ? lane : (lane / 4) + (r / 2 % 2 * 8);
        const unsigned across = by_rows ? r : (r / 4 * 8) + (lane % 4 * 2) + (r % 2);
        warp.set(op.operands[r], lane, memory.row(patch.lane + down)[patch.column + across]);
      }
    }
  });
}

Run decode_load_wait(Decoder& d) {
  d.needs(100, true);
  return whole_warp(d, "tcgen05.wait::ld", [](Warp& warp, const Op&, Lanes) {
    const Stamp loads = warp.tensor_loads.started.stamp;
    warp.tensor_loads.finished = loads.time;
    note_over(loads);
    for (Thread& thread : std::span(warp.threads, kWarpSize)) thread.knowledge.learn(loads);
  });
}

Run decode_fence_before(Decoder& d) {
  d.needs(100, true);
  return [](Warp& warp, const Op& op, Lanes lanes) {
    TensorLoads& loads = warp.tensor_loads;
    const Agent agent = start_work(loads.fenced, *warp.threads, "tcgen05.fence", op.place).agent;
    for (const unsigned lane : Each{lanes})
      warp.threads[lane].knowledge.learn(Stamp{agent, loads.finished});
  };
}

Run decode_fence_after(Decoder& d) {
  d.needs(100, true);
  return [](Warp& warp, const Op&, Lanes lanes) {
    for (const unsigned lane : Each{lanes})
      warp.threads[lane].fenced_knowledge = warp.threads[lane].knowledge;
  };
}

}  // namespace

unsigned take_block_count(Decoder& decoder) {
  decoder.needs(100, true);
  return 1 + static_cast<unsigned>(decoder.require_one_of({"cta_group::1", "cta_group::2"}));
}

Block& peer_of(const Thread& thread, Place place) {
  const std::vector<Block*>& blocks = thread.block->cluster->blocks;
  if (volume(launch().cluster) % 2 != 0) {
    fail(FaultKind::kIllegalInstruction, place,
         ".cta_group::2 needs pairs of blocks, and a cluster has ", volume(launch().cluster));
  }
  return *blocks[thread.block->rank ^ 1];
}

InstructionSet tcgen05_instructions() {
  return {{"tcgen05.alloc", decode_allocation},
          {"tcgen05.dealloc", decode_allocation},
          {"tcgen05.relinquish_alloc_permit", decode_relinquish},
          {"tcgen05.ld", decode_tensor_load},
          {"tcgen05.wait::ld", decode_load_wait},
          {"tcgen05.fence::before_thread_sync", decode_fence_before},
          {"tcgen05.fence::after_thread_sync", decode_fence_after}};
}

}  // namespace emulator
