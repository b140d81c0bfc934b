// SPDX-License-Identifier: MIT
// Every layout is made of tiles of 8 lines. Lane l holds a piece of line l / 4: the (l % 4)-th.
#include "fragments.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "../witnesses.hpp"
#include "warp.hpp"

namespace emulator {
namespace {

// The tiles of a matrix of `lines` x `length`, in which a lane's piece has `piece` elements. If
// `paired`, each tile is followed by the one below it; otherwise by the one beside it.
Fragment tiled(Type type, unsigned lines, unsigned length, unsigned piece, bool paired,
               bool transposed) {
  if (type.bits < 8 || type.bits > 32 || type.count != 1 || lines == 0 || length == 0 ||
      lines % (paired ? 16 : 8) != 0 || length % (4 * piece) != 0 ||
      lines * length * type.bits % 1024 != 0 || lines * length > kMaxFragmentElements) {
    throw ptx::Refusal("it does not know this shape with these types");
  }
  static std::map<std::array<unsigned, 5>, std::vector<std::uint16_t>> known;
  std::vector<std::uint16_t>& places = known[{lines, length, piece, paired, transposed}];
  const unsigned across = length / (4 * piece);
  for (auto i = static_cast<unsigned>(places.size()); i < lines * length; ++i) {
    const unsigned lane = i % kWarpSize;
    const unsigned element = i / kWarpSize;
    const unsigned tile = element / piece;
    const unsigned down = paired ? (tile / (2 * across) * 2) + (tile % 2) : tile / across;
    const unsigned line = (8 * down) + (lane / 4);
    const unsigned place =
        ((((paired ? tile / 2 : tile) % across * 4) + (lane % 4)) * piece) + (element % piece);
    places.push_back(
        static_cast<std::uint16_t>(transposed ? (place * lines) + line : (line * length) + place));
  }
  return {type, transposed ? length : lines, transposed ? lines : length, places.data()};
}

using Floats = float __attribute__((vector_size(32)));
constexpr unsigned kVectorFloats = 8;

constexpr unsigned kFp8Depth = 32;

float unit_of(float value, float least) {
  const auto unit = std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) & 0x7F800000);
  return value == 0 ? 0 : std::max(unit, least);
}

// Adds a row of A times 8 columns of B to `sums`, bit for bit as Hopper does. The 32 products and
// the old sum are lined up by their exponents, and each is cut towards zero 13 bits below the
// largest. A product is not normalized first. The total is cut to 13 fraction bits too.
void add_cut_products(const float* a, const float* a_units, const float* b, const float* b_units,
                      std::size_t cols, float* sums) {
  constexpr float kSteps = 0x1p13F;
  constexpr std::uint32_t kKept = 0xFFFFFC00;
  std::array<float, kVectorFloats> largest{};
  std::array<float, kVectorFloats> inverse{};
  std::array<float, kVectorFloats> total{};
  for (std::size_t k = 0; k < kFp8Depth; ++k) {
    for (unsigned i = 0; i < kVectorFloats; ++i)
      largest[i] = std::max(largest[i], a_units[k] * b_units[(k * cols) + i]);
  }
  for (unsigned i = 0; i < kVectorFloats; ++i) {
    // Within these bounds, infinities and NaN pass through as they would in any sum.
    largest[i] = std::clamp(std::max(largest[i], unit_of(sums[i], 0)), 0x1p-126F, 0x1p127F);
    inverse[i] = 1 / largest[i];
    total[i] = std::trunc(sums[i] * inverse[i] * kSteps) + 0.0F;  // the result is never -0
  }
  for (std::size_t k = 0; k < kFp8Depth; ++k) {
    for (unsigned i = 0; i < kVectorFloats; ++i)
      total[i] += std::trunc(a[k] * kSteps * b[(k * cols) + i] * inverse[i]);
  }
  for (unsigned i = 0; i < kVectorFloats; ++i) {
    const auto bits = std::bit_cast<std::uint32_t>(total[i] / kSteps * largest[i]);
    sums[i] = std::bit_cast<float>(bits & kKept);
  }
}

// The sums of any type but FP32.
void add_slowly(Warp& warp, const float* product, const Fragment& of_d, const Operand* d,
                const Fragment& of_c, const Operand* c) {
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    std::array<std::uint32_t, kMaxFragmentElements / kWarpSize> words{};
    for (unsigned i = 0; i < of_d.rows * of_d.cols / kWarpSize; ++i) {
      const float more = product[of_d.places[(i * kWarpSize) + lane]];
      const Bits old =
          c == nullptr ? 0 : warp.word(c[i / of_c.per_register()], lane) >> i * of_c.type.bits % 32;
      const Bits sum = of_d.type.is_float()
                           ? from_double(of_d.type, to_double(of_c.type, old) + more)
                           : old + static_cast<Bits>(static_cast<std::int64_t>(more));
      words[i / of_d.per_register()] |= static_cast<std::uint32_t>(sum << i * of_d.type.bits % 32);
    }
    for (unsigned r = 0; r < of_d.registers(); ++r) warp.set(d[r], lane, words[r]);
  }
}

}  // namespace

