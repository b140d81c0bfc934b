// SPDX-License-Identifier: MIT
/// @file
/// The tensor maps of an Attention. Each has four dimensions, so a box ends in zeros where its head
/// ends, and never reaches into the next one.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include <cstdint>

#include "../attention.cuh"
#include "../check.cuh"
#include "../hopper/encode_map.cuh"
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
  cudaError_t encode(const StoredHeads<T>& stored, int box_rows) {
    last_sequence = stored.batch - 1;
    last_head = stored.heads - 1;
    const Heads<const T>& tensor = stored.tensor;
    const auto stride = [&](int64_t given) { return given == 0 ? tensor.row_stride : given; };
    return encode_map(map, tensor.data, stored.depth,
                      {{stored.length, tensor.row_stride, box_rows},
                       {stored.heads, stride(tensor.head_stride)},
                       {stored.batch, stride(tensor.batch_stride)}});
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
  cudaError_t encode(const Attention<T>& x, int queries, int keys) {
    RETURN_IF_ERROR(q.encode(stored_heads(x, x.q, x.heads, x.queries), queries));
    RETURN_IF_ERROR(k.encode(stored_heads(x, x.k, x.key_heads, x.keys), keys));
    RETURN_IF_ERROR(v.encode(stored_heads(x, x.v, x.key_heads, x.keys), keys));
    const Heads<const T> to{x.out.data, x.out.batch_stride, x.out.head_stride, x.out.row_stride};
    const StoredHeads<T> stored = stored_heads(x, to, x.heads, x.queries);
    stores_out = stored.aligned();
    return stores_out ? out.encode(stored, 16) : cudaSuccess;
  }
};

}  // namespace gemm_steps
