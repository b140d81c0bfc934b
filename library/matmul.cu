// SPDX-License-Identifier: MIT
/// @file
/// The library's matmul. matmul/routes.cuh lists the ways to compute a call, and matmul/costs.cuh
/// estimates their times. This file takes the fastest, and launches it.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <type_traits>

#include "can_allocate.cuh"
#include "include/check.cuh"
#include "include/launch/device.cuh"
#include "include/matmul.cuh"
#include "include/ptx/target.cuh"
#include "matmul/chunks.cuh"
#include "matmul/costs.cuh"
#include "matmul/kernels.cuh"
#include "matmul/plans.cuh"
#include "matmul/routes.cuh"
#include "matmul/slices.cuh"

namespace gemm_steps {

namespace mma {
cudaError_t gemm(int m, int n, int k, float alpha, const __half* a, int lda, const __half* b,
                 int ldb, float beta, __half* c, int ldc, cudaStream_t stream);
}
namespace tile_choice {
cudaError_t gemm(int m, int n, int k, float alpha, const float* a, int lda, const float* b, int ldb,
                 float beta, float* c, int ldc, cudaStream_t stream);
}
namespace epilogues {
cudaError_t matmul(const Matmul<__half>& args, cudaStream_t stream);
cudaError_t matmul(const Matmul<__nv_bfloat16>& args, cudaStream_t stream);
}  // namespace epilogues
namespace stream_k {
cudaError_t matmul(const Matmul<__half>& args, cudaStream_t stream);
cudaError_t matmul(const Matmul<__nv_bfloat16>& args, cudaStream_t stream);
}  // namespace stream_k

namespace tuned {
namespace {

// Steps 10 and 21 take only one plain product, in a grid of limited height. But on a large one
// they are faster than the kernels that take everything.
template <typename T>
bool suits_a_step(int block, int slices, const Matmul<T>& x) {
  constexpr int kMostRows = 1 << 21;
  return block == 128 && slices == 1 && x.batch == 1 && x.m < kMostRows && !x.transpose_a &&
         !x.transpose_b && !has_epilogue(x);
}

template <typename T, typename Gemm>
cudaError_t call_step(Gemm gemm, const Matmul<T>& x, cudaStream_t stream) {
  return gemm(x.m, x.n, x.k, x.alpha, x.a, x.lda, x.b, x.ldb, x.beta, static_cast<T*>(x.c), x.ldc,
              stream);
}

template <typename T>
cudaError_t multiply(Route route, const Matmul<T>& args, cudaStream_t stream) {
  const int tile = route.plan.tile;
  const int slices = route.slices;
  if (route.kernel == Kernel::kThin) return thin::launch(tile, slices, args, stream);
  if (route.kernel == Kernel::kTiny) return tiny::launch(args, stream);
  if constexpr (std::is_same_v<T, float>) {
    if (route.kernel == Kernel::kPieces) return pieces::launch(tile, slices, args, stream);
    if (suits_a_step(fma_tiles::kTiles[tile].block, slices, args))
      return call_step(tile_choice::gemm, args, stream);
    return fma_tiles::launch(tile, slices, args, stream);
  } else {
    if (route.kernel == Kernel::kHopper)
      return hopper_matmul::run_plan(route.plan, slices, args, stream);
    if (route.kernel == Kernel::kAmpere)
      return tile == kStreamK ? stream_k::matmul(args, stream) : epilogues::matmul(args, stream);
    if constexpr (std::is_same_v<T, __half>) {
      if (suits_a_step(mma_tiles::kTiles[tile].block, slices, args))
        return call_step(mma::gemm, args, stream);
    }
    return mma_tiles::launch(tile, slices, args, stream);
  }
}

// The estimates take longer than the rest of a call. So each thread remembers its recent choices,
// each under all that an estimate reads.
template <typename T>
std::optional<Route> remembered_route(const Matmul<T>& x, Card card) {
  const auto offset = [](const T* data) {
    return static_cast<int>(reinterpret_cast<uintptr_t>(data) % 16);
  };
  using Key = std::array<int64_t, 18>;
  const Key key{x.m,
                x.n,
                x.k,
                x.batch,
                x.lda,
                x.ldb,
                x.stride_a,
                x.stride_b,
                offset(x.a),
                offset(x.b),
                x.transpose_a,
                x.transpose_b,
                x.gated,
                x.fp32_output,
                static_cast<int>(x.activation),
                card.sms,
                card.has_scratch,
                static_cast<int>(card.tensor_cores)};
  constexpr size_t kMostChoices = 4096;
  thread_local std::map<Key, std::optional<Route>> choices;
  if (choices.size() == kMostChoices) choices.clear();
  const auto [choice, is_new] = choices.try_emplace(key);
  if (is_new) choice->second = choose_route(x, card, [](Route) { return true; });
  return choice->second;
}

template <typename T>
cudaError_t launch(Matmul<T> args, cudaStream_t stream) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (args.activation == Activation::kCustom) return cudaErrorNotSupported;
  if (args.m == 0 || args.n == 0 || args.batch == 0) return cudaSuccess;
  args = simplified(args);

  Card card{0, Kernel::kHopper};
  if (require_wgmma() != cudaSuccess) {
    RETURN_IF_ERROR(require_target(std::is_same_v<T, __nv_bfloat16> ? 80 : 75));
    card.tensor_cores = require_target(80) == cudaSuccess ? Kernel::kAmpere : Kernel::kMma;
  }
  RETURN_IF_ERROR(count_sms(card.sms));
  RETURN_IF_ERROR(can_allocate(card.has_scratch, args.allocator));
  // A call with a workspace keeps away from the pool.
  if (args.allocator == nullptr && args.workspace != nullptr) card.has_scratch = false;
  const std::optional<Route> route = remembered_route(args, card);
  return route ? run_route(*route, args, stream) : cudaErrorInvalidConfiguration;
}

}  // namespace

template <typename T>
cudaError_t run_route(Route route, const Matmul<T>& args, cudaStream_t stream) {
  const auto run_kernel = [&](const Matmul<T>& call) { return multiply(route, call, stream); };
  if (!has_second_pass(route, args)) return run_kernel(args);
  return multiply_in_slices(args, route.slices, stream, [&](const Matmul<T>& sums) {
    return multiply_in_chunks(sums, route.chunks, stream, run_kernel);
  });
}

/// @cond
template cudaError_t run_route(Route, const Matmul<float>&, cudaStream_t);
template cudaError_t run_route(Route, const Matmul<__half>&, cudaStream_t);
template cudaError_t run_route(Route, const Matmul<__nv_bfloat16>&, cudaStream_t);
/// @endcond

/// C = activation(alpha * A * B + bias) + beta * C. See include/matmul.cuh.
cudaError_t matmul(const Matmul<float>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

/// The same in FP16.
cudaError_t matmul(const Matmul<__half>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

/// The same in BF16, which needs compute capability 8.0.
cudaError_t matmul(const Matmul<__nv_bfloat16>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

}  // namespace tuned
}  // namespace gemm_steps
