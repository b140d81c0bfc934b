// SPDX-License-Identifier: MIT
/// @file
/// The traffic of a whole GEMM, from one block's trace on the emulator.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "common/explain/explain.hpp"
#include "emulator/emulator.hpp"

namespace explain {

/// What all the blocks of all the kernels ask of memory.
struct Traffic {
  double wavefronts = 0;      ///< passes through L1 and shared memory, each of up to 128 bytes
  double global_bytes = 0;    ///< loaded from and stored to global memory, whichever cache has them
  double uncached_bytes = 0;  ///< the part that cannot hit in L1: stores, `cp.async` and TMA
  bool uses_wgmma = false;    ///< whether tensor cores read their inputs from shared memory
  double store_bytes = 0;     ///< the part of `global_bytes` that is stored
  double store_lines = 0;     ///< the 128-byte lines that ordinary stores touch, request by request
};

/// A scaled-up trace.
struct Trace {
  Traffic traffic;                         ///< of the whole problem
  int depth = 0;                           ///< the K of the deepest run
  char along = 'k';                        ///< the size that was cut to that depth
  emulator::Result run;                    ///< that run, of each kernel's first block or cluster
  std::vector<emulator::Launch> launches;  ///< of the whole problem, with no counts
};

/// The blocks of a grid or a cluster, or the threads of a block.
double volume(const std::array<unsigned, 3>& size);

/// The launch whose blocks run the most instructions between them.
const emulator::Launch& busiest_launch(const emulator::Result& run);

/// A line's passes through the data path of L1 and shared memory. A global request takes one for
/// each 128-byte cache line. `cp.async` and TMA fill shared memory by another way.
double wavefronts_of(const emulator::LineCounts& line);

/// Runs the first block at two short depths, and extends the line through them to the whole K.
/// @param question the step and the problem
/// @param gpu the compute capability and the SM count to imitate
/// @throws harness::UsageError if even that is past the question's limit
/// @throws std::runtime_error if the emulator finds a fault
Trace trace_step(const Question& question, const emulator::Options& gpu);

/// What was run, in words.
std::string describe(const Trace& trace);

}  // namespace explain
