// SPDX-License-Identifier: MIT
#include "decoder.hpp"

#include <algorithm>
#include <cstdio>

#include "../text.hpp"
#include "../unset.hpp"

namespace emulator {
namespace {

const InstructionSet& all_instructions() {
  static const InstructionSet all = [] {
    InstructionSet set;
    for (const auto family :
         {integer_instructions, float_instructions, move_instructions, memory_instructions,
          control_instructions, warp_instructions, barrier_instructions, mbarrier_instructions,
          cp_async_instructions, tma_instructions, mma_instructions, wmma_instructions,
          wgmma_instructions, tcgen05_instructions, tcgen05_mma_instructions}) {
      set.merge(family());
    }
    return set;
  }();
  return all;
}

// Whether a thread can run it without regard to any other.
bool is_solitary(std::string_view name, std::string_view opcode) {
  static const std::array kArithmetic{integer_instructions(), float_instructions(),
                                      move_instructions()};
  const auto has_word = [=](const char* word) { return opcode.find(word) != std::string::npos; };
  if (name == "ld" || name == "st") {
    return std::ranges::none_of(std::array{".volatile", ".relaxed", ".acquire", ".release"},
                                has_word);
  }
  return name == "ret" ||
         std::ranges::any_of(kArithmetic, [=](const auto& set) { return set.contains(name); });
}

Type last_type(std::string_view opcode) {
  return type_named(opcode.substr(opcode.rfind('.') + 1)).value_or(kB64);
}

}  // namespace

Decoder::Decoder(const ptx::Instruction& read, const ptx::Statement& source, Symbols& names,
                 Kernel& kernel, Op& result)
    : instruction(read), statement(source), symbols(names), op(result), kernel_(kernel) {}

// Sources go first, since they are read before the destination is written.
void Decoder::resolve_operands() {
  const Type type = last_type(instruction.opcode);
  for (std::size_t i = instruction.arguments.size(); i-- > 0;) {
    std::vector<Operand> operands;
    for (ptx::Term each : instruction.arguments[i]) {
      if (each.float_bits != 0 && (type == kF32 || type == kF64) && each.float_bits != type.bits) {
        each.value = from_double(type, to_double(type == kF32 ? kF64 : kF32, each.value));
      }
      const bool is_clock =
          each.name.starts_with("%clock") || each.name.starts_with("%globaltimer");
      operands.push_back(is_clock && name == "mov"
                             ? Operand{}
                             : symbols.resolve(each, statement.scope,
                                               i > 0 || op.flow == Flow::kAccumulateInPlace));
    }
    op.operands.insert(op.operands.begin(), operands.begin(), operands.end());
  }
}

void Decoder::decode() {
  const InstructionSet& set = all_instructions();
  for (name = instruction.opcode; !set.contains(name) && !set.contains(text("float ", name));) {
    const std::size_t dot = name.rfind('.');
    require(dot != std::string_view::npos, "it does not know the instruction");
    modifiers_.insert(modifiers_.begin(), name.substr(dot + 1));
    name = name.substr(0, dot);
  }
  auto found = set.find(text("float ", name));
  if (found == set.end() || (set.contains(name) && !last_type(instruction.opcode).is_float())) {
    found = set.find(name);
  }
  kernel_.is_solitary &= is_solitary(found->first, instruction.opcode);
  op.flow = flow_of(instruction.opcode);
  resolve_operands();
  op.results = op.flow == Flow::kStore ? 0 : static_cast<unsigned>(length(0));
  op.run = found->second(*this);
  if (!modifiers_.empty()) throw ptx::Refusal(text("it does not know .", modifiers_.front()));
  if (Run quicker = vectorized(*this)) op.run = std::move(quicker);
}

bool Decoder::take(std::string_view modifier) {
  const auto found = std::ranges::find(modifiers_, modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

int Decoder::take_one_of(Words modifiers) {
  for (const std::string_view present : modifiers_) {
    const auto* found = std::ranges::find(modifiers, present);
    if (found != modifiers.end() && take(present))
      return static_cast<int>(found - modifiers.begin());
  }
  return -1;
}

int Decoder::require_one_of(Words modifiers) {
  const int index = take_one_of(modifiers);
  if (index < 0) throw ptx::Refusal(text("it needs a modifier such as .", *modifiers.begin()));
  return index;
}

void Decoder::ignore(Words modifiers) {
  for (const std::string_view modifier : modifiers) take(modifier);
}

bool Decoder::take_cache_hints() {
  const bool has_operand = take("L2::cache_hint");
  std::erase_if(modifiers_,
                [](std::string_view m) { return m.starts_with("L1::") || m.starts_with("L2::"); });
  return has_operand;
}

bool Decoder::has_type() const {
  return std::ranges::any_of(modifiers_,
                             [](std::string_view m) { return type_named(m).has_value(); });
}

Type Decoder::take_type() {
  for (const std::string_view modifier : modifiers_) {
    if (const auto type = type_named(modifier); type && take(modifier)) return *type;
  }
  throw ptx::Refusal("it does not know the type");
}

Rounding Decoder::take_rounding() {
  return static_cast<Rounding>(std::max(take_one_of({"rn", "rz", "rm", "rp", "rna"}), 0));
}

StateSpace Decoder::take_space() {
  const int space =
      take_one_of({"global", "local", "const", "shared", "shared::cta", "shared::cluster"});
  if (space >= 3) return StateSpace::kShared;
  if (space >= 0)
    return std::array{StateSpace::kGlobal, StateSpace::kLocal, StateSpace::kConstant}.at(
        static_cast<std::size_t>(space));
  if (take_one_of({"param", "param::entry", "param::func"}) < 0) return StateSpace::kGeneric;
  const bool in_frame =
      std::ranges::any_of(instruction.arguments, [this](const ptx::Argument& terms) {
        return !terms.empty() && symbols.is_in_frame(terms[0].name, statement.scope);
      });
  return in_frame ? StateSpace::kLocal : StateSpace::kConstant;
}

Shape Decoder::take_shape() {
  for (const std::string_view modifier : modifiers_) {
    Shape shape;
    const std::string word(modifier);
    // NOLINTNEXTLINE(cert-err34-c, bugprone-unchecked-string-to-number-conversion)
    const int found = std::sscanf(word.c_str(), "m%3un%3uk%3u", &shape.m, &shape.n, &shape.k);
    if (found == 3 && take(modifier)) return shape;
  }
  throw ptx::Refusal("it has no shape");
}

void Decoder::expect(std::size_t least, std::size_t most) const {
  require(op.operands.size() >= least && op.operands.size() <= most,
          "it has the wrong number of operands");
}

std::size_t Decoder::length(std::size_t argument) const {
  return argument < instruction.arguments.size() ? instruction.arguments[argument].size() : 0;
}

const ptx::Term& Decoder::term(std::size_t argument) const {
  require(length(argument) > 0, "it lacks an operand");
  return instruction.arguments[argument][0];
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static)
void Decoder::require(bool condition, const char* otherwise) const {
  if (!condition) throw ptx::Refusal(otherwise);
}

void Decoder::reaches_other_blocks() { kernel_.blocks_cooperate = true; }

void Decoder::needs(int capability, bool exactly) {
  if (kernel_.needs_that_generation || (capability <= kernel_.least_capability && !exactly)) return;
  kernel_.least_capability = capability;
  kernel_.needs_that_generation = exactly;
  kernel_.most_demanding = text(name, " at ", line_of(op.place));
}

Run per_lane(const Decoder& decoder, std::size_t sources, Scalar function) {
  decoder.expect(sources + 1);
  std::array<Operand, 4> from{};
  std::copy_n(decoder.op.operands.begin() + 1, sources, from.begin());
  return [from, function = std::move(function)](Warp& warp, const Op& op, Lanes lanes) {
    for (const unsigned lane : Each{lanes}) {
      const auto value = [&](std::size_t i) {
        return warp.address(from[i], lane) ^ Bits { from[i].negated };
      };
      warp.set(op.operands[0], lane, function({value(0), value(1), value(2), value(3)}));
    }
  };
}

}  // namespace emulator
