// SPDX-License-Identifier: MIT
/// @file
/// The kernels of kernel.cuh in FP16. Each type has a file, so that they compile side by side.

#include "kernel.cuh"

namespace gemm_steps::tuned::token_tiles {

cudaError_t launch(GroupedPlan plan, const Grouped<__half>& args, Fused fused,
                   cudaStream_t stream) {
  return launch_plan(plan, args, fused, stream);
}

}  // namespace gemm_steps::tuned::token_tiles
