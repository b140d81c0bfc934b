// SPDX-License-Identifier: MIT
// Where the calls of a test run. on_gpu.cpp and on_emulator.cpp each define this.
#pragma once

#include <functional>

namespace released {

enum class Device {
  kUsual,
  kWithoutCode,  // it has no machine code for step 11 or any later one
  kIdle,         // it accepts or refuses each launch, and runs no block
};

// Runs `calls`, which use the CUDA runtime, or else skips the test and says why.
void run_on(Device device, const std::function<void()>& calls);

// Whether the usual device has all that a step needs. If not, the step may refuse it.
bool runs_every_step();

}  // namespace released
