// SPDX-License-Identifier: MIT
/// @file
/// The call that make_tensor_map spells out, for a tensor of any number of dimensions.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

#include "../check.cuh"

namespace gemm_steps {

/// One dimension of a tensor, other than the contiguous one.
struct Dimension {
  int64_t size;    ///< At least 1.
  int64_t stride;  ///< In elements, which must make a multiple of 16 bytes.
  int box = 1;     ///< How much of it one copy takes.
};

/// Describes a tensor whose rows have `cols` elements, for swizzled boxes that are 128 bytes wide.
/// `outer` lists the other dimensions from the inside out.
template <typename T, int kOuter>
cudaError_t encode_map(CUtensorMap& map, const T* data, int cols,
                       const Dimension (&outer)[kOuter]) {
  constexpr unsigned kSinceCuda12 = 12000;
  void* encode = nullptr;
  RETURN_IF_ERROR(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode, kSinceCuda12,
                                                   cudaEnableDefault, nullptr));
  if (encode == nullptr) return cudaErrorInsufficientDriver;

  cuuint64_t size[kOuter + 1] = {static_cast<cuuint64_t>(cols)};
  cuuint64_t strides[kOuter];
  cuuint32_t box[kOuter + 1] = {128 / sizeof(T)};
  cuuint32_t element_steps[kOuter + 1] = {1};
  for (int i = 0; i < kOuter; ++i) {
    size[i + 1] = outer[i].size;
    strides[i] = outer[i].stride * sizeof(T);
    box[i + 1] = outer[i].box;
    element_steps[i + 1] = 1;
  }
  const auto type = std::is_same_v<T, float>    ? CU_TENSOR_MAP_DATA_TYPE_FLOAT32
                    : std::is_same_v<T, __half> ? CU_TENSOR_MAP_DATA_TYPE_FLOAT16
                                                : CU_TENSOR_MAP_DATA_TYPE_BFLOAT16;
  const CUresult result = reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(encode)(
      &map, type, kOuter + 1, const_cast<T*>(data), size, strides, box, element_steps,
      CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
      CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  return result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue;
}

}  // namespace gemm_steps
