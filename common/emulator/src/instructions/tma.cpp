// SPDX-License-Identifier: MIT
// TMA: bulk copies of a run of bytes, or of a box of a tensor.
#include <algorithm>
#include <cstring>
#include <optional>

#include "../access.hpp"
#include "../counters.hpp"
#include "../faults.hpp"
#include "../witnesses.hpp"
#include "mbarriers.hpp"
#include "memory.hpp"
#include "swizzle.hpp"
#include "tensor_map.hpp"

namespace emulator {
namespace {

constexpr std::uint32_t kChunkBytes = 16;

// One thread's copy. A plain run of bytes is a box of one row.
struct Box {
  Thread& thread;
  Place place;
  TensorMap map{};
  std::array<std::int64_t, TensorMap::kMaxRank> corner{};
  std::int64_t row_bytes = 0;
  std::int64_t rows = 1;
  bool to_global = false;
  bool needs_proxy_fence = true;
  std::optional<Update> update = std::nullopt;
  unsigned blocks = 1;  // with 2, a load may report to either block of its receiver's pair

  // Where one of its rows starts in global memory, or 0 if that is outside the tensor.
  [[nodiscard]] std::uintptr_t row_address(std::int64_t row) const {
    std::uintptr_t address = map.data;
    for (unsigned axis = 1; axis < map.rank; ++axis) {
      const std::int64_t index = corner[axis] + (row % map.box[axis]);
      row /= map.box[axis];
      if (index < 0 || index >= map.size[axis]) return 0;
      address += static_cast<std::uintptr_t>(index * map.strides[axis - 1]);
    }
    return address;
  }
};

// `operands` are the map's address and the corner's coordinates.
void describe_tensor(Box& box, const Operand* operands, unsigned rank) {
  const Warp& warp = *box.thread.warp;
  const unsigned lane = box.thread.lane();
  const Access access{warp.address(operands[0], lane), sizeof(TensorMap), false, box.place};
  std::memcpy(&box.map, reach_global(box.thread, access), sizeof(TensorMap));
  if (box.map.mark != TensorMap::kEncoded || box.map.rank != rank) {
    fail(FaultKind::kIllegalInstruction, box.place, name_of(box.thread),
         " uses a tensor map that was never encoded",
         box.map.mark == TensorMap::kEncoded ? " with this many dimensions" : "");
  }
  for (unsigned axis = 0; axis < rank; ++axis) {
    box.corner[axis] = static_cast<std::int32_t>(warp.word(operands[axis + 1], lane));
    if (axis > 0) box.rows *= box.map.box[axis];
  }
  box.row_bytes = std::int64_t{box.map.box[0]} * box.map.type.bytes();
  if (box.corner[0] * box.map.type.bytes() % kChunkBytes != 0) {
    fail(FaultKind::kMisaligned, box.place, name_of(box.thread), " starts a box at column ",
         box.corner[0], ", which is not a multiple of 16 bytes into the row");
  }
  if (box.to_global && std::ranges::min(box.corner) < 0) {
    fail(FaultKind::kOutOfBounds, box.place, name_of(box.thread), " stores a box at (",
         box.corner[1], ", ", box.corner[0], ")");
  }
}

void describe_run(Box& box, Bits address, std::uint32_t bytes, Type type) {
  require_alignment(box.thread, StateSpace::kGlobal, {address, bytes, box.to_global, box.place},
                    kChunkBytes);
  if (bytes % kChunkBytes != 0) {
    fail(FaultKind::kMisaligned, box.place, name_of(box.thread), " copies ", bytes,
         " bytes in bulk, which is not a multiple of 16");
  }
  box.map = {0, 0, address, {bytes / type.bytes()}, {}, {}, 1, kChunkBytes, false, type};
  box.row_bytes = bytes;
  box.needs_proxy_fence = box.place->library_file.empty();  // cuda::memcpy_async asks for none
}

void fill_outside(const TensorMap& map, std::byte* chunk) {
  constexpr std::uint64_t kNans = 0x7FF7'7FF7'7FF7'7FF7;  // in every float type
  const std::array<std::uint64_t, 2> filling{map.fills_with_nan ? kNans : 0,
                                             map.fills_with_nan ? kNans : 0};
  std::memcpy(chunk, filling.data(), kChunkBytes);
}

void store_chunk(const Box& box, std::byte* global, const std::byte* chunk) {
  const unsigned bytes = box.update ? box.map.type.bytes() : sizeof(Bits);
  for (unsigned at = 0; at < kChunkBytes; at += bytes) {
    Bits old = 0;
    Bits value = 0;
    std::memcpy(&old, global + at, bytes);
    std::memcpy(&value, chunk + at, bytes);
    if (box.update) value = updated(*box.update, box.map.type, old, value);
    std::memcpy(global + at, &value, bytes);
  }
}

// `counted` is false for all but the first block of a multicast, since global memory is read once.
void copy_box(const Box& box, std::uint32_t shared, Stamp stamp, bool counted) {
  const std::int64_t element_bytes = box.map.type.bytes();
  Access near{0,     kChunkBytes, !box.to_global,       box.place, Instruction::kBulk,
              false, false,       box.needs_proxy_fence};
  Access far{0, 0, box.to_global, box.place, Instruction::kBulk, box.update.has_value()};
  std::uint64_t global_bytes = 0;
  for (std::int64_t row = 0; row < box.rows; ++row) {
    const std::uintptr_t row_address = box.row_address(row);
    for (std::int64_t offset = 0; offset < box.row_bytes;
         offset += kChunkBytes, shared += kChunkBytes) {
      near.address = swizzled(shared, box.map.swizzle_span);
      std::byte* chunk = reach_shared(box.thread, near, stamp);
      if (!box.to_global) fill_outside(box.map, chunk);
      const std::int64_t byte = (box.corner[0] * element_bytes) + offset;
      const std::int64_t left = (box.map.size[0] * element_bytes) - byte;
      if (row_address == 0 || byte < 0 || left <= 0) continue;
      // A store writes the whole of a row's last chunk, even where the row ends inside it.
      far.address = row_address + static_cast<std::uintptr_t>(byte);
      far.bytes = box.to_global
                      ? kChunkBytes
                      : static_cast<std::uint32_t>(std::min<std::int64_t>(left, kChunkBytes));
      global_bytes += far.bytes;
      if (box.to_global) {
        store_chunk(box, reach_global(box.thread, far), chunk);
      } else {
        std::memcpy(chunk, reach_global(box.thread, far), far.bytes);
      }
    }
  }
  count_bulk(Space::kShared, near, static_cast<std::uint64_t>(box.rows * box.row_bytes));
  count_bulk(Space::kGlobal, far, counted ? global_bytes : 0);
  witness_bulk_copy(far, counted ? global_bytes : 0);
}

void load_box(const Box& box, std::uint32_t shared, Bits barrier_address, bool counted) {
  const Block& receiver = locate_shared(box.thread, shared).block;
  const Block& owner = locate_shared(box.thread, barrier_address).block;
  if (owner.rank / box.blocks != receiver.rank / box.blocks) {
    fail(FaultKind::kIllegalInstruction, box.place, name_of(box.thread), " loads a box into ",
         name_of(receiver), " with an mbarrier of ", name_of(owner),
         ", which takes .cta_group::2 and two blocks of one pair");
  }
  Mbarrier& barrier = find_mbarrier(box.thread, barrier_address, box.place);
  if (box.needs_proxy_fence &&
      machine.agents[barrier.initialized.agent].thread->mbarrier_fence < barrier.initialized.time) {
    require_proxy_fence(box.thread, box.place, barrier.initialized, barrier.initialized_at,
                        Earlier::kMbarrierInit);
  }
  copy_box(box, shared, start_work(barrier.latest_copy, box.thread, "TMA load", box.place),
           counted);
  witness_arrival(box.thread, barrier);
  deliver_bytes(barrier, box.rows * box.row_bytes);
}

void store_box(const Box& box, std::uint32_t shared) {
  box.thread.block->shared.keep_reads();
  copy_box(box, shared,
           start_work(box.thread.bulk_stores.latest, box.thread, "TMA store", box.place), true);
}

// A load is "shared, global, mbarrier, blocks", and a store "global, shared". The global side is a
// map with coordinates, or else an address, and then a size follows the first two.
Run decode_bulk_copy(Decoder& d) {
  d.needs(90);
  const auto rank = static_cast<unsigned>(
      d.take("tensor") ? 1 + d.require_one_of({"1d", "2d", "3d", "4d", "5d"}) : 0);
  const bool to_global = d.take_space() == StateSpace::kGlobal;
  d.require(to_global != (d.take_space() == StateSpace::kGlobal),
            "only copies to or from global memory are modelled");
  d.ignore({"tile", "bulk_group", "mbarrier::complete_tx::bytes", "noftz"});
  const bool multicast = d.take("multicast::cluster");
  const int group = d.take_one_of({"cta_group::1", "cta_group::2"});
  if (group >= 0) d.needs(100, true);
  const std::optional<Update> update =
      d.name.starts_with("cp.reduce") ? std::optional(take_update(d)) : std::nullopt;
  if (update) d.reaches_other_blocks();
  const Type type = d.has_type() ? d.take_type() : Type{8};
  const std::size_t rest = 2 + std::max(rank, 1U);
  d.require(type.bytes() > 0 && (to_global || !update), "it has the wrong modifiers");
  d.expect(rest + (to_global ? 0 : 1) + (multicast ? 1 : 0) + (d.take_cache_hints() ? 1 : 0));
  return [=](Warp& warp, const Op& op, Lanes lanes) {
    const Operand* global = &op.operands[to_global ? 0 : 1];
    for (const unsigned lane : Each{lanes}) {
      Box box{.thread = warp.threads[lane],
              .place = op.place,
              .to_global = to_global,
              .update = update,
              .blocks = group == 1 ? 2U : 1U};
      if (rank > 0) describe_tensor(box, global, rank);
      if (rank == 0)
        describe_run(box, warp.address(*global, lane), warp.word(op.operands[2], lane), type);
      const auto shared =
          static_cast<std::uint32_t>(warp.address(op.operands[to_global ? rank + 1 : 0], lane));
      require_alignment(
          box.thread, StateSpace::kShared,
          {shared, static_cast<std::uint32_t>(box.rows * box.row_bytes), !to_global, op.place},
          rank > 0 ? 128 : kChunkBytes);
      if (to_global) {
        store_box(box, shared);
        continue;
      }
      const Bits barrier = warp.address(op.operands[rest], lane);
      if (!multicast) load_box(box, shared, barrier, true);
      const std::uint32_t blocks = multicast ? warp.word(op.operands[rest + 1], lane) & 0xFFFF : 0;
      const unsigned within_pair = locate_shared(box.thread, barrier).block.rank % box.blocks;
      for (const unsigned block : Each{blocks}) {
        const unsigned counter = block - (block % box.blocks) + within_pair;
        load_box(box, same_place_in(box.thread, block, shared, op.place),
                 same_place_in(box.thread, counter, barrier, op.place), block == first_of(blocks));
      }
    }
  };
}

Run decode_bulk_prefetch(Decoder& d) {
  d.ignore({"tensor", "1d", "2d", "3d", "4d", "5d", "L2", "global", "tile"});
  d.take_cache_hints();
  return do_nothing;
}

}  // namespace

InstructionSet tma_instructions() {
  return {{"cp.async.bulk", decode_bulk_copy},
          {"cp.reduce.async.bulk", decode_bulk_copy},
          {"cp.async.bulk.prefetch", decode_bulk_prefetch}};
}

}  // namespace emulator
