// SPDX-License-Identifier: MIT
// wgmma, with A in shared memory or in registers.
#include <algorithm>

#include "../faults.hpp"
#include "../scheduler.hpp"
#include "../witnesses.hpp"
#include "descriptors.hpp"
#include "fragments.hpp"
#include "warp.hpp"

namespace emulator {
namespace {

constexpr unsigned kGroupWarps = kWarpgroupSize / kWarpSize;
constexpr unsigned kWarpRows = 16;

// Each warp starts by itself, so each must be sure that the operands are there. Those that know the
// same need only one check.
std::vector<const Thread*> starters_of(const Warp* group) {
  std::vector<const Thread*> starters;
  for (const Warp& warp : std::span(group, kGroupWarps)) {
    if (starters.empty() || !warp.threads->knowledge.equals(starters.back()->knowledge))
      starters.push_back(warp.threads);
  }
  return starters;
}

// "d, a, b, whether to add to d, the signs of a and b, whether a and b are MN-major".
struct Wgmma {
  Shape shape;
  Fragment sums, a;
  Type b_type;
  bool a_in_registers;
  bool negates = false;
  bool a_is_k_major = true;
  bool b_is_k_major = true;

  [[nodiscard]] std::size_t a_at() const { return sums.registers(); }
  [[nodiscard]] std::size_t b_at() const { return a_at() + (a_in_registers ? a.registers() : 1); }

  void require_same_descriptors(const Warp& first, const Warp& warp) const {
    const Op& op = *warp.threads->stopped_at;
    const Op& first_op = *first.threads->stopped_at;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      const auto same = [&](std::size_t i) {
        return warp.get(op.operands[i], lane) == first.get(first_op.operands[i], 0);
      };
      if (op.operands.size() == first_op.operands.size() && same(b_at()) &&
          (a_in_registers || same(a_at())))
        continue;
      fail(FaultKind::kIllegalInstruction, op.place, name_of(warp.threads[lane]),
           " gives wgmma other descriptors than ", name_of(*first.threads), " does");
    }
  }

  // The last warp to arrive does the work of all four, and wakes them.
  void start(Warp* group, Warpgroup& warpgroup, const Warp& last, const Op& op) const {
    static std::array<float, kMaxFragmentElements> left;
    static std::array<float, kMaxFragmentElements> right;
    static std::array<float, kMaxFragmentElements> right_units;
    for (const Warp& warp : std::span(group, kGroupWarps)) require_same_descriptors(last, warp);
    start_work(warpgroup.wgmmas, *group->threads, "wgmma", op.place);
    const OperandReader reader{starters_of(group), *group->block, warpgroup.wgmmas};
    const auto descriptor = [&](std::size_t i) { return Descriptor(last.get(op.operands[i], 0)); };
    if (!a_in_registers)
      reader.read({descriptor(a_at()), a.type, a_is_k_major, shape.m, shape.k}, left.data(),
                  shape.k, 1);
    reader.read({descriptor(b_at()), b_type, b_is_k_major, shape.n, shape.k}, right.data(), 1,
                shape.n);
    if (negates) std::transform(right.begin(), right.end(), right.begin(), std::negate{});
    const bool cuts_sums = b_type.bits == 8 && sums.type == kF32;
    if (cuts_sums)
      find_units(b_type, std::span(right).first(std::size_t{shape.k} * shape.n),
                 right_units.data());
    for (std::size_t i = 0; i < kGroupWarps; ++i) {
      Warp& warp = group[i];
      const Operand* own = warp.threads->stopped_at->operands.data();
      float* rows = &left[i * kWarpRows * shape.k];
      if (a_in_registers) read_factors(warp, a, &own[a_at()], rows);
      const bool adds = warp.test(own[b_at() + 1], 0);
      if (cuts_sums) {
        multiply_add_fp8(warp, a.type, rows, right.data(), right_units.data(), sums, own, adds);
      } else {
        multiply_add(warp, rows, right.data(), shape.k, sums, own, sums, adds ? own : nullptr);
      }
      warp.register_owner.latest = warpgroup.wgmmas;
      for (unsigned r = 0; r < sums.registers(); ++r) warp.register_owner.claim(own[r], false);
      for (unsigned r = 0; a_in_registers && r < a.registers(); ++r)
        warp.register_owner.claim(own[a_at() + r], true);
      warp.runnable = kAllLanes;
    }
  }

