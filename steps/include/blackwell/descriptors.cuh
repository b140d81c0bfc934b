// SPDX-License-Identifier: MIT
/// @file
/// tcgen05.mma takes three descriptors: one for each operand, and one for the product itself.
#pragma once

#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "../descriptor.cuh"
#include "../tensor_map.cuh"

namespace gemm_steps {

/// An operand's descriptor is wgmma's, with one more bit that says which generation it is for.
template <typename T, int kRows>
__device__ uint64_t describe_operand(const Panel<T, kRows>& panel, unsigned row, unsigned col) {
  constexpr uint64_t kForTcgen05 = uint64_t{1} << 46;
  return describe(panel, row, col) | kForTcgen05;
}

/// The instruction descriptor of a product with kM x kN sums in FP32, whose operands are row-major.
/// It says what wgmma says in its name.
template <typename T, int kM, int kN>
__device__ constexpr uint32_t describe_product() {
  constexpr uint32_t kFp32Sums = 1 << 4;
  constexpr uint32_t kType = std::is_same_v<T, __half> ? 0 : 1;  // of A, and then of B
  constexpr uint32_t kRowsOfBRunAlongN = 1 << 16;
  return kFp32Sums | kType << 7 | kType << 10 | kRowsOfBRunAlongN | kN / 8 << 17 | kM / 16 << 24;
}

}  // namespace gemm_steps
