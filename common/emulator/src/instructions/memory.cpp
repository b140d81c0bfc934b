// SPDX-License-Identifier: MIT
// Loads, stores, atomics and fences.
#include "memory.hpp"

#include <cmath>
#include <cstring>

#include "../access.hpp"
#include "../flags.hpp"
#include "../scheduler.hpp"
#include "../unset.hpp"

namespace emulator {
namespace {

// What the modifiers of a load, store or atomic say.
struct Transfer {
  explicit Transfer(Decoder& d)
      : space(d.take_space()), type(d.take_type()), has_policy(d.take_cache_hints()) {
    const int vector = d.take_one_of({"v2", "v4", "v8"});
    count = vector < 0 ? 1 : 2U << vector;
    const int order = d.take_one_of({"release", "acq_rel", "volatile", "acquire", "relaxed"});
    is_volatile = order == 2;
    semantics = {order >= 0, order == 0 || order == 1,
                 d.take_one_of({"cta", "cluster", "gpu", "sys"}) != 0};
    if (d.name == "atom" || d.name == "red") semantics.strong = true;
    if (semantics.strong && space != StateSpace::kShared) d.reaches_other_blocks();
    d.ignore({"weak", "nc", "ca", "cg", "cs", "lu", "cv", "wb", "wt", "noftz"});
    d.require(type.bytes() > 0 && bytes() <= (space == StateSpace::kGlobal ? kMaxAccessBytes : 16),
              "it moves more than 16 bytes, or than 32 in global memory");
    if (bytes() > 16) d.needs(100);
  }

  [[nodiscard]] unsigned bytes() const { return count * type.bytes(); }
  [[nodiscard]] Access access(const Op& op, bool store) const {
    return {0, bytes(), store, op.place, Instruction::kPlain, semantics.strong};
  }

