// SPDX-License-Identifier: MIT
// A reader's file, written against every name of the released steps/include/. If it stops building
// or computing, mend the header and not this file.
#include "include/allocator.cuh"
#include "include/attention.cuh"
#include "include/check.cuh"
#include "include/descriptor.cuh"
#include "include/experts.cuh"
#include "include/fp8.cuh"
#include "include/fragments.cuh"
#include "include/grouped.cuh"
#include "include/int4_linear.cuh"
#include "include/matmul.cuh"
#include "include/matrix.cuh"
#include "include/ptx/bulk_copy.cuh"
#include "include/ptx/cluster.cuh"
#include "include/ptx/cp_async.cuh"
#include "include/ptx/cp_async_word.cuh"
#include "include/ptx/mbarrier.cuh"
#include "include/ptx/mma.cuh"
#include "include/ptx/named_barrier.cuh"
#include "include/ptx/overlap.cuh"
#include "include/ptx/pairs.cuh"
#include "include/ptx/redux.cuh"
#include "include/ptx/special.cuh"
#include "include/ptx/target.cuh"
#include "include/ptx/tcgen05.cuh"
#include "include/ptx/tma.cuh"
#include "include/ptx/tma_batch.cuh"
#include "include/ptx/tma_heads.cuh"
#include "include/ptx/wgmma.cuh"
#include "include/ptx/wgmma_fp8.cuh"
#include "include/ptx/wgmma_layouts.cuh"
#include "include/ptx/wgmma_registers.cuh"
#include "include/repack.cuh"
#include "include/scratch.cuh"
#include "include/tensor_map.cuh"

using namespace gemm_steps;

// Names that a reader may well have taken. They turn ambiguous if a released header brings them in.
enum Taken { Corner, Epilogue, Ring, Schedule, Stage, Team };
static_assert(Corner + Epilogue + Ring + Schedule + Stage + Team == 15);

static_assert(kMaxSize == 1 << 30 && kPanelCols == 64);
static_assert(kTarget == 90 || !kTargetHasWgmma);
static_assert(ceil_div(9, 4) == 3 && padded_row(9) == 16 && padded_row(513) == 576);
static_assert(sizeof(Mbarrier::state) == 8);
static_assert(sizeof(Panel<__half, 8>::values) == 1024 && alignof(Panel<__half, 8>) == 1024);

