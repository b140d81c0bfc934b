// SPDX-License-Identifier: MIT
/// @file
/// The launchers that the files of this folder call in each other. Those of the kernels take a
/// valid call that is not empty.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "include/grouped.cuh"
#include "plans.cuh"

namespace gemm_steps::tuned {

/// The kernel for groups that cut the rows of A and C, which are a layer's tokens.
namespace token_tiles {
/// kernel.cuh has it.
cudaError_t launch(GroupedPlan plan, const Grouped<__half>& args, Fused fused, cudaStream_t stream);
/// The same in BF16.
cudaError_t launch(GroupedPlan plan, const Grouped<__nv_bfloat16>& args, Fused fused,
                   cudaStream_t stream);
}  // namespace token_tiles

/// The kernel for groups that cut K.
namespace weight_gradient {
/// weight_gradient.cu has it.
template <typename T>
cudaError_t launch(GroupedPlan plan, const Grouped<T>& args, cudaStream_t stream);
}  // namespace weight_gradient

/// Chooses the kernel and the plan for any call, on any card. Only Hopper can fuse anything.
template <typename T>
cudaError_t run_grouped(const Grouped<T>& args, Fused fused, cudaStream_t stream);

}  // namespace gemm_steps::tuned