  StateSpace space;
  Type type;
  bool has_policy;
  unsigned count;
  bool is_volatile;
  Semantics semantics;
};

Bits read_bytes(const std::byte* from, unsigned bytes) {
  Bits value = 0;
  std::memcpy(&value, from, bytes);
  return value;
}

template <class T>
void gather_row(Row& row, const Request& request, std::size_t offset) {
  const auto load = [&](unsigned lane) {
    T value;
    std::memcpy(&value, pointer_to(request.addresses[lane] + offset), sizeof(T));
    row[lane] = value;
  };
  if (request.lanes == kAllLanes) {
#pragma GCC unroll 32
    for (unsigned lane = 0; lane < kWarpSize; ++lane) load(lane);
  } else {
    for (const unsigned lane : Each{request.lanes}) load(lane);
  }
}

Run decode_load(Decoder& d) {
  const Transfer load(d);
  d.expect(load.count + (load.has_policy ? 2 : 1));
  const auto used_bytes =
      static_cast<std::uint32_t>(d.statement.used_bytes & low_bits(load.bytes()));
  const Access access = load.access(d.op, false);
  return [load, access, used_bytes](Warp& warp, const Op& op, Lanes lanes) {
    Request request(access, lanes, warp, op.operands[load.count]);
    request.access.place = op.place;  // linking may have given it one of its own
    request.used_bytes = used_bytes;
    perform(warp, load.space, request);
    const unsigned bytes = load.type.bytes();
    for (unsigned i = 0; i < load.count; ++i) {
      const Operand to = op.operands[i];
      if (to.high == kZeroRow && (bytes == 4 || (bytes == 2 && !load.type.is_signed))) {
        (bytes == 4
             ? gather_row<std::uint32_t>
             : gather_row<std::uint16_t>)(warp.rows[to.low], request, std::size_t{i} * bytes);
        continue;
      }
      for (const unsigned lane : Each{lanes}) {
        const Bits value =
            read_bytes(pointer_to(request.addresses[lane]) + (std::size_t{i} * bytes), bytes);
        warp.set(to, lane, load.type.is_signed ? load.type.extend(value) : value);
      }
    }
    if (!load.semantics.strong) return;
    acquire(warp, lanes, flags_at(request.addresses, lanes, request.access.bytes));
    note_polling(warp, lanes, load.space != StateSpace::kShared);
  };
}

Run decode_store(Decoder& d) {
  const Transfer store(d);
  d.expect(store.count + (store.has_policy ? 2 : 1));
  return [store](Warp& warp, const Op& op, Lanes lanes) {
    Request request(store.access(op, true), lanes, warp, op.operands[0]);
    // In shared memory, `volatile` with no fence is the old way to count on lockstep, not a flag.
    if (store.is_volatile && store.space == StateSpace::kShared) {
      request.access.strong = warp.threads[first_of(lanes)].fence.time != 0;
    }
    Payload payload;  // NOLINT(*-member-init)
    for (std::size_t i = 0; i < store.count; ++i) {
      for (const unsigned lane : Each{lanes}) {
        const Bits value = warp.get(op.operands[i + 1], lane);
        std::memcpy(&payload[lane][i * store.type.bytes()], &value, sizeof(value));
      }
    }
    request.payload = &payload;
    perform(warp, store.space, request);
    if (!request.access.strong) return;
    publish(warp, lanes, flags_at(request.addresses, lanes, request.access.bytes), store.semantics);
  };
}

// atom, and red, which returns nothing.
Run decode_atomic(Decoder& d) {
  const Update update = take_update(d);
  const Transfer atomic(d);
  const unsigned results = d.name == "atom" ? atomic.count : 0;
  const unsigned replacements = update == Update::kCompareAndSwap ? 1 : 0;
  d.expect(results + 1 + atomic.count + replacements + (atomic.has_policy ? 1 : 0));
  return [=](Warp& warp, const Op& op, Lanes lanes) {
    Request request(atomic.access(op, true), lanes, warp, op.operands[results]);
    request.access.updates = true;
    perform(warp, atomic.space, request);
    const unsigned bytes = atomic.type.bytes();
    bool changed = true;
    for (const unsigned lane : Each{lanes}) {
      // L2, which does the atomics of global memory, has no subnormal FP32.
      const bool flushes =
          atomic.type == kF32 && atomic.space != StateSpace::kShared &&
          space_of(warp.address(op.operands[results], lane)) == StateSpace::kGlobal;
      const auto flushed = [=](Bits bits) { return flushes ? flush_subnormal(kF32, bits) : bits; };
      for (unsigned i = 0; i < atomic.count; ++i) {
        std::byte* cell = pointer_to(request.addresses[lane]) + (std::size_t{i} * bytes);
        const Operand* values = &op.operands[results + 1 + i];
        const Bits old = read_bytes(cell, bytes);
        if (update != Update::kExchange) require_set(warp.threads[lane], op, cell, bytes);
        const Bits value =
            flushed(updated(update, atomic.type, flushed(old), flushed(warp.get(values[0], lane)),
                            warp.get(values[replacements], lane)));
        std::memcpy(cell, &value, bytes);
        if (results != 0) warp.set(op.operands[i], lane, old);
        changed = changed && read_bytes(cell, bytes) != old;
      }
    }
    const Flags flags = flags_at(request.addresses, lanes, request.access.bytes);
    publish(warp, lanes, flags, atomic.semantics);
    if (results != 0) acquire(warp, lanes, flags);
    if (!changed) note_polling(warp, lanes, atomic.space != StateSpace::kShared);
  };
}

Run decode_fence(Decoder& d) {
  d.ignore({"sc", "acq_rel", "acquire", "release"});
  return [wide = d.require_one_of({"cta", "cluster", "gpu", "gl", "sys"}) != 0](
             Warp& warp, const Op&, Lanes lanes) {
    for (const unsigned lane : Each{lanes}) fence(warp.threads[lane], wide);
  };
}

Run decode_proxy_fence(Decoder& d) {
  d.ignore({"release", "cluster"});
  if (d.take_space() == StateSpace::kGlobal) return do_nothing;
  return [only_mbarriers = d.name == "fence.mbarrier_init"](Warp& warp, const Op&, Lanes lanes) {
    for (const unsigned lane : Each{lanes}) {
      warp.threads[lane].mbarrier_fence = machine.now;
      if (!only_mbarriers) warp.threads[lane].proxy_fence = machine.now;
    }
    ++machine.now;
  };
}

// An instruction that only bears on speed.
Run decode_hint(Decoder& d) {
  d.take_space();
  d.take_cache_hints();
  d.ignore({"L1", "L2", "tensormap", "fractional", "b64"});
  return do_nothing;
}

}  // namespace

Update take_update(Decoder& decoder) {
  return static_cast<Update>(decoder.require_one_of(
      {"add", "min", "max", "and", "or", "xor", "inc", "dec", "exch", "cas"}));
}

Bits updated(Update update, Type type, Bits old, Bits value, Bits replacement) {
  if (type.is_float() && update <= Update::kMax) {
    Bits result = 0;
    for (unsigned shift = 0; shift < type.count * type.bits; shift += type.bits) {
      const double a = to_double(type, old >> shift);
      const double b = to_double(type, value >> shift);
      const double extreme = update == Update::kMin ? std::fmin(a, b) : std::fmax(a, b);
      result |= from_double(type, update == Update::kAdd ? a + b : extreme) << shift;
    }
    return result;
  }
  old = type.extend(old);
  value = type.extend(value);
  switch (update) {
    case Update::kAdd:
      return old + value;
    case Update::kMin:
      return type.less(old, value) ? old : value;
    case Update::kMax:
      return type.less(old, value) ? value : old;
    case Update::kAnd:
      return old & value;
    case Update::kOr:
      return old | value;
    case Update::kXor:
      return old ^ value;
    case Update::kInc:
      return old >= value ? 0 : old + 1;
    case Update::kDec:
      return old == 0 || old > value ? value : old - 1;
    case Update::kExchange:
      return value;
    default:
      return old == value ? replacement : old;
  }
}

InstructionSet memory_instructions() {
  return {{"ld", decode_load},
          {"ldu", decode_load},
          {"st", decode_store},
          {"atom", decode_atomic},
          {"red", decode_atomic},
          {"fence", decode_fence},
          {"membar", decode_fence},
          {"fence.proxy.async", decode_proxy_fence},
          {"fence.mbarrier_init", decode_proxy_fence},
          {"prefetch", decode_hint},
          {"prefetchu", decode_hint},
          {"createpolicy", decode_hint}};
}

}  // namespace emulator
