// SPDX-License-Identifier: MIT
// The backend of the installed package.
#include <cuda_runtime_api.h>

#include "backend.hpp"
#include "queries.hpp"

namespace binding {
namespace {

Outcome launch(const Call& call) {
  cudaError_t status = use_device(call.device);
  if (status == cudaSuccess) {
    status = static_cast<cudaError_t>(call.entry->run(call.args, call.allocator, call.stream));
  }
  if (status == cudaSuccess) return {};
  return {cudaGetErrorString(status), status == cudaErrorNoKernelImageForDevice};
}

int capability(int device) {
  int major = 0;
  int minor = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
  return 10 * major + minor;
}

}  // namespace
}  // namespace binding

const binding::Backend* gemm_steps_backend() {
  static const binding::Backend backend{false, binding::entries(), binding::launch,
                                        binding::capability};
  return &backend;
}