namespace gemm_steps::reader {

// One warp computes 16 x 16 elements of C.
__global__ void gemm_kernel(float alpha, Matrix<const __half> a, Matrix<const __half> b, float beta,
                            Matrix<__half> c) {
  __shared__ __align__(16) __half tiles[2][16][16];
  const int row0 = 16 * blockIdx.y;
  const int col0 = 16 * blockIdx.x;
  const int row = threadIdx.x % 16;
  const int col = threadIdx.x / 16 * 8;
  float sums[2][4] = {};
  for (int k0 = 0; k0 < a.cols; k0 += 16) {
    const Matrix<const __half> windows[2] = {a.window(row0, k0), b.window(k0, col0)};
    for (int i = 0; i < 2; ++i) {
      const bool inside = windows[i].contains(row, col);
      cp_async_16(&tiles[i][row][col], inside ? &windows[i].at(row, col) : windows[i].data, inside);
    }
    cp_async_commit();
    cp_async_wait<0>();
    __syncthreads();
    uint32_t from_a[4];
    uint32_t from_b[4];
    ldmatrix_x4(from_a, &tiles[0][row][col]);
    ldmatrix_x4_trans(from_b, &tiles[1][row][col]);
    mma_16x8x16<__half>(sums[0], from_a, from_b[0], from_b[1]);
    mma_16x8x16<__half>(sums[1], from_a, from_b[2], from_b[3]);
    __syncthreads();
  }
  store_fragments(sums, alpha, beta, c, row0, col0);
}

cudaError_t gemm(int m, int n, int k, float alpha, const __half* a, int lda, const __half* b,
                 int ldb, float beta, __half* c, int ldc, cudaStream_t stream = nullptr) {
  if (!valid_shape(m, n, k, lda, ldb, ldc)) return cudaErrorInvalidValue;
  if (m == 0 || n == 0) return cudaSuccess;
  RETURN_IF_ERROR(require_target(80));
  Matrix<const __half> matrix_a{a, m, k, lda};
  Matrix<const __half> matrix_b{b, k, n, ldb};
  Scratch scratch_a(stream);
  Scratch scratch_b(stream);
  if (!matrix_a.aligned()) RETURN_IF_ERROR(repack(matrix_a, scratch_a, stream));
  if (!matrix_b.aligned()) RETURN_IF_ERROR(repack(matrix_b, scratch_b, stream));
  gemm_kernel<<<dim3(ceil_div(n, 16), ceil_div(m, 16)), 32, 0, stream>>>(
      alpha, matrix_a, matrix_b, beta, Matrix<__half>{c, m, n, ldc});
  return cudaGetLastError();
}

// The rest is compiled and never run: the steps' own tests run these functions.

template <typename T>
__device__ void use_fragments(float (&sums)[8][4], Matrix<T> c) {
  const float2 pair = unpack<T>(read_pair<false>(c, 0, 0));
  write_pair<false>(c, 0, 0, pack<T>(pair.x, pair.y));
  if (!holds_whole_pairs(c, 0, 0, 16, 64) || !c.rows_aligned(4) || c.ld < c.cols) return;
  scale_fragments<true>(sums, 2.0f, 0.5f, c, 0, 0);
  write_fragments<true>(sums, c, c.rows - 16, 0);
}

template <typename T>
__global__ void __launch_bounds__(384, 1)
    hopper_kernel(const __grid_constant__ CUtensorMap map, Matrix<T> c) {
  __shared__ Panel<T, 64> panel;
  __shared__ Mbarrier barrier;
  mbarrier_init(barrier, 3);
  mbarrier_init_fence();
  cluster_meet();
  wait_for_earlier_kernels();
  if (warp_index() >= 8) {
    warpgroup_shrink_registers<40>();
    mbarrier_arrive(barrier);
    mbarrier_arrive_at(barrier, 1);
    mbarrier_arrive_expect(barrier, sizeof(panel));
    tma_load(&panel, map, 0, 0, barrier);
    tma_load_multicast<2>(&panel, map, 0, 0, barrier);
    return;
  }
  warpgroup_grow_registers<232>();
  mbarrier_wait(barrier, 0);

  Descriptor descriptor{shared_address(&panel), 0, 0};
  descriptor.start += descriptor.leading_offset + descriptor.stride_offset;
  float sums[8][4] = {};
  wgmma_fence();
  wgmma_async<T>(sums, descriptor.bits(), describe(panel, 0, 0), true);
  wgmma_commit();
  wgmma_wait<0>(sums);
  use_fragments(sums, c);

  const uint32_t pairs[4] = {};
  stmatrix_x4(&panel.at(0, 0), pairs);
  in_block(1, panel.values[0][0]) = panel.at(0, 0);
  tma_fence();
  cluster_sync();
  store_panel(c, 0, 0, panel);
  tma_store_box(map, 0, 0, &panel);
  tma_store_wait<0>();
  let_next_kernel_start();
}

template <typename T>
__global__ void __launch_bounds__(128, 1)
    late_kernel(const __grid_constant__ CUtensorMap map, float* out) {
  __shared__ Panel<T, 64> panel;
  __shared__ Mbarrier barrier;
  cp_async_4(&panel, out);
  cp_async_arrive(barrier);
  if (elect_one()) {
    tma_prefetch_map(map);
    tma_prefetch_box(map, BoxCorner{0, 0, 0});
    tma_load_box(&panel, map, BoxCorner{}, barrier);
    tma_load_box(&panel, map, BoxCorner{}, barrier, 2);
    tma_store_box(map, BoxCorner{}, &panel, true);
    tma_load_head(&panel, map, HeadCorner{0, 0, 0, 0}, barrier);
    tma_store_head(map, HeadCorner{}, &panel);
  }

  uint64_t a = describe(panel, 0, 0);
  uint64_t b = a;
  uint32_t pairs[1][4] = {{fma_pairs<T>(kPowerOfTwo<T, 1>, 0, 0)}};
  float sums[16][4] = {};
  pin_descriptors(a, b);
  pin_registers(pairs);
  pin_registers(sums);
  wgmma_fence();
  wgmma_add<T, true, false>(sums, a, b);
  wgmma_from_registers<T, true>(sums, pairs[0], b, true);
  wgmma_e4m3(sums, a, b, true);
  wgmma_commit();
  wgmma_wait<0>(sums);
  stmatrix_x4_trans(&panel, pairs[0]);
  *out = fast_exp2(sums[0][0]) + fast_reciprocal(sums[0][1]) + fast_tanh(sums[0][2]);
}

template <typename Args>
size_t bytes_if_valid(const Args& args) {
  return valid_arguments(args) ? workspace_bytes(args) : 0;
}

size_t use_arguments(const __half* x, __half* y) {
  Matmul<__half> layer{8, 8, 8, x, 8, x, 8, y, 8, 1.0f, 0.0f};
  layer.transpose_a = layer.transpose_b = layer.gated = layer.fp32_output = false;
  layer.stride_a = layer.stride_b = layer.stride_c = layer.batch;
  layer.bias = x;
  layer.activation = Activation::kGeluTanh;
  layer.workspace = nullptr;
  const Storage stored = has_epilogue(layer) ? storage_of_a(layer) : storage_of_b(layer, true);

  const Scales scales{nullptr, 1, 1};
  const ScaledMatmul scaled{8, 8, kScaleBlock,      x,      128,   x, 128,
                            y, 8, Scaling::kBlocks, scales, scales};

  const Heads<const __half> in = contiguous_heads(x, 1, 8, 64);
  const Attention<__half> heads{1,    1,   0, 8, 8, 64, in, in, in, contiguous_heads(y, 1, 8, 64),
                                true, 1.0f};

  const PackedInt4<__half> packed = pack_int4(kInt4Strip, kInt4Group, {}, std::vector<__half>{});
  const Int4Linear<__half> narrow{1, 16, 128, x, 128, packed.weights.data(), packed.scales.data(),
                                  y, 16};
  if (!valid_arguments(narrow) || key_heads_of(heads) != 1 || scale_of(heads) != 1) return 0;
  return stored.copy_bytes() + bytes_if_valid(layer) + bytes_if_valid(scaled) +
         bytes_if_valid(heads);
}

cudaError_t launch_hopper_kernel(Matrix<const __nv_bfloat16> a, cudaStream_t stream) {
  RETURN_IF_ERROR(require_wgmma());
  cudaFuncAttributes probe{};
  RETURN_IF_ERROR(cudaFuncGetAttributes(&probe, target_probe<>));
  Scratch scratch(stream);
  Matrix<__nv_bfloat16> c{nullptr, 64, 64, 64};
  RETURN_IF_ERROR(scratch.allocate(c.data, 64 * 64));
  repack_kernel<<<1, 32, 0, stream>>>(a, c);
  CUtensorMap map;
  RETURN_IF_ERROR(make_tensor_map(map, c, 64));
  hopper_kernel<<<2, 384, 0, stream>>>(map, c);
  late_kernel<__half><<<1, 128, 0, stream>>>(map, nullptr);
  return cudaGetLastError();
}

}  // namespace gemm_steps::reader
