// SPDX-License-Identifier: MIT
#include "access.hpp"

#include <algorithm>
#include <cstring>

#include "counters.hpp"
#include "faults.hpp"
#include "global_memory.hpp"
#include "global_races.hpp"
#include "machine.hpp"
#include "witnesses.hpp"

namespace emulator {
namespace {

std::string describe_local(const Thread& thread, std::uintptr_t address) {
  return text("byte ", static_cast<std::int32_t>(address - kStackStart), " of its local arrays (",
              thread.stack.size(), " bytes)");
}

std::string describe(const Thread& thread, StateSpace space, std::uintptr_t address) {
  if (space == StateSpace::kLocal) return describe_local(thread, address);
  if (space != StateSpace::kShared) return describe_global(address);
  const auto [block, offset] = locate_shared(thread, address);
  return block.shared.describe(offset);
}

Access access_of(const Request& request, unsigned lane) {
  Access access = request.access;
  access.address = request.addresses[lane];
  return access;
}

// nvcc may widen a load over bytes that the kernel never uses, and those are not checked.
[[gnu::noinline]] std::byte* reach_widened(const Thread& thread, const Access& access,
                                           std::uint32_t used_bytes) {
  for (const unsigned byte : Each{used_bytes}) {
    Access one{access.address + byte, 1, false, access.place};
    reach_shared(thread, one, thread.stamp());
  }
  const auto [block, offset] = locate_shared(thread, access.address);
  return block.shared.at(offset);
}

[[gnu::flatten]] void perform_shared(Warp& warp, Request& request, Lanes lanes) {
  Access access = request.access;
  if (machine.recording) count_request(warp, Space::kShared, access, lanes, request.addresses);
  SharedMemory& own = warp.block->shared;
  const auto is_own = [&](std::uintptr_t at) { return SharedMemory::holds({at, access.bytes}); };
  if (is_witnessed() ? std::ranges::all_of(request.addresses, is_own)
                     : lanes == kAllLanes && !access.store && !access.strong &&
                           own.check_settled(warp, access, request.addresses)) {
    const std::uintptr_t base = address_of(own.at(0));
    for (std::uintptr_t& address : request.addresses) address = base + (address & low_bits(32));
    return;
  }
  for (const unsigned lane : Each{lanes}) {
    const Thread& thread = warp.threads[lane];
    access.address = request.addresses[lane];
    const Stamp stamp =
        access.instruction == Instruction::kAsyncCopy ? thread.copies.latest.stamp : thread.stamp();
    request.addresses[lane] =
        address_of(request.used_bytes != 0 ? reach_widened(thread, access, request.used_bytes)
                                           : reach_shared(thread, access, stamp));
  }
}

Lanes lanes_within(const Stretch& stretch, const LaneAddresses& addresses) {
  std::uint64_t lanes = 0;
  for (std::uint64_t lane = 0; lane < kWarpSize; ++lane) {
    lanes |= std::uint64_t{addresses[lane] - stretch.begin < stretch.starts} << lane;
  }
  return static_cast<Lanes>(lanes);
}

void perform_global(Warp& warp, const Request& request, Lanes lanes) {
  const Access& access = request.access;
  Access used = access;
  if (request.used_bytes != 0)
    used.bytes = static_cast<std::uint32_t>(std::bit_width(request.used_bytes));
  Stretch stretch;
  bool rows_differ = std::has_single_bit(lanes);  // then it does not pay to look for more in each
  for (Lanes left = lanes; left != 0;) {
    used.address = request.addresses[first_of(left)];
    stretch = require_global(warp.threads[first_of(left)], used);
    const Lanes inside = left & (rows_differ ? -left : lanes_within(stretch, request.addresses));
    rows_differ = std::has_single_bit(inside);
    left &= ~inside;
    for (const unsigned lane : Each{stretch.region->matrix.writable ? inside : 0}) {
      const std::byte* data =
          request.payload != nullptr ? (*request.payload)[lane].data() : nullptr;
      check_global_races(warp.threads[lane], access_of(request, lane), data);
      if (data != nullptr) std::memcpy(pointer_to(request.addresses[lane]), data, access.bytes);
    }
  }
  if (machine.recording && stretch.region->kind != Region::Kind::kConstant) {
    count_request(warp, Space::kGlobal, access, lanes, request.addresses);
  }
}

void perform_in(Warp& warp, StateSpace space, Request& request, Lanes lanes) {
  if (lanes == 0) return;
  const std::uint32_t bytes = request.access.bytes;
  std::uintptr_t all_bits = 0;
  for (const std::uintptr_t address : request.addresses) all_bits |= address;
  for (const unsigned lane : Each{(all_bits & (bytes - 1)) != 0 ? lanes : 0}) {
    require_alignment(warp.threads[lane], space, access_of(request, lane), bytes);
  }
  if (space == StateSpace::kShared) {
    perform_shared(warp, request, lanes);
  } else if (space == StateSpace::kLocal) {
    for (const unsigned lane : Each{lanes}) {
      request.addresses[lane] =
          address_of(reach_local(warp.threads[lane], access_of(request, lane)));
    }
  } else {
    perform_global(warp, request, lanes);
    return;
  }
  for (const unsigned lane : Each{request.payload != nullptr ? lanes : 0}) {
    std::memcpy(pointer_to(request.addresses[lane]), (*request.payload)[lane].data(), bytes);
  }
}

}  // namespace

Request::Request(const Access& each, Lanes which, const Warp& warp, const Operand& address)
    : Request(each, which) {
  const Row& low = warp.rows[address.low];
  const Row& high = warp.rows[address.high];
  const Bits offset = address.offset;
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    addresses[lane] = (low[lane] | Bits{high[lane]} << 32) + offset;
}

void perform(Warp& warp, StateSpace space, Request& request) {
  if (space != StateSpace::kGeneric) {
    perform_in(warp, space, request, request.lanes);
    return;
  }
  Lanes shared = 0;
  Lanes local = 0;
  for (const unsigned lane : Each{request.lanes}) {
    const StateSpace own = space_of(request.addresses[lane]);
    request.addresses[lane] -= window_of(own);
    if (own != StateSpace::kGlobal) (own == StateSpace::kShared ? shared : local) |= 1U << lane;
  }
  perform_in(warp, StateSpace::kShared, request, shared);
  perform_in(warp, StateSpace::kLocal, request, local);
  perform_in(warp, StateSpace::kGlobal, request, request.lanes & ~shared & ~local);
}

SharedAddress locate_shared(const Thread& thread, std::uint64_t address) {
  const auto offset = static_cast<std::uint32_t>(address);
  const std::uint32_t window = offset / kBlockWindow;
  if (window == thread.block->rank) return {*thread.block, offset % kBlockWindow};
  if (window >= volume(launch().cluster)) return {*thread.block, offset};
  return {*thread.block->cluster->blocks[window], offset % kBlockWindow};
}

std::uint32_t same_place_in(const Thread& thread, std::uint32_t rank, std::uint64_t address,
                            Place place) {
  if (rank >= volume(launch().cluster)) {
    fail(FaultKind::kOutOfBounds, place, name_of(thread), " reaches for block ",
         static_cast<int>(rank), " of a cluster of ", volume(launch().cluster));
  }
  const std::uint32_t offset = locate_shared(thread, address).offset;
  return offset < kBlockWindow ? (rank * kBlockWindow) + offset : offset;
}

std::byte* reach_shared(const Thread& thread, Access& access, Stamp stamp) {
  const auto [owner, offset] = locate_shared(thread, access.address);
  access.address = offset;
  if (is_witnessed() && SharedMemory::holds(access)) return owner.shared.at(offset);
  owner.shared.check(thread, access, stamp);
  if (&owner != thread.block && access.instruction != Instruction::kBulk) {
    owner.visits[stamp.agent] = {stamp, access.place};
  }
  return owner.shared.at(offset);
}

std::byte* reach_global(const Thread& thread, const Access& access) {
  if (require_global(thread, access).region->matrix.writable)
    check_global_races(thread, access, nullptr);
  return pointer_to(access.address);
}

std::byte* reach_local(Thread& thread, const Access& access) {
  const std::uintptr_t offset = access.address - kStackStart;
  if (offset >= thread.stack.size() || offset + access.bytes > thread.stack.size()) {
    fail(FaultKind::kOutOfBounds, access.place, name_of(thread), access.verb(), access.bytes,
         " bytes at ", describe_local(thread, access.address));
  }
  return &thread.stack[offset];
}

void require_alignment(const Thread& thread, StateSpace space, const Access& access,
                       std::uintptr_t alignment) {
  if (access.address % alignment == 0) return;
  fail(FaultKind::kMisaligned, access.place, name_of(thread), access.verb(), access.bytes,
       " bytes at ", describe(thread, space, access.address), ", an address that is ",
       access.address % alignment, " past a multiple of ", alignment);
}

}  // namespace emulator
