// SPDX-License-Identifier: MIT
// Quicker versions of the forms that fill a kernel's inner loops. Each computes all 32 lanes, in a
// loop that the compiler turns into vector instructions, and keeps the active ones.
#include <algorithm>
#include <bit>
#include <cmath>

#include "decoder.hpp"

namespace emulator {
namespace {

using U32 = std::uint32_t;
using S32 = std::int32_t;
using S64 = std::int64_t;

[[gnu::noinline]] void blend(Row& __restrict to, const Row& __restrict from, Lanes lanes) {
  for (U32 lane = 0; lane < kWarpSize; ++lane) {
    const U32 taken = -(lanes >> lane & 1);
    to[lane] = (from[lane] & taken) | (to[lane] & ~taken);
  }
}

[[gnu::always_inline]] inline void keep_active(Row& to, const Row& from, Lanes lanes) {
  if (lanes == kAllLanes) {
    to = from;
    return;
  }
  blend(to, from, lanes);
}

template <class T>
T read(const Warp& warp, const Operand& from, unsigned lane) {
  if constexpr (sizeof(T) == 8) {
    return std::bit_cast<T>(warp.get(from, lane));
  } else {
    return std::bit_cast<T>(warp.word(from, lane));
  }
}

template <auto kFunction, class Result, class... Sources, std::size_t... kIndex>
[[gnu::flatten]] void compute_all(Warp& warp, const Op& op, Lanes lanes,
                                  std::index_sequence<kIndex...> /*indices*/) {
  const Operand* operands = op.operands.data();
  Row low;   // NOLINT(*-member-init)
  Row high;  // NOLINT(*-member-init)
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const Result result = kFunction(read<Sources>(warp, operands[kIndex + 1], lane)...);
    if constexpr (std::is_same_v<Result, float>) {
      low[lane] = std::bit_cast<U32>(result);
    } else {
      low[lane] = static_cast<U32>(result);
      high[lane] = static_cast<U32>(static_cast<Bits>(result) >> 32);
    }
  }
  keep_active(warp.rows[operands[0].low], low, lanes);
  if constexpr (sizeof(Result) == 8) keep_active(warp.rows[operands[0].high], high, lanes);
}

struct Form {
  void (*run)(Warp&, const Op&, Lanes);
  std::size_t operands;
  bool wide;
};

template <auto kFunction, class Result, class... Sources>
constexpr Form form_of(Result (* /*signature*/)(Sources...)) {
  return {[](Warp& warp, const Op& op, Lanes lanes) {
            compute_all<kFunction, Result, Sources...>(warp, op, lanes,
                                                       std::index_sequence_for<Sources...>{});
          },
          sizeof...(Sources) + 1, sizeof(Result) == 8};
}

template <auto kFunction>
constexpr Form kForm = form_of<kFunction>(kFunction);

// Addresses are summed all the time, and by halves the rows need not be interleaved.
void add_wide(Warp& warp, const Op& op, Lanes lanes) {
  const Operand a = op.operands[1];
  const Operand b = op.operands[2];
  Row low;   // NOLINT(*-member-init)
  Row high;  // NOLINT(*-member-init)
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    low[lane] = warp.word(a, lane) + warp.word(b, lane);
    high[lane] = warp.rows[a.high][lane] + warp.rows[b.high][lane] +
                 (low[lane] < warp.word(a, lane) ? 1 : 0);
  }
  keep_active(warp.rows[op.operands[0].low], low, lanes);
  keep_active(warp.rows[op.operands[0].high], high, lanes);
}

void unpack_halves(Warp& warp, const Op& op, Lanes lanes) {
  Row whole = warp.rows[op.operands[2].low];
  keep_active(warp.rows[op.operands[0].low], whole, lanes);
  for (U32& word : whole) word >>= 16;
  keep_active(warp.rows[op.operands[1].low], whole, lanes);
}

// These choose by masks, since the compiler will not vectorize a branch around float arithmetic.
[[gnu::always_inline]] inline U32 choose(bool condition, U32 a, U32 b) {
  return b ^ ((a ^ b) & -U32{condition});
}
U32 bits_of(float value) { return std::bit_cast<U32>(value); }
float float_of(U32 bits) { return std::bit_cast<float>(bits); }

