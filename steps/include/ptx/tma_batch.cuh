// SPDX-License-Identifier: MIT
/// @file
/// tma.cuh's copies for a batch of matrices, whose tensor map has a third dimension. Needs sm_90a.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "mbarrier.cuh"
#include "target.cuh"

namespace gemm_steps {

/// The corner of a box.
struct BoxCorner {
  int matrix;  ///< Which matrix of the batch.
  int row;     ///< The first row.
  int col;     ///< The first column.
};

/// True in one lane of the warp, all of which must call it. Unlike a test of `threadIdx`, it shows
/// the compiler that one thread goes on alone, so TMA's operands can stay in per-warp registers.
__device__ inline bool elect_one() {
  uint32_t elected = 0;
  if constexpr (kTargetHasWgmma || kTargetHasTcgen05) {
    asm volatile("{\n.reg .pred p;\nelect.sync _|p, 0xffffffff;\nselp.u32 %0, 1, 0, p;\n}"
                 : "=r"(elected));
  }
  return elected != 0;
}

/// Asks L2 to fetch a box. It is only a hint, so it is safe while another kernel writes the box.
__device__ inline void tma_prefetch_box(const CUtensorMap& from, BoxCorner at) {
  if constexpr (kTargetHasWgmma) {
    asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];"
                 :
                 : "l"(&from), "r"(at.col), "r"(at.row), "r"(at.matrix));
  }
}

/// Starts to fetch a tensor map, so that the first copy need not wait for it.
__device__ inline void tma_prefetch_map(const CUtensorMap& map) {
  if constexpr (kTargetHasWgmma) asm volatile("prefetch.tensormap [%0];" ::"l"(&map));
}

/// As tma_load, or with `blocks` of 2 as tma_load_multicast.
__device__ inline void tma_load_box(void* to, const CUtensorMap& from, BoxCorner at,
                                    Mbarrier& barrier, int blocks = 1) {
  if constexpr (!kTargetHasWgmma) {
    __trap();
  } else if (blocks == 1) {
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes "
        "[%0], [%1, {%2, %3, %4}], [%5];"
        :
        : "r"(shared_address(to)), "l"(&from), "r"(at.col), "r"(at.row), "r"(at.matrix),
          "r"(shared_address(&barrier))
        : "memory");
  } else {
    constexpr uint16_t kBothBlocks = 3;
    asm volatile(
        "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
        ".multicast::cluster [%0], [%1, {%2, %3, %4}], [%5], %6;"
        :
        : "r"(shared_address(to)), "l"(&from), "r"(at.col), "r"(at.row), "r"(at.matrix),
          "r"(shared_address(&barrier)), "h"(kBothBlocks)
        : "memory");
  }
}

/// As tma_store_box. With `add`, L2 adds the box to what is there, in the map's type.
__device__ inline void tma_store_box(const CUtensorMap& to, BoxCorner at, const void* from,
                                     bool add) {
  if constexpr (!kTargetHasWgmma) {
    __trap();
  } else if (add) {
    asm volatile(
        "cp.reduce.async.bulk.tensor.3d.global.shared::cta.add.bulk_group "
        "[%0, {%1, %2, %3}], [%4];\n"
        "cp.async.bulk.commit_group;"
        :
        : "l"(&to), "r"(at.col), "r"(at.row), "r"(at.matrix), "r"(shared_address(from))
        : "memory");
  } else {
    asm volatile(
        "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [%0, {%1, %2, %3}], [%4];\n"
        "cp.async.bulk.commit_group;"
        :
        : "l"(&to), "r"(at.col), "r"(at.row), "r"(at.matrix), "r"(shared_address(from))
        : "memory");
  }
}

}  // namespace gemm_steps
