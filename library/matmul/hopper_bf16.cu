// SPDX-License-Identifier: MIT
/// @file
/// The kernels of kernel.cuh in BF16. Each type has a file, so that they compile side by side.

#include "kernel.cuh"

namespace gemm_steps::tuned::hopper_matmul {

cudaError_t run_plan(Plan plan, int slices, const Matmul<__nv_bfloat16>& args,
                     cudaStream_t stream) {
  return launch_plan(plan, slices, args, stream);
}

}  // namespace gemm_steps::tuned::hopper_matmul
