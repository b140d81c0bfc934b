// SPDX-License-Identifier: MIT
// Turns the text of one instruction into the function that runs it. To model another instruction,
// write a `Decode` for it and add that to its family's list.
#pragma once

#include <initializer_list>
#include <map>
#include <string_view>

#include "../address_spaces.hpp"
#include "../machine.hpp"
#include "../ptx/symbols.hpp"

namespace emulator {

// As in "m16n8k16".
struct Shape {
  unsigned m = 0, n = 0, k = 0;
};

// A `Decode` takes the modifiers that it understands. Any that is left refuses the instruction.
class Decoder {
 public:
  using Words = std::initializer_list<std::string_view>;

  Decoder(const ptx::Instruction& read, const ptx::Statement& source, Symbols& names,
          Kernel& kernel, Op& result);
  void decode();

  bool take(std::string_view modifier);
  int take_one_of(Words modifiers);  // its index, or -1
  int require_one_of(Words modifiers);
  void ignore(Words modifiers);
  bool take_cache_hints();  // true if one of them has an operand, which comes last
  [[nodiscard]] bool has_type() const;
  Type take_type();  // the first that is left
  Rounding take_rounding();
  StateSpace take_space();
  Shape take_shape();

  // Refuses another number of operands, counting each in a list.
  void expect(std::size_t count) const { expect(count, count); }
  void expect(std::size_t least, std::size_t most) const;
  // The number of operands in one argument, which is 0 past the last.
  [[nodiscard]] std::size_t length(std::size_t argument) const;
  [[nodiscard]] const ptx::Term& term(std::size_t argument) const;
  void require(bool condition, const char* otherwise) const;
  void needs(int capability, bool exactly = false);
  void reaches_other_blocks();  // by an atomic or a flag

  std::string_view name;  // the start of the opcode, as its family lists it
  const ptx::Instruction& instruction;
  const ptx::Statement& statement;
  Symbols& symbols;
  Op& op;

 private:
  void resolve_operands();

  Kernel& kernel_;
  std::vector<std::string_view> modifiers_;
};

using Decode = Run (*)(Decoder&);
// "float add" is chosen over "add" when the opcode ends in a float type.
using InstructionSet = std::map<std::string_view, Decode>;

InstructionSet integer_instructions();
InstructionSet float_instructions();
InstructionSet move_instructions();
InstructionSet memory_instructions();
InstructionSet control_instructions();
InstructionSet warp_instructions();
InstructionSet barrier_instructions();
InstructionSet mbarrier_instructions();
InstructionSet cp_async_instructions();
InstructionSet tma_instructions();
InstructionSet mma_instructions();
InstructionSet wmma_instructions();
InstructionSet wgmma_instructions();
InstructionSet tcgen05_instructions();
InstructionSet tcgen05_mma_instructions();

// A quicker function for one of the commonest forms, or null.
Run vectorized(const Decoder& decoder);

// For "d, a, b, c", in which each lane computes a value of its own.
struct Inputs {
  Bits a, b, c, d;
};
using Scalar = std::function<Bits(Inputs)>;
Run per_lane(const Decoder& decoder, std::size_t sources, Scalar function);

inline void do_nothing(Warp& /*warp*/, const Op& /*op*/, Lanes /*lanes*/) {}

}  // namespace emulator
