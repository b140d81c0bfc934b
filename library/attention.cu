// SPDX-License-Identifier: MIT
/// @file
/// The library's attention, on any GPU from Ampere on.
///
/// - Decoding, and any call that no step takes, gets the library's own kernel:
/// attention/kernel.cuh.
/// - Many queries get step 30 on Hopper and step 29 elsewhere, unless they would leave most SMs
///   idle, or the library's kernel is estimated to be faster for another reason.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "attention/launch.cuh"
#include "attention/plans.cuh"
#include "include/attention.cuh"
#include "include/check.cuh"
#include "include/launch/device.cuh"
#include "include/matrix.cuh"
#include "include/ptx/target.cuh"

namespace gemm_steps {

namespace attention {
cudaError_t attention(const Attention<__half>& args, cudaStream_t stream);
cudaError_t attention(const Attention<__nv_bfloat16>& args, cudaStream_t stream);
}  // namespace attention
namespace hopper_attention {
cudaError_t attention(const Attention<__half>& args, cudaStream_t stream);
cudaError_t attention(const Attention<__nv_bfloat16>& args, cudaStream_t stream);
}  // namespace hopper_attention

namespace tuned {
namespace {

constexpr int kFewQueries = 16;  // with which a step's tile of 128 would be nearly all padding

template <typename T>
cudaError_t launch(Attention<T> args, cudaStream_t stream) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (args.batch == 0 || args.heads == 0 || args.queries == 0) return cudaSuccess;
  args.key_heads = key_heads_of(args);
  const bool on_hopper = require_wgmma() == cudaSuccess;
  if (!on_hopper) RETURN_IF_ERROR(require_target(80));
  split_keys::Gpu gpu{0, on_hopper || require_target(90) == cudaSuccess};
  RETURN_IF_ERROR(count_sms(gpu.sm_count));

  const bool has_too_many_rows = 1.0 * args.batch * args.heads * args.queries > kMaxSize;
  const bool step_takes_it = args.key_lengths == nullptr && (on_hopper || !args.causal_from_end);
  const split_keys::Plan plan = split_keys::choose_plan(args, gpu.sm_count);
  const auto step_is_faster = [&] {
    if (args.queries <= kFewQueries) return false;
    if (workspace_bytes(args) != 0) return true;  // many queries repay the step's aligned copies
    return split_keys::estimate_step_time(args, gpu.sm_count, on_hopper) <=
           split_keys::estimate_time(plan, args, gpu.sm_count);
  };
  if (step_takes_it && (has_too_many_rows || step_is_faster())) {
    return on_hopper ? hopper_attention::attention(args, stream)
                     : gemm_steps::attention::attention(args, stream);
  }
  if (has_too_many_rows) return cudaErrorInvalidConfiguration;
  return split_keys::launch_plan(plan, args, gpu, stream);
}

}  // namespace

/// out = softmax(scale * Q * K^T) * V, for each head of each sequence. See include/attention.cuh.
cudaError_t attention(const Attention<__half>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

/// The same in BF16.
cudaError_t attention(const Attention<__nv_bfloat16>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

}  // namespace tuned
}  // namespace gemm_steps
