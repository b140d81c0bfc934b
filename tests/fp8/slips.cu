// SPDX-License-Identifier: MIT
// A plain FP8 product on the tensor cores, which makes the mistake that the variable SLIP names.
#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <cstdlib>
#include <string>

#include "include/descriptor.cuh"
#include "include/fp8.cuh"
#include "include/ptx/tma.cuh"
#include "include/ptx/wgmma_fp8.cuh"

namespace gemm_steps::slips {
namespace {

struct Slips {
  int interval;  // terms between promotions, with scales for rows
  bool ignores_stride;
  bool keeps_first_scales;
  bool rounds_totals;
};

__device__ float scale_at(Scales scales, int row, int block, Slips slips) {
  if (slips.ignores_stride) scales.col_stride = 1;
  if (slips.keeps_first_scales) block = 0;
  return scales.data[int64_t{row} * scales.row_stride + int64_t{block} * scales.col_stride];
}

// Each thread loads one row of A's tile or of B's.
__device__ void load_tiles(Panel<uint16_t, 128>& tiles, const ScaledMatmul& x, int k0) {
  const bool of_a = threadIdx.x < 64;
  const int row = (of_a ? blockIdx.y : blockIdx.x) * 64 + threadIdx.x % 64;
  const auto* from = static_cast<const uint8_t*>(of_a ? x.a : x.b);
  const auto element = [&](int k) -> uint16_t {
    const bool inside = row < (of_a ? x.m : x.n) && k < x.k;
    return inside ? from[int64_t{row} * (of_a ? x.lda : x.ldb) + k] : 0;
  };
  for (int i = 0; i < kPanelCols; ++i) {
    tiles.at(threadIdx.x, i) = element(k0 + 2 * i) | element(k0 + 2 * i + 1) << 8;
  }
  tma_fence();
}

__global__ void kernel(ScaledMatmul x, Slips slips) {
  __shared__ Panel<uint16_t, 128> tiles;
  const bool blocks = x.scaling == Scaling::kBlocks;
  const int interval = blocks ? kScaleBlock : slips.interval;
  const auto each_sum = [&](auto action) {
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      const int row =
          blockIdx.y * 64 + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + i % 4 / 2 * 8;
      const int col = blockIdx.x * 64 + i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2;
      if (row < x.m && col < x.n) action(i, row, col);
    }
  };
  float totals[32] = {};
  float partial[8][4] = {};
  for (int k0 = 0; k0 < x.k; k0 += 128) {
    load_tiles(tiles, x, k0);
    __syncthreads();
    wgmma_fence();
    for (int i = 0; i < kPanelCols; i += 16) {
      wgmma_e4m3(partial, describe(tiles, 0, i), describe(tiles, 64, i),
                 i > 0 || k0 % interval > 0);
    }
    wgmma_commit();
    wgmma_wait<0>(partial);
    __syncthreads();
    if ((k0 + 128) % interval != 0 && k0 + 128 < x.k) continue;
    each_sum([&](int i, int row, int col) {
      const int block = blocks ? k0 / kScaleBlock : 0;
      totals[i] += partial[i / 4][i % 4] * scale_at(x.a_scales, row, block, slips) *
                   scale_at(x.b_scales, blocks ? col / kScaleBlock : col, block, slips);
      if (slips.rounds_totals) totals[i] = __bfloat162float(__float2bfloat16(totals[i]));
    });
  }
  each_sum([&](int i, int row, int col) {
    static_cast<__nv_bfloat16*>(x.c)[int64_t{row} * x.ldc + col] = __float2bfloat16(totals[i]);
  });
}

}  // namespace

cudaError_t fp8(const ScaledMatmul& args, cudaStream_t stream) {
  if (!valid_arguments(args)) return cudaErrorInvalidValue;
  if (args.m == 0 || args.n == 0) return cudaSuccess;
  const std::string slip = std::getenv("SLIP");
  const int interval = slip == "never promotes" ? 1 << 30 : slip == "promotes late" ? 1024 : 128;
  const Slips slips{interval, slip == "ignores col_stride", slip == "keeps the first scales",
                    slip == "rounds its totals"};
  kernel<<<dim3((args.n + 63) / 64, (args.m + 63) / 64), 128, 0, stream>>>(args, slips);
  return cudaGetLastError();
}

}  // namespace gemm_steps::slips
