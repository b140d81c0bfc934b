// SPDX-License-Identifier: MIT
/// @file
/// The arguments of the package's quantizer, which quantize_fp8.cu defines.
#pragma once

#include <cstdint>

namespace gemm_steps {

/// Rounds a matrix to E4M3, with one scale for each block. No size is 0, or above 2^30.
template <typename T>
struct QuantizeFp8 {
  int rows;
  int cols;
  int block_rows;  ///< 1 or 128. The last blocks may have fewer.
  int block_cols;  ///< `cols`, or 128 if that divides it. With 128 rows it is 128.
  const T* x;      ///< Row-major.
  int64_t ld;      ///< From one row of x to the next.
  void* values;    ///< Contiguous, at a multiple of 8 bytes.
  float* scales;   ///< Contiguous, with the blocks in row-major order.
};

}  // namespace gemm_steps
