// SPDX-License-Identifier: MIT
/// @file
/// The library's grouped products. Hopper has two kernels of its own, and other cards use step 32.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "can_allocate.cuh"
#include "grouped/launchers.cuh"
#include "grouped/plans.cuh"
#include "include/check.cuh"
#include "include/grouped.cuh"
#include "include/ptx/target.cuh"

namespace gemm_steps {

namespace grouped {
cudaError_t grouped(const Grouped<__half>& args, cudaStream_t stream);
cudaError_t grouped(const Grouped<__nv_bfloat16>& args, cudaStream_t stream);
}  // namespace grouped

namespace tuned {

template <typename T>
cudaError_t run_plan(GroupedPlan plan, const Grouped<T>& args, Fused fused, cudaStream_t stream) {
  if (args.transpose_a) return weight_gradient::launch(plan, args, stream);
  return token_tiles::launch(plan, args, fused, stream);
}

template <typename T>
cudaError_t run_grouped(const Grouped<T>& args, Fused fused, cudaStream_t stream) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (args.m == 0 || args.n == 0 || (args.transpose_a && args.groups == 0)) return cudaSuccess;
  if (require_wgmma() != cudaSuccess) return gemm_steps::grouped::grouped(args, stream);
  GroupedPlan plan = choose_plan(args, fused);
  if (plan.draws_tiles) {
    bool has_scratch = false;
    RETURN_IF_ERROR(can_allocate(has_scratch, args.allocator));
    plan.draws_tiles = has_scratch;
  }
  return run_plan(plan, args, fused, stream);
}

/// @cond
template cudaError_t run_plan(GroupedPlan, const Grouped<__half>&, Fused, cudaStream_t);
template cudaError_t run_plan(GroupedPlan, const Grouped<__nv_bfloat16>&, Fused, cudaStream_t);
template cudaError_t run_grouped(const Grouped<__half>&, Fused, cudaStream_t);
template cudaError_t run_grouped(const Grouped<__nv_bfloat16>&, Fused, cudaStream_t);
/// @endcond

/// Products of unequal sizes, in one launch. See include/grouped.cuh.
cudaError_t grouped(const Grouped<__half>& args, cudaStream_t stream = nullptr) {
  return run_grouped(args, {}, stream);
}

/// The same in BF16.
cudaError_t grouped(const Grouped<__nv_bfloat16>& args, cudaStream_t stream = nullptr) {
  return run_grouped(args, {}, stream);
}

}  // namespace tuned
}  // namespace gemm_steps
