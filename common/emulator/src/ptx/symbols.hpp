// SPDX-License-Identifier: MIT
// Gives each name and number in a kernel its place: a row, or an address in some memory.
#pragma once

#include <map>
#include <utility>

#include "module.hpp"

namespace emulator {

class Symbols {
 public:
  Symbols(const Module& module, Kernel& kernel);

  // Lays out the parameters and the frame of the function whose names are to be resolved next.
  void enter(const ptx::Function& function, const ptx::Body& body, Routine& routine);

  // A register that is read before any instruction has named it starts as NaN.
  Operand resolve(const ptx::Term& term, std::size_t scope, bool is_read);
  [[nodiscard]] bool is_in_frame(std::string_view name, std::size_t scope) const;
  [[nodiscard]] bool is_predicate(std::string_view name, std::size_t scope) const;
  [[nodiscard]] bool module_includes(std::string_view header) const;

  // Places dynamic shared memory after the static variables.
  void finish();

 private:
  Operand constant(Bits value);
  Operand resolve_register(const ptx::Variable& variable, std::string_view name, bool is_read);
  Operand resolve_shared(const ptx::Variable& variable, Bits offset);
  Operand resolve_special(std::string_view name);
  [[nodiscard]] const ptx::Variable* find(std::string_view name, std::size_t scope) const;
  [[nodiscard]] std::uint32_t next_shared_address() const;
  std::uint32_t new_row();

  const Module& module_;
  Kernel& kernel_;
  const ptx::Function* function_ = nullptr;
  const ptx::Body* body_ = nullptr;
  Routine* routine_ = nullptr;
  std::map<std::uint32_t, std::uint32_t> constant_rows_;
  std::map<std::uint32_t, std::uint32_t> shared_rows_;
  std::map<std::pair<const ptx::Variable*, std::string>, Operand> registers_;
  std::map<const ptx::Variable*, Bits> frame_offsets_;
  std::map<const ptx::Variable*, Bits> addresses_;
  std::vector<Constant> dynamic_addresses_;  // from the start of dynamic shared memory
  std::uint32_t shared_end_ = 0;
};

}  // namespace emulator