void multiply(const float* a, const float* b, unsigned rows, unsigned cols, unsigned depth,
              float* product) {
  for (unsigned row = 0; row < rows; row += 8) {
    for (unsigned col = 0; col < cols; col += kVectorFloats) {
      std::array<Floats, 8> sums{};
      for (unsigned k = 0; k < depth; ++k) {
        Floats of_b;
        std::memcpy(&of_b, &b[(k * cols) + col], sizeof(of_b));
#pragma GCC unroll 8
        for (unsigned i = 0; i < 8; ++i) sums[i] += a[((row + i) * depth) + k] * of_b;
      }
#pragma GCC unroll 8
      for (unsigned i = 0; i < 8; ++i)
        std::memcpy(&product[((row + i) * cols) + col], &sums[i], sizeof(Floats));
    }
  }
}

Fragment fragment_of_a(Shape shape, Type type) {
  return tiled(type, shape.m, shape.k, 32U / type.bits, shape.m > 8, false);
}

// WMMA's m8n32 is its m32n8, transposed.
Fragment fragment_of_b(Shape shape, Type type) {
  return tiled(type, shape.n, shape.k, 32U / type.bits, shape.m == 8 && shape.n == 32, true);
}

Fragment fragment_of_sums(Shape shape, Type type) {
  if (shape.m == 8 && shape.n == 32) return tiled(type, shape.n, shape.m, 2, true, true);
  return tiled(type, shape.m, shape.n, 2, shape.m > 8, false);
}

void read_factors(const Warp& warp, const Fragment& fragment, const Operand* registers,
                  float* matrix) {
  const Type type = fragment.type;
  const float* values = factor_values(type);
  const std::uint16_t* place = fragment.places;
  for (unsigned r = 0; r < fragment.registers(); ++r) {
    for (unsigned shift = 0; shift < 32; shift += type.bits) {
      for (const std::uint32_t word : warp.rows[registers[r].low])
        matrix[*place++] = factor(type, values, word >> shift);
    }
  }
}

void multiply_add(Warp& warp, const float* a, const float* b, unsigned depth, const Fragment& of_d,
                  const Operand* d, const Fragment& of_c, const Operand* c) {
  static std::array<float, kMaxFragmentElements> product;
  multiply(a, b, of_d.rows, of_d.cols, depth, product.data());
  if (of_d.type != kF32 || of_c.type != kF32) {
    add_slowly(warp, product.data(), of_d, d, of_c, c);
    return;
  }
  for (unsigned r = 0; r < of_d.registers(); ++r) {
    Row sums = warp.rows[c != nullptr ? c[r].low : kZeroRow];
    const std::uint16_t* places = &of_d.places[std::size_t{r} * kWarpSize];
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      sums[lane] =
          std::bit_cast<std::uint32_t>(std::bit_cast<float>(sums[lane]) + product[places[lane]]);
    }
    warp.rows[d[r].low] = sums;
  }
}

void clear_sums(Warp& warp, const Fragment& of_d, const Operand* d) {
  for (unsigned r = 0; r < of_d.registers(); ++r) warp.rows[d[r].low] = {};
}

void find_units(Type type, std::span<const float> values, float* units) {
  const auto least = static_cast<float>(to_double(type, Bits{1} << type.fraction_bits));
  for (const float value : values) *units++ = unit_of(value, least);
}

void multiply_add_fp8(Warp& warp, Type a_type, const float* a, const float* b, const float* b_units,
                      const Fragment& of_d, const Operand* d, bool accumulates) {
  static std::array<float, kMaxFragmentElements> sums;
  const std::uint16_t* place = of_d.places;
  for (unsigned r = 0; r < of_d.registers(); ++r) {
    for (const std::uint32_t word : warp.rows[accumulates ? d[r].low : kZeroRow])
      sums[*place++] = std::bit_cast<float>(word);
  }
  for (std::size_t row = 0; row < of_d.rows; ++row, a += kFp8Depth) {
    std::array<float, kFp8Depth> a_units{};
    find_units(a_type, {a, kFp8Depth}, a_units.data());
    for (unsigned col = 0; col < of_d.cols; col += kVectorFloats) {
      add_cut_products(a, a_units.data(), b + col, b_units + col, of_d.cols,
                       &sums[(row * of_d.cols) + col]);
    }
  }
  place = of_d.places;
  for (unsigned r = 0; r < of_d.registers(); ++r) {
    for (std::uint32_t& word : warp.rows[d[r].low])
      word = std::bit_cast<std::uint32_t>(sums[*place++]);
  }
}

Run multiply_fragments(Decoder& decoder, Shape shape, Type d, Type a, Type b, Type c) {
  decoder.ignore({"satfinite"});
  const std::array of{fragment_of_sums(shape, d), fragment_of_a(shape, a), fragment_of_b(shape, b),
                      fragment_of_sums(shape, c)};
  std::array<std::size_t, 5> first{};
  for (std::size_t i = 0; i < of.size(); ++i) {
    decoder.require(decoder.length(i) >= of[i].registers(), "it has too few registers");
    first[i + 1] = first[i] + decoder.length(i);
  }
  decoder.expect(first.back());
  return whole_warp(decoder, "mma.sync", [=](Warp& warp, const Op& op, Lanes) {
    if (is_witnessed()) return clear_sums(warp, of[0], op.operands.data());
    static std::array<float, kMaxFragmentElements> left;
    static std::array<float, kMaxFragmentElements> right;
    read_factors(warp, of[1], &op.operands[first[1]], left.data());
    read_factors(warp, of[2], &op.operands[first[2]], right.data());
    multiply_add(warp, left.data(), right.data(), shape.k, of[0], op.operands.data(), of[3],
                 &op.operands[first[3]]);
  });
}

}  // namespace emulator
