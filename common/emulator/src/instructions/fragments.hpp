// SPDX-License-Identifier: MIT
// Which lane holds which element of a tensor-core operand, and the arithmetic on those operands.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "decoder.hpp"

namespace emulator {

// A matrix that is spread over registers, each of which may hold several elements.
struct Fragment {
  Type type;
  unsigned rows = 0;
  unsigned cols = 0;
  // For each element of each register, and then each lane: row * cols + col.
  const std::uint16_t* places = nullptr;

  [[nodiscard]] unsigned per_register() const { return 32U / type.bits; }
  [[nodiscard]] unsigned registers() const { return rows * cols / kWarpSize / per_register(); }
};

// A is m x k, B is k x n, and the sums are m x n. They refuse a shape that does not fill registers.
Fragment fragment_of_a(Shape shape, Type type);
Fragment fragment_of_b(Shape shape, Type type);
Fragment fragment_of_sums(Shape shape, Type type);

constexpr unsigned kMaxFragmentElements = 32 * 256;

// An element of A or B. TF32 is cut short, not rounded.
inline float factor(Type type, const float* values, std::uint32_t bits) {
  if (type.bits == 32) return std::bit_cast<float>(bits & 0xFFFFE000);
  return values[bits & low_bits(type.bits)];
}
inline const float* factor_values(Type type) { return type.bits == 32 ? nullptr : values_of(type); }

void read_factors(const Warp& warp, const Fragment& fragment, const Operand* registers,
                  float* matrix);

// All three are row-major, and every extent is a multiple of 8.
void multiply(const float* a, const float* b, unsigned rows, unsigned cols, unsigned depth,
              float* product);

// d = a * b + c, where `a` and `b` are row-major and `depth` is their shared extent. A null `c`
// stands for zeros.
void multiply_add(Warp& warp, const float* a, const float* b, unsigned depth, const Fragment& of_d,
                  const Operand* d, const Fragment& of_c, const Operand* c);

// The same for a wgmma of FP8 factors, 32 deep, whose FP32 sums Hopper cuts short. `b_units` is
// what find_units makes of `b`.
void multiply_add_fp8(Warp& warp, Type a_type, const float* a, const float* b, const float* b_units,
                      const Fragment& of_d, const Operand* d, bool accumulates);

// What any of these makes of zeros.
void clear_sums(Warp& warp, const Fragment& of_d, const Operand* d);

// The power of two that each value's exponent field stands for, or 0 for a zero.
void find_units(Type type, std::span<const float> values, float* units);

// For "d, a, b, c", all in registers.
Run multiply_fragments(Decoder& decoder, Shape shape, Type d, Type a, Type b, Type c);

}  // namespace emulator