struct Bf16 {
  static float widen(U32 a) { return float_of(a << 16); }
  static U32 narrow(float value) {
    const U32 bits = bits_of(value);
    return choose((bits & 0x7FFFFFFF) > 0x7F800000, 0x7FFF,
                  (bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
  }
};

struct F16 {
  // The bits, moved into place, stand for 2^-112 times the value.
  static float widen(U32 a) {
    const float scaled = float_of((a & 0x8000) << 16 | (a & 0x7FFF) << 13) * 0x1p112F;
    return float_of(bits_of(scaled) | choose((a & 0x7C00) == 0x7C00, 0x7F800000, 0));
  }
  // Adding 0.5 leaves the bits of a subnormal result, rounded, at the end of the sum.
  static U32 narrow(float value) {
    const U32 size = bits_of(value) & 0x7FFFFFFF;
    const U32 subnormal = bits_of(float_of(size) + 0.5F) - bits_of(0.5F);
    const U32 normal = std::min((size - (112 << 23) + 0xFFF + (size >> 13 & 1)) >> 13, 0x7C00U);
    return choose(size > 0x7F800000, 0x7FFF,
                  (bits_of(value) >> 16 & 0x8000) | choose(size < 113 << 23, subnormal, normal));
  }
};

// FP32 has enough bits that rounding a sum or a product twice does no harm.
template <class Format, class Operation>
[[gnu::flatten]] U32 in_pairs(U32 a, U32 b) {
  const auto half = [](U32 x, U32 y) {
    return Format::narrow(Operation{}(Format::widen(x), Format::widen(y)));
  };
  return half(a, b) | half(a >> 16, b >> 16) << 16;
}

// The product is exact. An inexact sum is made odd, so that it cannot look like a tie.
[[gnu::flatten]] U32 fused_halves(U32 a, U32 b, U32 c) {
  const auto half = [&](int shift) {
    const float product = F16::widen(a >> shift) * F16::widen(b >> shift);
    const float addend = F16::widen(c >> shift);
    const float sum = product + addend;
    const U32 error = bits_of((product - (sum - (sum - product))) + (addend - (sum - product)));
    const U32 odd = (bits_of(sum) - ((error ^ bits_of(sum)) >> 31)) | 1;
    return F16::narrow(float_of(choose((error & 0x7FFFFFFF) - 1 < 0x7F7FFFFF, odd, bits_of(sum))));
  };
  return half(0) | half(16) << 16;
}

float flushed(float value) {
  return float_of(bits_of(value) & choose((bits_of(value) & 0x7F800000) == 0, 0x80000000, ~0U));
}

// A NaN gives way to a number, and 0 is more than -0.
float larger(float a, float b) {
  const U32 unequal = choose((a > b) | std::isnan(b), bits_of(a), bits_of(b));
  return float_of(choose(a == b, bits_of(a) & bits_of(b), unequal));
}

U32 insert_bits(U32 field, U32 base, U32 first, U32 length) {
  const U32 ones = choose(length % 256 < 32, (1U << length % 32) - 1, ~0U);
  const U32 mask = choose(first % 256 < 32, ones << first % 32, 0);
  return (base & ~mask) | (field << first % 32 & mask);
}

template <class T, class Operation>
constexpr Form kBinary = kForm<+[](T a, T b) { return Operation{}(a, b); }>;
template <class To, class From>
constexpr Form kConversion = kForm<+[](From a) { return static_cast<To>(a); }>;
template <class Format>
constexpr Form kNarrowPair =
    kForm<+[](float a, float b) { return Format::narrow(a) << 16 | Format::narrow(b); }>;

// Each form is listed with all the opcodes that it serves.
constexpr std::pair<std::string_view, Form> kForms[] = {
    {" mov.b32 mov.u32 mov.s32 mov.f32 mov.b16 mov.u16 mov.pred cvt.u32.u64 cvt.u16.u32 ",
     kConversion<U32, U32>},
    {" mov.b64 mov.u64 mov.s64 mov.f64 cvta.to.global.u64 cvta.global.u64 ",
     kConversion<Bits, Bits>},
    {" mov.b32 ", kForm<+[](U32 low, U32 high) { return (low & 0xFFFF) | high << 16; }>},
    {" cvt.u32.u16 ", kForm<+[](U32 a) { return a & 0xFFFF; }>},
    {" cvt.u64.u32 ", kConversion<Bits, U32>},
    {" cvt.s64.s32 ", kConversion<S64, S32>},
    {" cvt.f32.f16 ", kForm<F16::widen>},
    {" cvt.f32.bf16 ", kForm<Bf16::widen>},
    {" cvt.rn.f16.f32 ", kForm<F16::narrow>},
    {" cvt.rn.bf16.f32 ", kForm<Bf16::narrow>},
    {" cvt.rn.f16x2.f32 ", kNarrowPair<F16>},
    {" cvt.rn.bf16x2.f32 ", kNarrowPair<Bf16>},
    {" add.s32 add.u32 ", kBinary<U32, std::plus<>>},
    {" add.s64 add.u64 ", {add_wide, 3, true}},
    {" add.f32 add.rn.f32 ", kBinary<float, std::plus<>>},
    {" add.f16 add.f16x2 ", kForm<in_pairs<F16, std::plus<>>>},
    {" add.bf16 add.bf16x2 ", kForm<in_pairs<Bf16, std::plus<>>>},
    {" sub.s32 ", kBinary<U32, std::minus<>>},
    {" sub.s64 ", kBinary<Bits, std::minus<>>},
    {" sub.f32 ", kBinary<float, std::minus<>>},
    {" mul.lo.s32 ", kBinary<U32, std::multiplies<>>},
    {" mul.lo.s64 ", kBinary<Bits, std::multiplies<>>},
    {" mul.f32 mul.rn.f32 ", kBinary<float, std::multiplies<>>},
    {" mul.f16 mul.f16x2 ", kForm<in_pairs<F16, std::multiplies<>>>},
    {" mul.bf16 mul.bf16x2 ", kForm<in_pairs<Bf16, std::multiplies<>>>},
    {" mul.wide.s32 ", kForm<+[](S32 a, S32 b) { return S64{a} * b; }>},
    {" mul.wide.u32 ", kForm<+[](U32 a, U32 b) { return Bits{a} * b; }>},
    {" mad.lo.s32 ", kForm<+[](U32 a, U32 b, U32 c) { return (a * b) + c; }>},
    {" fma.rn.f32 ", kForm<+[](float a, float b, float c) { return std::fma(a, b, c); }>},
    {" fma.rn.f16 fma.rn.f16x2 ", kForm<fused_halves>},
    {" min.s32 ", kForm<+[](S32 a, S32 b) { return std::min(a, b); }>},
    {" max.s32 ", kForm<+[](S32 a, S32 b) { return std::max(a, b); }>},
    {" max.f32 ", kForm<larger>},
    {" abs.f32 ", kForm<+[](U32 a) { return a & 0x7FFFFFFF; }>},
    {" ex2.approx.ftz.f32 ", kForm<+[](float a) {
       return flushed(static_cast<float>(std::exp2(static_cast<double>(flushed(a)))));
     }>},
    {" bfi.b32 ", kForm<insert_bits>},
    {" and.b64 ", kBinary<Bits, std::bit_and<>>},
    {" and.b32 and.b16 and.pred ", kBinary<U32, std::bit_and<>>},
    {" or.b32 or.b16 or.pred ", kBinary<U32, std::bit_or<>>},
    {" or.b64 ", kBinary<Bits, std::bit_or<>>},
    {" xor.b32 xor.pred ", kBinary<U32, std::bit_xor<>>},
    {" not.b32 not.pred ", kForm<+[](U32 a) { return ~a; }>},
    {" shl.b32 ", kForm<+[](U32 a, U32 b) { return choose(b < 32, a << b % 32, 0); }>},
    {" shl.b64 ", kForm<+[](Bits a, U32 b) { return (a << Bits{b} % 64) & -Bits{b < 64}; }>},
    {" shr.u32 ", kForm<+[](U32 a, U32 b) { return choose(b < 32, a >> b % 32, 0); }>},
    {" shr.u64 ", kForm<+[](Bits a, U32 b) { return (a >> Bits{b} % 64) & -Bits{b < 64}; }>},
    {" shr.s32 ", kForm<+[](S32 a, U32 b) { return (a >> std::min(b, 31U)); }>},
    {" selp.b32 selp.u32 selp.f32 selp.b16 ",
     kForm<+[](U32 a, U32 b, U32 c) { return b ^ ((a ^ b) & -(c % 2)); }>},
    {" setp.eq.s32 setp.eq.b32 ", kBinary<S32, std::equal_to<>>},
    {" setp.ne.s32 setp.ne.b32 ", kBinary<S32, std::not_equal_to<>>},
    {" setp.lt.s32 ", kBinary<S32, std::less<>>},
    {" setp.le.s32 ", kBinary<S32, std::less_equal<>>},
    {" setp.gt.s32 ", kBinary<S32, std::greater<>>},
    {" setp.ge.s32 ", kBinary<S32, std::greater_equal<>>},
    {" setp.lt.u32 ", kBinary<U32, std::less<>>},
    {" setp.gt.u32 ", kBinary<U32, std::greater<>>},
    {" setp.eq.s64 setp.eq.b64 ", kBinary<S64, std::equal_to<>>},
    {" setp.lt.s64 ", kBinary<S64, std::less<>>},
    {" setp.lt.f32 ", kBinary<float, std::less<>>},
    {" setp.ge.f32 ", kBinary<float, std::greater_equal<>>},
    {" setp.gtu.f32 ", kForm<+[](float a, float b) { return !(a <= b); }>},
    {" setp.eq.f32 ", kBinary<float, std::equal_to<>>}};

}  // namespace

Run vectorized(const Decoder& decoder) {
  const std::vector<Operand>& operands = decoder.op.operands;
  const auto is_plain = [](const Operand& operand) {
    return operand.offset == 0 && !operand.negated;
  };
  if (decoder.name == "mov" && decoder.length(0) > 1) {
    return decoder.instruction.opcode == "mov.b32" && decoder.length(0) == 2 ? unpack_halves
                                                                             : nullptr;
  }
  if (decoder.name == "mov" && decoder.length(1) == 1 && !decoder.op.only_moves)
    return nullptr;  // a clock
  const std::string word = " " + decoder.instruction.opcode + " ";
  for (const auto& [opcodes, form] : kForms) {
    if (opcodes.find(word) != std::string_view::npos && operands.size() == form.operands &&
        form.wide == (operands[0].high != kZeroRow) && std::ranges::all_of(operands, is_plain)) {
      return form.run;
    }
  }
  return nullptr;
}

}  // namespace emulator
