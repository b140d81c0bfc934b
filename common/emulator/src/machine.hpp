// SPDX-License-Identifier: MIT
// The state of the emulated GPU. It holds one wave of blocks at a time. That starts as one group: a
// block, a cluster, or tiny blocks that share a warp. Later groups join if it waits for them.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "emulator/emulator.hpp"
#include "kernel.hpp"
#include "ordering.hpp"
#include "ownership.hpp"
#include "shared_memory.hpp"
#include "tensor_memory.hpp"

namespace emulator {

constexpr unsigned kWarpgroupSize = 128;
constexpr unsigned kMaxBlockThreads = 1024;
constexpr unsigned kBlockBarriers = 16;
// The first agents stand for flags in memory, and one more for any of them: see flags.hpp.
constexpr Agent kFlags = 61;  // a prime, so that no usual stride makes neighbours one
constexpr Agent kFlagAgent = kFlags;

using Index = std::array<unsigned, 3>;
Index unflatten(std::uint64_t number, const Index& size);

struct Call {
  const Routine* routine;
  std::uint32_t return_to;
  std::size_t stack_bytes;           // before the call
  Bits result;                       // where the caller wants it
  std::vector<std::uint32_t> saved;  // the routine's registers
};

struct Fence {
  Knowledge knowledge;
  Time time = 0;
  bool reaches_other_blocks = false;
};

struct Thread {
  Knowledge knowledge;
  Knowledge met;  // from relaxed cluster barriers: what is over, although its writes may not show
  Agent agent = 0;
  unsigned number = 0;  // in its block
  Block* block = nullptr;
  Warp* warp = nullptr;
  Index index{};

  const Op* stopped_at = nullptr;
  const char* waits_for = nullptr;
  std::vector<std::byte> stack;
  std::vector<Call> calls;
  bool carry = false;

  Fence fence;
  Time proxy_fence = 0;
  Time mbarrier_fence = 0;
  std::uint64_t cluster_phase = 0;  // 1 + the phase in which it has arrived and not yet waited
  AsyncGroups copies;  // what it has waited for is not in `knowledge`, which threads can then share
  AsyncGroups bulk_stores;
  Claim products;              // the latest tcgen05.mma, or its commit
  Knowledge fenced_knowledge;  // as of the last tcgen05.fence::after_thread_sync

  [[nodiscard]] unsigned lane() const;
  [[nodiscard]] Stamp stamp() const;
  [[nodiscard]] bool comes_after(Stamp earlier, bool strong = false) const {
    return earlier.agent == agent || knowledge.covers(earlier) ||
           (earlier.agent == copies.latest.stamp.agent && earlier.time <= copies.finished) ||
           (strong && knowledge.covers({kFlagAgent, earlier.time}));
  }
  // Offers all that this thread has done or learned to those who will learn from `pool`.
  void release(KnowledgePool& pool) const;
};

// Which lanes of a register hold a value that nothing has set: see unset.hpp.
struct UnsetMark {
  Lanes lanes = 0;
  Place used_at = nullptr;      // where it was first computed with, if it has been
  Place loaded_at = nullptr;    // if it came from memory
  bool may_be_integer = false;  // 16 bits, which an integer may hold by chance
};

struct Warp {
  Row* rows = nullptr;
  Thread* threads = nullptr;
  Block* block = nullptr;

  Lanes existing = 0;
  Lanes alive = 0;
  Lanes runnable = 0;
  Lanes gathered = 0;     // wait for others at an instruction that lanes do together
  Lanes resting = 0;      // have been polling, and let the others go first
  Lanes overlapping = 0;  // have yet to wait for the earlier kernels

  // The active lanes are about to run instruction `next`. The others are at their `positions`.
  Lanes active = 0;
  std::uint32_t next = 0;
  std::uint32_t choose_at = 0;  // where the active lanes are no longer the furthest behind
  std::array<std::uint32_t, kWarpSize> positions{};
  int patience = 0;            // what is left of its turn
  bool gave_way = false;       // its last turn ended in polling
  bool polled_global = false;  // in that turn

  int registers = 0;  // for each thread; 0 if that is not known
  int registers_wanted = 0;
  std::vector<UnsetMark> marks;  // for each row, under Options::follows_unset

  RegisterOwner register_owner;
  bool wgmma_fenced = false;
  TensorLoads tensor_loads;

