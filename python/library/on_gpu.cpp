// SPDX-License-Identifier: MIT
// The backend of the installed package.
#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

#include "backend.hpp"

namespace binding {
namespace {

bool has_context() {
  static const auto get_current = [] {
    constexpr unsigned kSinceCuda12 = 12000;
    void* function = nullptr;
    cudaGetDriverEntryPointByVersion("cuCtxGetCurrent", &function, kSinceCuda12, cudaEnableDefault);
    return reinterpret_cast<PFN_cuCtxGetCurrent_v4000>(function);
  }();
  CUcontext context = nullptr;
  return get_current != nullptr && get_current(&context) == CUDA_SUCCESS && context != nullptr;
}

// A thread that has launched nothing has no context yet. Any other keeps the one that it has, which
// may be a green context: cudaSetDevice would put the primary one in its place.
cudaError_t use_device(int device) {
  int current = -1;
  const bool ready = has_context() && cudaGetDevice(&current) == cudaSuccess && current == device;
  return ready ? cudaSuccess : cudaSetDevice(device);
}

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
