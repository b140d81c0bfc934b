// SPDX-License-Identifier: MIT
/// @file
/// Separates the errors of a product in FP8: quantizing the operands, summing on the tensor cores
/// with and without promotion, and rounding the result to BF16.
///
/// Needs an H100 or H200.
/// Compile: `nvcc -O3 -gencode arch=compute_90a,code=sm_90a -Isteps
/// tutorial/examples/fp8_errors.cu`

#include <cuda_bf16.h>
#include <cuda_fp8.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "include/descriptor.cuh"
#include "include/ptx/tma.cuh"
#include "include/ptx/wgmma_fp8.cuh"

using namespace gemm_steps;
using Numbers = std::vector<double>;

constexpr int kSide = 64;  // of C

// One warpgroup multiplies A by B^T, and promotes its sums after every `interval` terms. B's rows
// follow A's, and the elements come in pairs.
__global__ void multiply(const uint16_t* pairs, int k, int interval, float* c) {
  __shared__ Panel<uint16_t, 2 * kSide> tiles;
  float acc[kSide / 8][4] = {};
  float partial[kSide / 8][4] = {};
  for (int k0 = 0; k0 < k; k0 += 128) {
    for (int i = 0; i < kPanelCols; ++i) {
      tiles.at(threadIdx.x, i) = pairs[(threadIdx.x * k + k0) / 2 + i];
    }
    tma_fence();
    __syncthreads();
    wgmma_fence();
    for (int i = 0; i < kPanelCols; i += 16) {
      const bool goes_on = i > 0 || k0 % interval != 0;
      wgmma_e4m3(partial, describe(tiles, 0, i), describe(tiles, kSide, i), goes_on);
    }
    wgmma_commit();
    wgmma_wait<0>(partial);
    __syncthreads();
    if ((k0 + 128) % interval != 0) continue;
    for (int i = 0; i < kSide / 2; ++i) acc[i / 4][i % 4] += partial[i / 4][i % 4];
  }
  for (int i = 0; i < kSide / 2; ++i) {
    const int row = threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + i % 4 / 2 * 8;
    c[row * kSide + i / 4 * 8 + threadIdx.x % 4 * 2 + i % 2] = acc[i / 4][i % 4];
  }
}

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  std::exit(1);
}

Numbers product_on_gpu(const std::vector<__nv_fp8_e4m3>& operands, int k, int interval) {
  std::vector<float> c(kSide * kSide);
  uint16_t* gpu_operands = nullptr;
  float* gpu_c = nullptr;
  check(cudaMalloc(&gpu_operands, operands.size()));
  check(cudaMalloc(&gpu_c, c.size() * sizeof(float)));
  check(cudaMemcpy(gpu_operands, operands.data(), operands.size(), cudaMemcpyHostToDevice));
  multiply<<<1, 128>>>(gpu_operands, k, interval, gpu_c);
  check(cudaGetLastError());
  check(cudaMemcpy(c.data(), gpu_c, c.size() * sizeof(float), cudaMemcpyDeviceToHost));
  check(cudaFree(gpu_operands));
  check(cudaFree(gpu_c));
  return {c.begin(), c.end()};
}

Numbers product_in_fp64(const Numbers& operands, int k) {
  Numbers c(kSide * kSide);
  for (int i = 0; i < kSide * kSide; ++i) {
    const double* a = &operands[i / kSide * k];
    const double* b = &operands[(kSide + i % kSide) * k];
    for (int j = 0; j < k; ++j) c[i] += a[j] * b[j];
  }
  return c;
}

// The length of the difference, as a percentage of the length of `exact`.
double error(const Numbers& got, const Numbers& exact) {
  double difference = 0;
  double length = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    difference = std::hypot(difference, got[i] - exact[i]);
    length = std::hypot(length, exact[i]);
  }
  return 100 * difference / length;
}

void print_errors(bool positive, int k) {
  std::mt19937 random(k);
  std::normal_distribution<double> normal;
  Numbers original(2 * kSide * k);
  for (double& value : original) value = positive ? std::abs(normal(random)) : normal(random);

  // Each row is divided by its scale, so that its largest value is 448.
  for (auto row = original.begin(); row != original.end(); row += k) {
    const auto [least, most] = std::minmax_element(row, row + k);
    const double scale = std::max(-*least, *most) / 448;
    std::for_each(row, row + k, [&](double& value) { value /= scale; });
  }
  const std::vector<__nv_fp8_e4m3> quantized(original.begin(), original.end());
  const Numbers exact = product_in_fp64({quantized.begin(), quantized.end()}, k);
  Numbers rounded = exact;
  for (double& value : rounded) value = __bfloat162float(__double2bfloat16(value));

  std::printf("%-10s%6d%11.3f%%%15.3f%%%19.3f%%%8.3f%%\n", positive ? "positive" : "both", k,
              error(exact, product_in_fp64(original, k)),
              error(product_on_gpu(quantized, k, 128), exact),
              error(product_on_gpu(quantized, k, k), exact), error(rounded, exact));
}

int main() {
  check(require_wgmma());
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, 0));
  std::printf("%s: relative errors of a %d x %d x K product\n", device.name, kSide, kSide);
  std::printf("Signs          K  Quantizing  Sums, promoted  Sums, not promoted  To BF16\n");
  for (const bool positive : {false, true}) {
    for (const int k : {128, 1024, 4096, 16384}) print_errors(positive, k);
  }
}