  [[nodiscard]] Bits get(const Operand& from, unsigned lane) const {
    return rows[from.low][lane] | Bits{rows[from.high][lane]} << 32;
  }
  [[nodiscard]] std::uint32_t word(const Operand& from, unsigned lane) const {
    return rows[from.low][lane];
  }
  [[nodiscard]] Bits address(const Operand& from, unsigned lane) const {
    return get(from, lane) + from.offset;
  }
  [[nodiscard]] bool test(const Operand& from, unsigned lane) const {
    return (word(from, lane) % 2 != 0) != from.negated;
  }
  void set(const Operand& to, unsigned lane, Bits value) const {
    rows[to.low][lane] = static_cast<std::uint32_t>(value);
    if (to.high != kZeroRow) rows[to.high][lane] = static_cast<std::uint32_t>(value >> 32);
  }
};

// What a block's barriers, the cluster's barrier and mbarriers have in common.
struct Barrier {
  unsigned expected = 0;
  unsigned arrived = 0;
  std::uint64_t phase = 0;
  KnowledgePool pool;
  Knowledge completed;  // as of the last phase that completed
  std::vector<Thread*> waiting;

  void complete_phase();
};

struct BlockBarrier : Barrier {
  bool of_whole_block = false;
  unsigned votes = 0;
};

struct Mbarrier : Barrier {
  unsigned dropped = 0;  // arrivals that later phases will not expect
  Stamp initialized;
  Place initialized_at = nullptr;
  Claim latest_copy;             // of the TMA loads that report to it
  std::vector<Agent> reporters;  // all the work that does
  std::int64_t bytes_expected = 0;
  std::int64_t bytes_arrived = 0;

  void report(Stamp work);       // which is over when the current phase ends
  void note_waited_for() const;  // the work of the phases that have ended
};

struct Warpgroup {
  Claim wgmmas;
  unsigned arrived = 0;
};

struct Cluster {
  std::vector<Block*> blocks;
  Barrier barrier;
  KnowledgePool arrivals;  // of the relaxed ones too
  Knowledge met;           // the same, as of the last phase that completed
};

using WarpTeam = std::vector<Warp*>;

struct BlockState {
  Cluster* cluster = nullptr;
  std::span<Thread> threads;
  unsigned rank = 0;  // in its cluster
  Index index{};
  std::uint64_t number = 0;
  unsigned awaited = 0;  // by __syncthreads: the threads of the warps that have not ended
  std::array<BlockBarrier, kBlockBarriers> barriers;
  std::map<std::uint32_t, Mbarrier> mbarriers;
  std::array<Warpgroup, kMaxBlockThreads / kWarpgroupSize> warpgroups;
  std::map<Agent, Claim> visits;  // each other block's thread's last use of this shared memory
  KnowledgePool exits;
  KnowledgePool meetings;   // Thread::met, at the exits
  int spare_registers = 0;  // for one thread of one warp
  std::vector<Warp*> short_of_registers;
  TensorMemory tensor_memory;
  std::vector<WarpTeam> short_of_columns;
  Warp* waits_for_peer = nullptr;  // to allocate or free tensor memory together
};

struct Block : BlockState {
  SharedMemory shared;
};

struct AgentRecord {
  const Thread* thread = nullptr;
  const char* work = nullptr;  // null for the thread itself
  Time waited_until = 0;
};

struct Machine {
  Time now = 0;
  bool recording = false;
  std::uint64_t arrivals = 0;  // at any barrier: a sign of progress

  const Kernel* kernel = nullptr;
  std::uintptr_t grid_workspace = 0;  // only a cooperative launch has one
  Index group{};                      // its shape, in blocks
  bool blocks_share_a_warp = false;
  std::vector<Block*> blocks;  // of the wave
  UnsetMark latest_unset_store;
  Tcgen05Product latest_product;  // until the observer has seen it
  std::vector<AgentRecord>
      agents;  // the flags, each group's threads in order, and asynchronous work

  Options options;
  Result result;
};

extern Machine machine;

inline const cards::Card& card() { return machine.options.card; }
inline Launch& launch() { return machine.result.launches.back(); }
inline unsigned Thread::lane() const { return static_cast<unsigned>(this - warp->threads); }
inline Stamp Thread::stamp() const { return {agent, machine.now}; }

// What comes before work that TMA or a tensor core does. GPUs forgive a missing fence, except after
// a write or a load that is still queued.
enum class Earlier : std::uint8_t { kWrite, kRead, kMbarrierInit };
void require_proxy_fence(const Thread& starter, Place place, Stamp earlier, Place earlier_place,
                         Earlier what);

std::string name_of_block(const Index& index);
std::string name_of_thread(unsigned number, const Index& block);
std::string name_of(const Block& block);
std::string name_of(const Thread& thread);
std::string name_of(Agent agent);

}  // namespace emulator