  void operator()(Warp& warp, const Op& op, Lanes lanes) const {
    if (!warp.wgmma_fenced) {
      fail(FaultKind::kIllegalInstruction, op.place, name_of(*warp.threads),
           " starts a batch of wgmma with no wgmma.fence before it");
    }
    if (is_witnessed()) return clear_sums(warp, sums, op.operands.data());
    sleep(warp, op, lanes, "wgmma");
    const unsigned number = warp.threads->number;
    Warpgroup& warpgroup = warp.block->warpgroups[number / kWarpgroupSize];
    if (++warpgroup.arrived < kGroupWarps) return;
    warpgroup.arrived = 0;
    start(&warp - (number / kWarpSize % kGroupWarps), warpgroup, warp, op);
  }
};

Run decode_wgmma(Decoder& d) {
  d.needs(90, true);
  d.ignore({"satfinite"});
  const Shape shape = d.take_shape();
  const Shape of_warp{kWarpRows, shape.n, shape.k};
  Wgmma wgmma{shape, fragment_of_sums(of_warp, d.take_type()),
              fragment_of_a(of_warp, d.take_type()), d.take_type(), d.length(1) > 1};
  d.require(shape.m == kGroupWarps * kWarpRows && shape.n <= 256 &&
                shape.k * wgmma.a.type.bytes() == 32 && wgmma.b_type.bits == wgmma.a.type.bits &&
                wgmma.b_type.count == 1,
            "it does not know this shape with these types");
  d.expect(wgmma.b_at() + 2, wgmma.b_at() + 6);
  d.op.predicate_at = static_cast<unsigned>(wgmma.b_at() + 1);
  const std::size_t arguments = d.instruction.arguments.size();
  if (arguments > 5) wgmma.negates = d.term(4).value != d.term(5).value;
  if (arguments > 6) wgmma.b_is_k_major = d.term(arguments - 1).value == 0;
  if (arguments > 7) wgmma.a_is_k_major = d.term(6).value == 0;
  d.require(wgmma.a.type.bits == 16 || arguments <= 6, "only 16-bit operands can be transposed");
  return whole_warp(d, "wgmma", wgmma);
}

Run decode_wgmma_fence(Decoder& d) {
  return whole_warp(d, "wgmma.fence",
                    [](Warp& warp, const Op&, Lanes) { warp.wgmma_fenced = true; });
}

Run decode_wgmma_commit(Decoder& d) {
  return whole_warp(d, "wgmma.commit_group",
                    [](Warp& warp, const Op&, Lanes) { warp.register_owner.commit(); });
}

// With nothing left in flight, the kernel is taken to go on and use its sums. The next batch then
// needs a fence again.
Run decode_wgmma_wait(Decoder& d) {
  return whole_warp(d, "wgmma.wait_group",
                    [groups_left = d.term(0).value](Warp& warp, const Op&, Lanes lanes) {
                      warp.register_owner.wait(groups_left);
                      for (const unsigned lane : Each{lanes})
                        warp.threads[lane].knowledge.learn(warp.register_owner.waited_for());

                      if (!warp.register_owner.is_busy()) warp.wgmma_fenced = false;
                    });
}

}  // namespace

InstructionSet wgmma_instructions() {
  return {{"wgmma.mma_async", decode_wgmma},
          {"wgmma.fence", decode_wgmma_fence},
          {"wgmma.commit_group", decode_wgmma_commit},
          {"wgmma.wait_group", decode_wgmma_wait}};
}

}  // namespace emulator
