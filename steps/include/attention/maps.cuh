// SPDX-License-Identifier: MIT
/// @file
/// The tensor maps of an Attention. Each has four dimensions, so a box ends in zeros where its head
/// ends, and never reaches into the next one.
#pragma once

#include <cuda.h>
#include <cudaTypedefs.h>
#include <cuda_runtime.h>

#include <cstdint>

#include "../attention.cuh"
#include "../check.cuh"
#include "../ptx/tma_batch.cuh"
#include "../ptx/tma_heads.cuh"
#include "../tensor_map.cuh"

namespace gemm_steps {

/// How TMA finds Q, K, V or the output.
struct HeadsMap {
  CUtensorMap map;    ///< For boxes that are one Panel wide.
  int last_sequence;  ///< 0 if all sequences share one: TMA takes no stride of 0.
  int last_head;      ///< The same for the heads.

  /// Describes an aligned tensor that is not empty.
  template <typename T>
  cudaError_t describe(const StoredHeads<T>& stored, int box_rows) {
    constexpr unsigned kSinceCuda12 = 12000;
    void* encode = nullptr;
    RETURN_IF_ERROR(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &encode,
                                                     kSinceCuda12, cudaEnableDefault, nullptr));
    if (encode == nullptr) return cudaErrorInsufficientDriver;

    last_sequence = stored.batch - 1;
    last_head = stored.heads - 1;
    const Heads<const T>& tensor = stored.tensor;
    const auto count = [](int size) { return static_cast<cuuint64_t>(size); };
    const auto bytes = [&](int64_t stride) {
      return (stride == 0 ? tensor.row_stride : stride) * sizeof(T);
    };
    const cuuint64_t size[] = {count(stored.depth), count(stored.length), count(stored.heads),
                               count(stored.batch)};
    const cuuint64_t strides[] = {bytes(tensor.row_stride), bytes(tensor.head_stride),
                                  bytes(tensor.batch_stride)};
    const cuuint32_t box[] = {kPanelCols, static_cast<cuuint32_t>(box_rows), 1, 1};
    const cuuint32_t element_steps[] = {1, 1, 1, 1};
    const CUresult result = reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(encode)(
        &map, CU_TENSOR_MAP_DATA_TYPE_UINT16, 4, const_cast<T*>(tensor.data), size, strides, box,
        element_steps, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
        CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
    return result == CUDA_SUCCESS ? cudaSuccess : cudaErrorInvalidValue;
  }

  /// Starts to load a tile, and arrives at `barrier`. A whole warp calls this.
  template <typename T, int kRows, int kPanels>
  __device__ void start_load(Panel<T, kRows> (&tile)[kPanels], HeadCorner at,
                             Mbarrier& barrier) const {
    if (!elect_one()) return;
    mbarrier_arrive_expect(barrier, sizeof(tile));
    at.sequence = min(at.sequence, last_sequence);
    at.head = min(at.head, last_head);
#pragma unroll
    for (int i = 0; i < kPanels; ++i, at.col += kPanelCols)
      tma_load_head(&tile[i], map, at, barrier);
  }
};

/// What a kernel needs to move the tiles of an Attention with TMA.
struct AttentionMaps {
  HeadsMap q;       ///< For a whole tile.
  HeadsMap k;       ///< The same.
  HeadsMap v;       ///< The same.
  HeadsMap out;     ///< For a warp's 16 rows, if `stores_out`.
  bool stores_out;  ///< Whether the output is aligned, so that TMA can write it.

  /// Describes a call that has been through align_inputs(), for boxes of so many rows.
  template <typename T>
  cudaError_t describe(const Attention<T>& x, int queries, int keys) {
    RETURN_IF_ERROR(q.describe(stored_heads(x, x.q, x.heads, x.queries), queries));
    RETURN_IF_ERROR(k.describe(stored_heads(x, x.k, x.key_heads, x.keys), keys));
    RETURN_IF_ERROR(v.describe(stored_heads(x, x.v, x.key_heads, x.keys), keys));
    const Heads<const T> to{x.out.data, x.out.batch_stride, x.out.head_stride, x.out.row_stride};
    const StoredHeads<T> stored = stored_heads(x, to, x.heads, x.queries);
    stores_out = stored.aligned();
    return stores_out ? out.describe(stored, 16) : cudaSuccess;
  }
};

}  // namespace gemm_steps
