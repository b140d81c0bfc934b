// SPDX-License-Identifier: MIT
#include "counters.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "address_spaces.hpp"
#include "global_memory.hpp"
#include "witnesses.hpp"

namespace emulator {
namespace {

// Unrolling makes several instructions of one line, and they share a tally.
using TallyKey = std::tuple<Place, Space, Instruction, bool, std::uint32_t>;
struct Tally {
  TallyKey key;
  std::string kernel;
  Site site;
  Counts counts;
  std::uint64_t bulk_bytes = 0;
};

std::map<TallyKey, Tally> tallies;
std::array<Tally*, 1024> recent;  // a cache in front of `tallies`

void add(Counts& sum, const Counts& more) {
  sum.global_requests += more.global_requests;
  sum.global_sectors += more.global_sectors;
  sum.global_lines += more.global_lines;
  sum.global_load_bytes += more.global_load_bytes;
  sum.global_store_bytes += more.global_store_bytes;
  sum.shared_requests += more.shared_requests;
  sum.shared_wavefronts += more.shared_wavefronts;
  sum.ideal_wavefronts += more.ideal_wavefronts;
  sum.worst_conflict = std::max(sum.worst_conflict, more.worst_conflict);
  sum.instructions += more.instructions;
  sum.active_lanes += more.active_lanes;
}

void charge(Tally& tally, Counts cost, Lanes lanes) {
  add(launch().counts, cost);
  cost.instructions = lanes != 0 ? 1 : 0;  // the scheduler counts the launch's
  cost.active_lanes = static_cast<unsigned>(std::popcount(lanes));
  add(tally.counts, cost);
}

Tally& tally_for(Space space, const Access& access) {
  const std::uint32_t width = access.instruction == Instruction::kBulk ? 0 : access.bytes;
  const TallyKey key{access.place, space, access.instruction, access.store, width};
  Tally*& slot = recent[((4 * access.place->index) + (2 * static_cast<unsigned>(space)) +
                         (access.store ? 1 : 0)) %
                        recent.size()];
  if (slot != nullptr && slot->key == key) return *slot;
  const auto [found, is_new] = tallies.try_emplace(key);
  slot = &found->second;
  if (is_new) {
    slot->key = key;
    slot->kernel = launch().kernel;
    slot->site = {access.place->where, access.place->caller, space,
                  access.instruction,  access.store,         static_cast<int>(width)};
  }
  return *slot;
}

[[gnu::noinline]] void trace(const Warp& warp, const Site& site, Lanes lanes,
                             const LaneAddresses& addresses) {
  WarpAccess& access = machine.result.trace.emplace_back();
  access.site = site;
  access.launch = machine.result.launches.size() - 1;
  access.block = warp.block->number;
  access.warp = static_cast<int>(warp.threads->number / kWarpSize);
  access.lanes = lanes;
  std::uintptr_t base = addresses[first_of(lanes)];
  if (site.space == Space::kShared) {
    const SharedVariable& variable = warp.block->shared.nearest_variable(base % kBlockWindow);
    access.array = variable.name;
    base = base - (base % kBlockWindow) + variable.offset;
  } else if (const Region* region = nearest_region(base)) {
    access.array = region->matrix.name;
    base = region->begin;
  }
  for (const unsigned lane : Each{lanes}) {
    access.offsets[lane] = static_cast<std::int64_t>(addresses[lane] - base);
  }
}

// Adds to a list that is in order of file and line.
void add_line(std::vector<LineCounts>& lines, const Tally& tally) {
  const auto order = [](const Site& site) {
    return std::tie(site.where.file, site.where.line, site.caller.file, site.caller.line,
                    site.space, site.instruction, site.store, site.width);
  };
  auto line = std::ranges::partition_point(
      lines, [&](const LineCounts& known) { return order(known.site) < order(tally.site); });
  if (line == lines.end() || order(line->site) != order(tally.site)) {
    line = lines.insert(line, {tally.site, {}});
  }
  add(line->counts, tally.counts);
}

}  // namespace

[[gnu::noinline, gnu::flatten]] void count_request(const Warp& warp, Space space,
                                                   const Access& access, Lanes lanes,
                                                   const LaneAddresses& addresses) {
  if (is_witnessed()) return witness_request(warp, space, access, lanes, addresses);
  Tally& tally = tally_for(space, access);
  if (space == Space::kGlobal) {
    charge(tally, global_cost(tally.site, lanes, addresses), lanes);
  } else {
    charge(tally, shared_cost(tally.site, lanes, addresses), lanes);
  }
  if (machine.result.trace.size() < machine.options.trace_limit)
    trace(warp, tally.site, lanes, addresses);
}

void count_bulk(Space space, const Access& access, std::uint64_t bytes) {
  if (!machine.recording || is_witnessed() || bytes == 0) return;
  Tally& tally = tally_for(space, access);
  Counts cost;
  if (space == Space::kGlobal) {
    (access.store ? cost.global_store_bytes : cost.global_load_bytes) = bytes;
  } else {
    tally.bulk_bytes += bytes;
    cost.shared_wavefronts = cost.ideal_wavefronts = tally.bulk_bytes / 128;
    cost.worst_conflict = 1;
    tally.bulk_bytes %= 128;
  }
  charge(tally, cost, 0);
}

void show_to_observer(const Warp& warp, const Op& op, Lanes lanes) {
  static std::vector<std::uint32_t> registers;
  registers.clear();
  for (const Operand& operand : op.operands) registers.push_back(operand.low);
  auto stages = static_cast<int>(warp.threads->copies.committed.size());
  for (const auto& [address, barrier] : warp.block->mbarriers)
    stages += is_in_flight(barrier.latest_copy.stamp) ? 1 : 0;
  machine.options.observe({op.opcode, registers, warp.block->number,
                           static_cast<int>(warp.threads->number / kWarpSize), std::popcount(lanes),
                           stages, &launch().counts, !warp.register_owner.committed.empty(),
                           std::exchange(machine.latest_product, {})});
}

void publish_counters() {
  Result& result = machine.result;
  for (const Launch& each : result.launches) add(result.total, each.counts);
  for (const auto& [key, tally] : tallies) {
    add_line(result.lines, tally);
    add_line(result.lines_by_kernel[tally.kernel], tally);
  }
  tallies.clear();
  recent = {};
}

}  // namespace emulator
