// SPDX-License-Identifier: MIT
#include "symbols.hpp"

#include <algorithm>

#include "../machine.hpp"
#include "../text.hpp"
#include "special_registers.hpp"

namespace emulator {
namespace {

// Shared variables start on a multiple of this, with a gap between them, so that an index which
// runs off one does not land in the next.
constexpr std::uint32_t kSharedSpacing = 1024;
constexpr std::size_t kMaxArgumentBytes = 32764;

Slot place_after(std::size_t& end, const ptx::Variable& variable) {
  const Slot slot{round_up(end, variable.alignment), variable.bytes};
  end = slot.offset + slot.bytes;
  return slot;
}

}  // namespace

Symbols::Symbols(const Module& module, Kernel& kernel) : module_(module), kernel_(kernel) {
  kernel.constants.push_back({kZeroRow, 0});
  kernel.shared.push_back({"shared memory", 0, 0});
  kernel.arguments = allocate(kMaxArgumentBytes);
}

void Symbols::enter(const ptx::Function& function, const ptx::Body& body, Routine& routine) {
  function_ = &function;
  body_ = &body;
  routine_ = &routine;
  const auto add_to_frame = [&](const ptx::Variable& variable) {
    const Slot slot = place_after(routine.frame_bytes, variable);
    frame_offsets_[&variable] = slot.offset;
    return slot;
  };
  if (&routine == &kernel_.routines.front()) {
    routine.frame = constant(kStackStart);
    for (const ptx::Variable& parameter : function.parameters) {
      kernel_.parameters.push_back(place_after(kernel_.argument_bytes, parameter));
      addresses_[&parameter] =
          address_of(kernel_.arguments.get()) + kernel_.parameters.back().offset;
    }
  } else {
    routine.frame.low = new_row();
    routine.results = function.results.size();
    for (const auto* list : {&function.results, &function.parameters}) {
      for (const ptx::Variable& variable : *list) routine.slots.push_back(add_to_frame(variable));
    }
  }
  for (const std::string_view space : {".param", ".local"}) {  // an overrun then leaves the frame
    for (const ptx::Scope& scope : body.scopes) {
      for (const auto& [name, variable] : scope.variables) {
        if (variable.space == space) add_to_frame(variable);
      }
    }
  }
  if (kernel_.argument_bytes > kMaxArgumentBytes || routine.frame_bytes > kMaxStackBytes) {
    throw ptx::Refusal("its parameters or local arrays are larger than a GPU allows");
  }
}

const ptx::Variable* Symbols::find(std::string_view name, std::size_t scope) const {
  const std::string_view stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  for (;; scope = body_->scopes[scope].parent) {
    const auto& variables = body_->scopes[scope].variables;
    if (const auto found = variables.find(name); found != variables.end()) return &found->second;
    const auto range = variables.find(stem);
    if (range != variables.end() && range->second.space == ".reg") return &range->second;
    if (scope == 0) break;
  }
  for (const auto* list : {&function_->results, &function_->parameters}) {
    for (const ptx::Variable& variable : *list) {
      if (variable.name == name) return &variable;
    }
  }
  const auto found = module_.variables.find(name);
  return found != module_.variables.end() ? &found->second : nullptr;
}

bool Symbols::is_in_frame(std::string_view name, std::size_t scope) const {
  return frame_offsets_.contains(find(name, scope));
}

bool Symbols::is_predicate(std::string_view name, std::size_t scope) const {
  const ptx::Variable* variable = find(name, scope);
  return variable != nullptr && variable->is_predicate;
}

bool Symbols::module_includes(std::string_view header) const {
  return std::ranges::any_of(module_.files,
                             [header](const auto& file) { return file.second.ends_with(header); });
}

std::uint32_t Symbols::new_row() {
  routine_->rows.push_back(kernel_.rows);
  return kernel_.rows++;
}

Operand Symbols::constant(Bits value) {
  const auto row_for = [this](std::uint32_t half) {
    if (half == 0) return kZeroRow;
    const auto [found, is_new] = constant_rows_.try_emplace(half, kernel_.rows);
    if (is_new) kernel_.constants.push_back({kernel_.rows++, half});
    return found->second;
  };
  return {row_for(static_cast<std::uint32_t>(value)),
          row_for(static_cast<std::uint32_t>(value >> 32))};
}

Operand Symbols::resolve_register(const ptx::Variable& variable, std::string_view name,
                                  bool is_read) {
  if (variable.element_bytes == 0) throw ptx::Refusal("it has a register of 128 bits");
  const auto [found, is_new] = registers_.try_emplace({&variable, std::string(name)});
  Operand& operand = found->second;
  if (!is_new) return operand;
  operand.low = new_row();
  if (variable.element_bytes == 8) operand.high = new_row();
  for (const std::uint32_t row : {operand.low, operand.high}) {
    if (is_read && row != kZeroRow) kernel_.constants.push_back({row, ~0U});
  }
  return operand;
}

// The first variable lies where it does on the card, whatever alignment it asks for: from 9.0 on,
// that is after the driver's own 1 KiB.
std::uint32_t Symbols::next_shared_address() const {
  if (shared_end_ == 0) return module_.target >= 90 ? 1024 : 0;
  return static_cast<std::uint32_t>(round_up(shared_end_ + kSharedSpacing, kSharedSpacing));
}

Operand Symbols::resolve_shared(const ptx::Variable& variable, Bits offset) {
  if (variable.bytes == 0) {
    kernel_.shared.front().name = plain_name(variable.name);
    dynamic_addresses_.push_back({kernel_.rows, static_cast<std::uint32_t>(offset)});
    return {kernel_.rows++};
  }
  if (!addresses_.contains(&variable)) {
    const std::size_t start = next_shared_address();
    if (start + variable.bytes > SharedMemory::kBytes / 2) {
      throw ptx::Refusal(text("`", plain_name(variable.name), "` does not fit in shared memory"));
    }
    place_after(kernel_.static_shared_bytes, variable);
    addresses_[&variable] = start;
    shared_end_ = static_cast<std::uint32_t>(start + variable.bytes);
    kernel_.shared.push_back({plain_name(variable.name), static_cast<std::uint32_t>(start),
                              static_cast<std::uint32_t>(variable.bytes)});
  }
  const auto address = static_cast<std::uint32_t>(addresses_[&variable] + offset);
  const auto [found, is_new] = shared_rows_.try_emplace(address, kernel_.rows);
  if (is_new) kernel_.shared_addresses.push_back({kernel_.rows++, address});
  return {found->second};
}

Operand Symbols::resolve_special(std::string_view name) {
  const auto [found, is_new] = registers_.try_emplace({nullptr, std::string(name)});
  if (is_new) {
    auto value = special_register(name);
    if (!value) {
      registers_.erase(found);
      throw ptx::Refusal(text("`", name, "` is not known"));
    }
    found->second.low = kernel_.rows++;
    kernel_.specials.push_back({found->second.low, std::move(value)});
  }
  return found->second;
}

Operand Symbols::resolve(const ptx::Term& term, std::size_t scope, bool is_read) {
  if (term.name.empty()) return constant(term.negated ? Bits{term.value == 0} : term.value);
  if (term.name == "_") return {kSinkRow};
  const ptx::Variable* variable = find(term.name, scope);
  if (variable != nullptr && variable->space == ".shared")
    return resolve_shared(*variable, term.value);
  if (addresses_.contains(variable)) return constant(addresses_[variable] + term.value);
  Operand operand;
  if (frame_offsets_.contains(variable)) {
    operand = routine_->frame;
    operand.offset = frame_offsets_[variable];
  } else if (variable != nullptr && variable->space == ".reg") {
    operand = resolve_register(*variable, term.name, is_read);
  } else if (module_.addresses.contains(term.name)) {
    return constant(module_.addresses.at(term.name) + term.value);
  } else {
    operand = resolve_special(term.name);
  }
  operand.offset += term.value;
  operand.negated = term.negated;
  return operand;
}

void Symbols::finish() {
  const std::uint32_t start = next_shared_address();
  kernel_.shared.front().offset = start;
  for (const auto [row, offset] : dynamic_addresses_)
    kernel_.shared_addresses.push_back({row, start + offset});
}

}  // namespace emulator
