// SPDX-License-Identifier: MIT
// An operation's slips.cu is a reader's kernel, which makes the mistake that $SLIP names.
#pragma once

#include <cstdlib>
#include <functional>

#include "common/backend/emulator_backend.hpp"
#include "common/judge/judge.hpp"

namespace tests {

// One case of that kernel, on the emulator.
inline harness::Finding examine_slip(const char* slip, const harness::Case& test) {
  setenv("SLIP", slip, 1);
  harness::EmulatorBackend emulator;
  const harness::Step& kernel = harness::find_step("your_kernel");
  return examine(emulator, kernel.launcher(emulator.target(), test.problem.dtype), test);
}

// What the judge says of it. For speed, only the `wanted` cases run, and the others count as
// passed.
inline harness::Judgement judge_slip(const char* slip, harness::DType dtype,
                                     const std::function<bool(const harness::Case&)>& wanted) {
  return judge(harness::find_step("your_kernel"), dtype, [&](const harness::Case& test) {
    return wanted(test) ? examine_slip(slip, test) : harness::Finding{};
  });
}

}  // namespace tests
