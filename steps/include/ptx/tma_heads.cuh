// SPDX-License-Identifier: MIT
/// @file
/// tma.cuh's copies for a tensor of [batch, heads, length, depth]. Needs sm_90a.
#pragma once

#include <cuda.h>

#include "mbarrier.cuh"
#include "target.cuh"

namespace gemm_steps {

/// The corner of a box.
struct HeadCorner {
  int sequence;  ///< Which sequence of the batch.
  int head;      ///< Which of its heads.
  int row;       ///< The first query or key.
  int col;       ///< The first column.
};

/// As tma_load.
__device__ inline void tma_load_head(void* to, const CUtensorMap& from, HeadCorner at,
                                     Mbarrier& barrier) {
  if constexpr (kTargetHasWgmma) {
    asm volatile(
        "cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%2, %3, %4, %5}], [%6];"
        :
        : "r"(shared_address(to)), "l"(&from), "r"(at.col), "r"(at.row), "r"(at.head),
          "r"(at.sequence), "r"(shared_address(&barrier))
        : "memory");
  } else {
    __trap();
  }
}

/// As tma_store_box.
__device__ inline void tma_store_head(const CUtensorMap& to, HeadCorner at, const void* from) {
  if constexpr (kTargetHasWgmma) {
    asm volatile(
        "cp.async.bulk.tensor.4d.global.shared::cta.bulk_group [%0, {%1, %2, %3, %4}], [%5];\n"
        "cp.async.bulk.commit_group;"
        :
        : "l"(&to), "r"(at.col), "r"(at.row), "r"(at.head), "r"(at.sequence),
          "r"(shared_address(from))
        : "memory");
  } else {
    __trap();
  }
}

}  // namespace gemm_steps
