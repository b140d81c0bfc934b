// SPDX-License-Identifier: MIT
/// @file
/// The library's layer with 4-bit weights. It is step 28 on every GPU from Ampere on, except for
/// many tokens on Hopper. Those get the library's own kernel, in int4_linear/kernel.cuh.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <iterator>

#include "include/check.cuh"
#include "include/int4_linear.cuh"
#include "include/launch/device.cuh"
#include "include/launch/plan.cuh"
#include "include/launch/with_tile.cuh"
#include "include/ptx/target.cuh"
#include "int4_linear/kernel.cuh"
#include "int4_linear/plans.cuh"

namespace gemm_steps {

namespace int4_weights {
cudaError_t int4_linear(const Int4Linear<__half>& args, cudaStream_t stream);
cudaError_t int4_linear(const Int4Linear<__nv_bfloat16>& args, cudaStream_t stream);
}  // namespace int4_weights

namespace tuned {
namespace {

template <typename T>
cudaError_t on_hopper(const Int4Linear<T>& args, cudaStream_t stream) {
  int sm_count = 0;
  RETURN_IF_ERROR(count_sms(sm_count));
  const auto time = [&](Plan plan) { return hopper_int4::estimate_time(plan, args, sm_count); };
  const Plan plan = choose_plan(std::size(hopper_int4::kTiles), time);
  if (hopper_int4::estimate_step_time(args, sm_count) < time(plan)) {
    return int4_weights::int4_linear(args, stream);
  }
  return with_tile<std::size(hopper_int4::kTiles)>(plan.tile, [&](auto index) {
    return hopper_int4::launch_tile<hopper_int4::Config<T, index>>(args, plan.team, stream);
  });
}

template <typename T>
cudaError_t launch(const Int4Linear<T>& args, cudaStream_t stream) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  const bool has_many_tokens = args.m > hopper_int4::kTokensOfStep && args.n > 0 && args.k > 0;
  if (has_many_tokens && require_wgmma() == cudaSuccess) return on_hopper(args, stream);
  return int4_weights::int4_linear(args, stream);
}

}  // namespace

/// C = A * transpose(W), with W packed by pack_int4(). See include/int4_linear.cuh.
cudaError_t int4_linear(const Int4Linear<__half>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

/// The same in BF16.
cudaError_t int4_linear(const Int4Linear<__nv_bfloat16>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

}  // namespace tuned
}  // namespace gemm_steps
