// SPDX-License-Identifier: MIT
// Runs the warps of a launch, in turns. Of a warp's lanes, those that are furthest behind in the
// code run next, together; ptx/layout.hpp says why diverged lanes then meet again.
#pragma once

#include <cstdint>

#include "machine.hpp"

namespace emulator {

// What the runtime knows of a launch, beside `launch()`.
struct Start {
  bool overlaps = false;   // it may begin before the earlier kernels have ended
  std::uint64_t room = 0;  // the blocks that fit on the GPU at once
  int registers = 0;       // for each thread; 0 if ptxas was not asked
};

// Runs `launch()`.
void run_launch(const Kernel& kernel, const Start& start);

// These are for instructions, about some of the running warp's active lanes.
void jump(Warp& warp, Lanes lanes, std::uint32_t target);
// Until something marks them as runnable. `what` names the instruction.
void sleep(Warp& warp, const Op& op, Lanes lanes, const char* what);
// They may be waiting in a loop for another thread, which must then get a turn.
void note_polling(Warp& warp, Lanes lanes, bool global);

// Lets every other warp run before this one's next instruction.
void end_turn(Warp& warp);

}  // namespace emulator
