// SPDX-License-Identifier: MIT
#include <cuda_runtime.h>

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>

#include "device.hpp"

void released::run_on(Device device, const std::function<void()>& calls) {
  if (device == Device::kIdle) SKIP("only the emulator can launch a kernel and not run it");
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) SKIP("this needs a GPU");
  // With both set, the driver will neither load machine code nor compile any.
  const bool without_code = std::getenv("CUDA_FORCE_PTX_JIT") != nullptr &&
                            std::getenv("CUDA_DISABLE_PTX_JIT") != nullptr;
  if (without_code != (device == Device::kWithoutCode)) {
    SKIP(
        "CUDA_FORCE_PTX_JIT=1 and CUDA_DISABLE_PTX_JIT=1 are for the [refused] test, and no other");
  }
  calls();
}

bool released::runs_every_step() {
  int major = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0);
  return major == 9;
}
