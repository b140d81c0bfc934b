// SPDX-License-Identifier: MIT
/// @file
/// The backend that needs no GPU.
#pragma once

#include "common/backend/backend.hpp"
#include "common/backend/host_tensors.hpp"
#include "common/registry/step.hpp"
#include "emulator/emulator.hpp"

namespace harness {

/// Whether `STRICT=1` holds a reader's code to the rules that GPUs forgive.
/// @throws UsageError if it has another value than 0 or 1
bool reader_is_strict();

/// Keeps tensors in host memory and runs the steps on the emulator.
class EmulatorBackend : public Backend {
 public:
  [[nodiscard]] Target target() const override { return Target::kEmulator; }
  [[nodiscard]] int capability() const override { return options.card.capability; }
  [[nodiscard]] double free_bytes() const override;
  Memory allocate(size_t bytes) override { return emulator::allocate(bytes); }
  void fill(const Tensor& tensor) override { fill_on_host(tensor); }
  Tally compare(const Comparison& comparison) override { return compare_on_host(comparison); }
  Outcome run(const Launcher& launcher, const Call& call) override;
  std::string stream_misuse(const Launcher& launcher, const Call& call) override {
    return run(launcher, call).stream_misuse;
  }

  /// Sets the options for a step. A reader's kernel is warned where one of ours would be stopped,
  /// and what it allocates lasts from call to call.
  void suit(const Step& step);

  emulator::Options options;  ///< for the runs to come
  emulator::Result last_run;  ///< all that the emulator saw of the latest one
};

}  // namespace harness
