// SPDX-License-Identifier: MIT
// The operands that wgmma and tcgen05.mma read from shared memory. Their descriptors agree in every
// field that is read here.
#pragma once

#include <vector>

#include "../access.hpp"
#include "../machine.hpp"

namespace emulator {

// An operand is made of atoms: 8 rows of `span` bytes each.
class Descriptor {
 public:
  explicit Descriptor(std::uint64_t bits);

  // The offset in shared memory of the 16 bytes at `byte` of row `row`.
  [[nodiscard]] std::uint32_t chunk(unsigned row, unsigned byte, bool rows_run_along_k) const;

 private:
  unsigned start_, leading_, stride_, span_;
};

// A tile of A or of B.
struct SharedOperand {
  Descriptor descriptor;
  Type type;
  bool k_major;
  unsigned extent;  // A's rows, or B's columns
  unsigned depth;
};

// Reads operands from one block's shared memory, on behalf of some work.
struct OperandReader {
  std::vector<const Thread*> starters;  // each must be sure that the operands are there
  Block& block;
  Claim work;

  // Element (i, k), where i is below the operand's extent, goes to i * i_step + k * k_step.
  void read(const SharedOperand& operand, float* matrix, unsigned i_step, unsigned k_step) const;
};

}  // namespace emulator
