// SPDX-License-Identifier: MIT
#include <cuda_fp16.h>
#include <device_launch_parameters.h>
#include <mma.h>

#include "features.hpp"

#define DECLARE_TOTAL(name) __shared__ int name;
#define LAUNCH(kernel, ...) kernel<<<1, dim3(4, 4, 2)>>>(__VA_ARGS__)

namespace features {
namespace {

__constant__ int kOne[2] = {1, 1};

template <class T>
__global__ void exchange_kernel(const T* __restrict__ in, T* out) {
  DECLARE_TOTAL(total)
  const int lane = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const T value = __ldg(&in[lane]);
  out[lane] = __shfl_sync(~0U, value, 3, 8);
  out[32 + lane] = __shfl_up_sync(~0U, value, 2, 16);
  out[64 + lane] = __shfl_down_sync(~0U, value, 2, 16);
  out[96 + lane] = __shfl_xor_sync(~0U, value, 5);
  out[128 + lane] = static_cast<T>(__ballot_sync(~0U, lane % 4 == 0));
  if (lane == 0) total = 0;
  __syncwarp();
  atomicAdd(&total, value * kOne[lane % 2]);
  __syncwarp();
  out[160 + lane] = total;
  atomicAdd(&out[192 + lane], static_cast<T>(threadIdx.z));
}

__global__ void to_half(const float* from, half* to) {
  to[threadIdx.x] = __float2half(from[threadIdx.x]);
}

template <bool kFromShared>
__global__ void wmma_kernel(const half* a, const half* b, float* c) {
  using namespace nvcuda;  // NOLINT(google-build-using-namespace)
  __shared__ alignas(32) half a_tile[16 * 16];
  __shared__ alignas(32) half b_tile[16 * 16];
  if (kFromShared) {
    for (int i = threadIdx.x; i < 256; i += warpSize) {
      a_tile[i] = a[i];
      b_tile[i] = b[i];
    }
    __syncthreads();
  }
  wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::col_major> a_values;
  wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b_values;
  wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
  wmma::load_matrix_sync(a_values, kFromShared ? a_tile : a, 16);
  wmma::load_matrix_sync(b_values, kFromShared ? b_tile : b, 16);
  wmma::load_matrix_sync(sums, c, 16, wmma::mem_col_major);
  wmma::mma_sync(sums, a_values, b_values, sums);
  wmma::store_matrix_sync(c, sums, 16, wmma::mem_col_major);
}

template <class Offset>
__global__ void first_column_kernel(const float* matrix, int ld, float* out) {
  out[threadIdx.x] = matrix[static_cast<Offset>(threadIdx.x) * ld];
}

__global__ void diverging_kernel(const int* in, int* out) {
  int sum = 0;
#pragma unroll 1
  for (unsigned i = 0; i < threadIdx.x % 4; ++i) sum += in[i];
  if (threadIdx.x % 2 == 1) atomicAdd(&out[32 + threadIdx.x], sum);
  out[threadIdx.x] = sum;
}

template <Passage kPassage>
__global__ void numbering_kernel(int* out) {
  const unsigned block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  unsigned lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  unsigned hundreds = 100 * block;
  if constexpr (kPassage == Passage::kShared) {
    __shared__ unsigned slots[64];
    slots[threadIdx.x] = hundreds;
    hundreds = slots[lane];
  } else if constexpr (kPassage == Passage::kShuffle) {
    hundreds = __shfl_sync(__activemask(), hundreds, 0);
  }
  out[block * blockDim.x + threadIdx.x] = static_cast<int>(hundreds + lane);
}

__global__ void swap_kernel(int* out) {
  __shared__ int values[256];
  if (threadIdx.x >= 64) return;
  values[threadIdx.x] = static_cast<int>(threadIdx.x);
  __syncthreads();
  out[threadIdx.x] = values[63 - threadIdx.x];
}

__global__ void spinning_kernel(const int* in, int* out, int times) {
  for (int i = 0; i < times; ++i) atomicAdd(out, *in);
}

__launch_bounds__(128) __global__ void empty_kernel();
__launch_bounds__(128) __global__ void empty_kernel() {}

}  // namespace

int exchange(const int* lane_values, int* out) {
  LAUNCH(exchange_kernel, lane_values, out);
  return cudaGetLastError();
}

int column_major_wmma(const float* a, const float* b, float* c, bool from_shared) {
  half* halves = nullptr;
  if (cudaMalloc(&halves, 512 * sizeof(half)) != cudaSuccess) return cudaGetLastError();
  ::features::to_half<<<1, 256>>>(a, halves);
  features::to_half<<<1, 256>>>(b, halves + 256);
  if (from_shared) {
    wmma_kernel<(2 > 1)><<<1, 32>>>(halves, halves + 256, c);
  } else {
    (wmma_kernel<false>)<<<1, 32>>>(halves, halves + 256, c);
  }
  cudaFree(halves);
  return cudaGetLastError();
}

int launch(unsigned grid_y, unsigned threads, int shared_bytes, bool ask_for_it) {
  cudaFuncSetAttribute(empty_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                       ask_for_it ? shared_bytes : 48 * 1024);
  empty_kernel<<<dim3{1, grid_y}, threads, shared_bytes>>>();
  return cudaGetLastError();
}

int leak() {
  char* first = nullptr;
  char* second = nullptr;
  cudaMallocAsync(&first, 1000, nullptr);
  cudaMallocAsync(&second, 500, nullptr);
  cudaFreeAsync(first, nullptr);
  return cudaGetLastError();
}

int first_column(const float* matrix, int rows, int ld, float* out, bool wide) {
  (wide ? first_column_kernel<int64_t> : first_column_kernel<int>)<<<1, rows>>>(matrix, ld, out);
  return cudaGetLastError();
}

int diverge(const int* in, int* out) {
  diverging_kernel<<<1, 32>>>(in, out);
  return cudaGetLastError();
}

int swap_beside_spare_warp(int* out) {
  swap_kernel<<<1, 96>>>(out);
  return cudaGetLastError();
}

int number_threads(unsigned threads, Passage passage, int* out) {
  using enum Passage;
  const auto kernel = passage == kNone     ? numbering_kernel<kNone>
                      : passage == kShared ? numbering_kernel<kShared>
                                           : numbering_kernel<kShuffle>;
  kernel<<<dim3(4, 3, 2), threads>>>(out);
  return cudaGetLastError();
}

int launch_with_static(int dynamic_bytes) {
  swap_kernel<<<1, 64, dynamic_bytes>>>(nullptr);
  return cudaSuccess;
}

int spin(const int* in, int* out, int times) {
  spinning_kernel<<<1, 1>>>(in, out, times);
  return cudaGetLastError();
}

int use_stream(StreamUse use, void* given, int* out) {
  using enum StreamUse;
  auto* stream = static_cast<cudaStream_t>(given);
  cudaStream_t side = nullptr;
  cudaEvent_t event = nullptr;
  if (use >= kForkAndJoin) cudaStreamCreate(&side);
  cudaEventCreate(&event);
  cudaEventRecord(event, stream);
  if (use == kForkAndJoin || use == kForkOnly) cudaStreamWaitEvent(side, event);
  if (use == kMemset) cudaMemset(out, 0, sizeof(int));
  swap_kernel<<<1, 64, 0, use == kDefault || use >= kForkAndJoin ? side : stream>>>(out);
  cudaEventRecord(event, side);
  if (use == kForkAndJoin || use == kJoinOnly) cudaStreamWaitEvent(stream, event);
  if (use == kSynchronize) cudaStreamSynchronize(stream);
  return cudaGetLastError();
}

}  // namespace features
