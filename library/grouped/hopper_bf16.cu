// SPDX-License-Identifier: MIT
/// @file
/// The kernels of kernel.cuh in BF16. Each type has a file, so that they compile side by side.

#include "kernel.cuh"

namespace gemm_steps::tuned::token_tiles {

cudaError_t launch(GroupedPlan plan, const Grouped<__nv_bfloat16>& args, Fused fused,
                   cudaStream_t stream) {
  return launch_plan(plan, args, fused, stream);
}

}  // namespace gemm_steps::tuned::token_tiles
