// SPDX-License-Identifier: MIT
/// @file
/// Step 19's programmatic dependent launch, for a kernel that also runs on cards that lack it.
#pragma once

#include <cuda_runtime.h>

#include "../check.cuh"
#include "../ptx/overlap.cuh"
#include "../ptx/target.cuh"

namespace gemm_steps {

/// Launches `kernel` as `<<<grid, block, bytes, stream>>>` would. From compute capability 9.0 on it
/// may start while the kernel before it still runs, so it must call wait_for_earlier_kernels().
template <typename... Parameters, typename... Arguments>
static cudaError_t launch_dependent(void (*kernel)(Parameters...), dim3 grid, dim3 block, int bytes,
                                    cudaStream_t stream, const Arguments&... arguments) {
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  cudaLaunchConfig_t config{};
  config.gridDim = grid;
  config.blockDim = block;
  config.dynamicSmemBytes = bytes;
  config.stream = stream;
  config.attrs = &overlap;
  config.numAttrs = require_target(90) == cudaSuccess ? 1 : 0;  // older code does not wait
  RETURN_IF_ERROR(cudaLaunchKernelEx(&config, kernel, arguments...));
  return cudaSuccess;
}

}  // namespace gemm_steps
