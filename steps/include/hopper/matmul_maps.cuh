// SPDX-License-Identifier: MIT
/// @file
/// The tensor maps of a Matmul. Each has the batch as its third dimension.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include "../check.cuh"
#include "../matmul.cuh"
#include "../matmul/batch.cuh"
#include "../tensor_map.cuh"
#include "encode_map.cuh"

namespace gemm_steps {

/// As make_tensor_map, for the `count` matrices of a batch. A stride of 0 makes that one matrix.
/// A box is 128 bytes wide: 64 elements of 16 bits, or 32 of `float`.
template <typename T>
cudaError_t make_batch_map(CUtensorMap& map, Batch<T> batch, int count, int box_rows) {
  const Matrix<T> matrix = batch.first;
  if (matrix.rows == 0 || matrix.cols == 0 || box_rows == 0) return cudaSuccess;
  const bool several = count > 1 && batch.stride != 0;
  const Dimension matrices = several ? Dimension{count, batch.stride} : Dimension{1, matrix.ld};
  return encode_map(map, matrix.data, matrix.cols, {{matrix.rows, matrix.ld, box_rows}, matrices});
}

/// What a kernel needs to move the tiles of a Matmul with TMA.
struct MatmulMaps {
  CUtensorMap a;     ///< For a whole tile of a K-major A, or else for one panel.
  CUtensorMap rest;  ///< Step 19's short box, for the rows of a K-major A's partial tile.
  CUtensorMap b;     ///< For half a tile of a K-major B, or else for one panel.
  CUtensorMap up;    ///< The same for the second half of a gated B.
  CUtensorMap c;     ///< For 16 rows of one panel, if `stores_c`.
  bool stores_c;     ///< Whether C is 16-bit and aligned, so that TMA can write it.
};

/// Describes a call's matrices for tiles of block_m x block_n.
template <typename T>
cudaError_t make_matmul_maps(MatmulMaps& maps, const Matmul<T>& args, const Operands<T>& operands,
                             int block_m, int block_n) {
  maps = {};
  const int a_rows = args.transpose_a ? kPanelCols : block_m;
  const int rest_rows = args.transpose_a ? 0 : args.m % block_m;
  const int b_rows = args.transpose_b ? block_n / 2 : kPanelCols;
  RETURN_IF_ERROR(make_batch_map(maps.a, operands.a, args.batch, a_rows));
  RETURN_IF_ERROR(make_batch_map(maps.rest, operands.a, args.batch, rest_rows));
  RETURN_IF_ERROR(make_batch_map(maps.b, operands.b, args.batch, b_rows));
  RETURN_IF_ERROR(make_batch_map(maps.up, operands.up, args.batch, args.gated ? b_rows : 0));
  const Batch<T> c = output_of<T>(args);
  maps.stores_c = !args.fp32_output && c.first.aligned() && (args.batch == 1 || c.stride % 8 == 0);
  return make_batch_map(maps.c, c, args.batch, maps.stores_c ? 16 : 0);
}

}  // namespace gemm_steps
