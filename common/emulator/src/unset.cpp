// SPDX-License-Identifier: MIT
#include "unset.hpp"

#include <algorithm>
#include <cstring>

#include "faults.hpp"
#include "global_memory.hpp"

namespace emulator {
namespace {

bool has_word(const Op& op, const char* word) { return op.opcode.find(word) != std::string::npos; }

bool reaches_global(const Op& op, Bits address) {
  if (has_word(op, ".shared") || has_word(op, ".local") || has_word(op, ".param")) return false;
  return space_of(address) == StateSpace::kGlobal;
}

void put_mark(Warp& warp, const Operand& to, Lanes lanes, const UnsetMark& mark) {
  UnsetMark& own = warp.marks[to.low];
  const Lanes marked = (own.lanes & ~lanes) | (mark.lanes & lanes);
  if ((mark.lanes & lanes) != 0) own = mark;
  own.lanes = marked;
}

// The mark of what `op` computes from these sources.
UnsetMark computed_from(const Warp& warp, const Op& op, std::span<const Operand> sources) {
  UnsetMark result;
  for (const Operand& source : sources) {
    const UnsetMark& mark = warp.marks[source.low];
    if (mark.lanes == 0 || (mark.may_be_integer && !has_word(op, "f16"))) continue;
    if (result.lanes == 0) {
      result = {0, mark.used_at != nullptr ? mark.used_at : op.place, mark.loaded_at, false};
    }
    result.lanes |= mark.lanes;
  }
  return result;
}

UnsetMark moved_from(const Warp& warp, std::span<const Operand> sources) {
  UnsetMark result = warp.marks[sources.front().low];
  for (const Operand& source : sources) result.lanes &= warp.marks[source.low].lanes;
  return result;
}

void follow_select(Warp& warp, const Op& op, Lanes lanes) {
  Lanes first = 0;
  for (const unsigned lane : Each{lanes}) first |= Lanes{warp.test(op.operands[3], lane)} << lane;
  const std::array marks{warp.marks[op.operands[1].low], warp.marks[op.operands[2].low]};
  put_mark(warp, op.operands[0], first, marks[0]);
  put_mark(warp, op.operands[0], lanes & ~first, marks[1]);
}

// A result that is put in shared or local memory turns back into kUnsetBits, to be known again.
void follow_store(Warp& warp, const Op& op, Lanes lanes) {
  for (const Operand& value : std::span(op.operands).subspan(1)) {
    const UnsetMark& mark = warp.marks[value.low];
    for (const unsigned lane : Each{mark.used_at != nullptr ? mark.lanes & lanes : 0}) {
      const Bits address = warp.address(op.operands[0], lane);
      if (reaches_global(op, address)) {
        fail(FaultKind::kUnset, mark.used_at, name_of(warp.threads[lane]), " computes here with ",
             mark.loaded_at != nullptr ? text("memory that nothing has written, which it reads at ",
                                              line_of(mark.loaded_at))
                                       : "a variable that was given no starting value",
             ". The result goes to ", describe_global(address), " at ", line_of(op.place));
      }
      warp.set(value, lane, Bits{kUnsetWord} << 32 | kUnsetWord);
      machine.latest_unset_store = mark;
    }
  }
}

}  // namespace

Flow flow_of(std::string_view opcode) {
  const auto is_one_of = [opcode](std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [=](auto start) { return opcode.starts_with(start); });
  };
  if (is_one_of({"ld.", "ldu.", "tcgen05.ld."})) return Flow::kLoad;
  if (is_one_of({"st.", "stmatrix.", "red.", "wmma.store."})) return Flow::kStore;
  if (is_one_of({"mov."})) return Flow::kMove;
  if (is_one_of({"selp."})) return Flow::kSelect;
  if (is_one_of({"shfl."})) return Flow::kShuffle;
  if (is_one_of({"mma.", "wmma.mma."})) return Flow::kAccumulate;
  if (is_one_of({"wgmma.mma_async."})) return Flow::kAccumulateInPlace;
  return is_one_of({"add.", "sub.", "mul.", "mad.", "fma.", "div.", "neg.", "abs.", "cvt.", "ex2.",
                    "lg2.", "rcp.", "sqrt.", "rsqrt.", "tanh.", "min.", "max."})
             ? Flow::kArithmetic
             : Flow::kNone;
}

void mark_registers(Warp& warp) {
  warp.marks.assign(machine.kernel->rows, {});
  for (const Routine& routine : machine.kernel->routines) {
    for (const std::uint32_t row : routine.rows) warp.marks[row].lanes = kAllLanes;
    warp.marks[routine.frame.low].lanes = 0;
  }
}

void follow_into(Warp& warp, const Op& op, Lanes lanes) {
  if (op.flow == Flow::kStore) return follow_store(warp, op, lanes);
  if (op.flow == Flow::kSelect) return follow_select(warp, op, lanes);
  const std::span all(op.operands);
  const std::span sources = all.subspan(op.results);
  UnsetMark mark;
  if (op.flow == Flow::kMove) mark = moved_from(warp, sources);
  if (op.flow == Flow::kArithmetic) mark = computed_from(warp, op, sources);
  if (op.flow == Flow::kShuffle && warp.marks[sources[0].low].lanes == kAllLanes) {
    mark = warp.marks[sources[0].low];
  }
  for (unsigned i = 0; i < op.results; ++i) {
    if (op.flow == Flow::kAccumulate) {
      mark = computed_from(warp, op, all.subspan(all.size() - op.results + i, 1));
    } else if (op.flow == Flow::kAccumulateInPlace && warp.test(all[op.predicate_at], 0)) {
      mark = computed_from(warp, op, all.subspan(i, 1));
    }
    put_mark(warp, all[i], lanes, mark);
  }
}

void follow_out_of(Warp& warp, const Op& op, Lanes lanes) {
  if (op.flow != Flow::kLoad) return;
  const bool narrow = op.opcode.ends_with("16");
  for (const Operand& result : std::span(op.operands).first(op.results)) {
    Lanes unset = 0;
    for (const unsigned lane : Each{lanes}) {
      const std::uint32_t word = warp.word(result, lane);
      unset |= Lanes{narrow ? static_cast<std::uint16_t>(word) == kUnsetBits : word == kUnsetWord}
               << lane;
    }
    if (unset == 0) continue;
    const bool was_stored = machine.latest_unset_store.lanes != 0 && !has_word(op, ".global");
    UnsetMark mark =
        was_stored ? machine.latest_unset_store : UnsetMark{0, nullptr, op.place, narrow};
    mark.lanes = unset;
    put_mark(warp, result, lanes, mark);
  }
}

void require_set(const Thread& thread, const Op& op, const std::byte* cell, unsigned bytes) {
  if (!machine.options.follows_unset || bytes < 4 || std::memcmp(cell, &kUnsetWord, 4) != 0) return;
  fail(FaultKind::kUnset, op.place, name_of(thread), " updates ", describe_global(address_of(cell)),
       ", which nothing has written: clear it first");
}

}  // namespace emulator
