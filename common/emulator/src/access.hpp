// SPDX-License-Identifier: MIT
// Every access to memory passes through here, on its way to the checks and the counters.
#pragma once

#include <array>
#include <cstdint>

#include "address_spaces.hpp"
#include "emulator/witness.hpp"
#include "kernel.hpp"
#include "ordering.hpp"

namespace emulator {

// One lane's access.
struct Access {
  std::uintptr_t address = 0;
  std::uint32_t bytes = 0;
  bool store = false;
  Place place = nullptr;
  Instruction instruction = Instruction::kPlain;
  bool strong = false;   // atomic, volatile or the like: two such accesses do not race
  bool updates = false;  // a store that reads too
  bool needs_proxy_fence = false;

  [[nodiscard]] const char* verb() const { return store ? " writes " : " reads "; }
};

constexpr unsigned kMaxAccessBytes = 32;
// With room to write each element as a whole `Bits`.
using Payload = std::array<std::array<std::byte, kMaxAccessBytes + sizeof(Bits)>, kWarpSize>;

// The same access by several lanes, each at its own address.
struct Request {
  Request(const Access& each, Lanes which) : access(each), lanes(which) {}  // NOLINT(*-member-init)
  Request(const Access& each, Lanes which, const Warp& warp, const Operand& address);

  Access access;
  Lanes lanes;
  LaneAddresses addresses;
  const Payload* payload = nullptr;  // what a store writes
  std::uint32_t used_bytes = 0;      // if not 0, a load needs only these
};

// Checks and counts a request, and stores its payload if it has one. Its addresses are then the
// host's.
void perform(Warp& warp, StateSpace space, Request& request);

struct SharedAddress {
  Block& block;
  std::uint32_t offset;
};
SharedAddress locate_shared(const Thread& thread, std::uint64_t address);
// The shared address of the same place in another block of the cluster.
std::uint32_t same_place_in(const Thread& thread, std::uint32_t rank, std::uint64_t address,
                            Place place);

// These check one access, without counting it, and return the host's address. `stamp` is the
// thread's own, or that of the asynchronous work which the thread starts. A shared address
// becomes an offset in the block that owns it.
std::byte* reach_shared(const Thread& thread, Access& access, Stamp stamp);
std::byte* reach_global(const Thread& thread, const Access& access);
std::byte* reach_local(Thread& thread, const Access& access);

void require_alignment(const Thread& thread, StateSpace space, const Access& access,
                       std::uintptr_t alignment);

}  // namespace emulator
