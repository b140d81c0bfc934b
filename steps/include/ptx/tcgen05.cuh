// SPDX-License-Identifier: MIT
/// @file
/// The tensor cores of a B200, and their tensor memory. Needs sm_100a. None of this has run on a
/// GPU: it has been assembled, and checked on the emulator.
///
/// `kBlocks` is 1, or 2 where the two blocks of a cluster work as a pair. All the calls of one
/// kernel must give the same number.
#pragma once

#include <cuda.h>

#include <cstdint>

#include "mbarrier.cuh"
#include "target.cuh"
#include "tma_batch.cuh"  // for elect_one, which picks the thread that starts the products

namespace gemm_steps {

constexpr int kTmemLoadCols = 16;  ///< The columns that tmem_load reads.

/// Tensor memory has 128 lanes of 512 columns, and each cell holds 32 bits. This is the address of
/// the cell that lies so many lanes and columns from `corner`.
__device__ inline uint32_t tmem_at(uint32_t corner, int lane, int col) {
  return corner + (lane << 16) + col;
}

/// A whole warp takes 32, 64, 128, 256 or 512 columns, and writes their address to `corner`, which
/// is in shared memory. In a pair, one warp of each block must call this.
template <int kBlocks>
__device__ void tmem_allocate(uint32_t& corner, int cols) {
  if constexpr (kTargetHasTcgen05) {
    asm volatile("tcgen05.alloc.cta_group::%2.sync.aligned.shared::cta.b32 [%0], %1;"
                 :
                 : "r"(shared_address(&corner)), "r"(cols), "n"(kBlocks)
                 : "memory");
  } else {
    __trap();
  }
}

/// A whole warp gives those columns back. A block must do so before it exits.
template <int kBlocks>
__device__ void tmem_free(uint32_t corner, int cols) {
  if constexpr (kTargetHasTcgen05) {
    asm volatile("tcgen05.dealloc.cta_group::%2.sync.aligned.b32 %0, %1;"
                 :
                 : "r"(corner), "r"(cols), "n"(kBlocks)
                 : "memory");
  }
}

/// A whole warp reads 32 lanes from `address` on, one for each of its threads, and waits for them.
/// Warp w of a block can reach only the lanes from 32 * (w % 4) on.
__device__ inline void tmem_load(float (&to)[kTmemLoadCols], uint32_t address) {
  if constexpr (kTargetHasTcgen05) {
    asm volatile(
        "tcgen05.ld.sync.aligned.32x32b.x16.b32 "
        "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15}, [%16];\n"
        "tcgen05.wait::ld.sync.aligned;"
        : "=f"(to[0]), "=f"(to[1]), "=f"(to[2]), "=f"(to[3]), "=f"(to[4]), "=f"(to[5]), "=f"(to[6]),
          "=f"(to[7]), "=f"(to[8]), "=f"(to[9]), "=f"(to[10]), "=f"(to[11]), "=f"(to[12]),
          "=f"(to[13]), "=f"(to[14]), "=f"(to[15])
        : "r"(address)
        : "memory");
  } else {
    __trap();
  }
}

/// One thread starts sums += A * B for 16 values of k, or sums = A * B if `accumulate` is false.
/// `sums` is in tensor memory. blackwell/descriptors.cuh makes the three descriptors.
template <int kBlocks>
__device__ void tcgen05_mma(uint32_t sums, uint64_t a, uint64_t b, uint32_t product,
                            bool accumulate) {
  if constexpr (kTargetHasTcgen05) {
    asm volatile(
        "{\n"
        ".reg .pred keep;\n"
        "setp.ne.b32 keep, %4, 0;\n"
        "tcgen05.mma.cta_group::%5.kind::f16 [%0], %1, %2, %3, keep;\n"
        "}"
        :
        : "r"(sums), "l"(a), "l"(b), "r"(product), "r"(static_cast<int>(accumulate)), "n"(kBlocks)
        : "memory");
  } else {
    __trap();
  }
}

/// Has `barrier` get one arrival once all of this thread's products so far are done. The thread
/// does not wait. In a pair, each block's barrier gets one.
template <int kBlocks>
__device__ void tcgen05_commit(Mbarrier& barrier) {
  if constexpr (kTargetHasTcgen05 && kBlocks == 1) {
    asm volatile("tcgen05.commit.cta_group::1.mbarrier::arrive::one.shared::cluster.b64 [%0];"
                 :
                 : "r"(shared_address(&barrier))
                 : "memory");
  } else if constexpr (kTargetHasTcgen05) {
    constexpr uint16_t kBothBlocks = 0b11;
    asm volatile(
        "tcgen05.commit.cta_group::2.mbarrier::arrive::one.shared::cluster.multicast::cluster.b64 "
        "[%0], %1;"
        :
        : "r"(shared_address(&barrier)), "h"(kBothBlocks)
        : "memory");
  }
}

/// Keeps this thread's earlier uses of tensor memory before the arrival or barrier that follows.
__device__ inline void tcgen05_fence_before_sync() {
  if constexpr (kTargetHasTcgen05) asm volatile("tcgen05.fence::before_thread_sync;" ::: "memory");
}

/// Keeps this thread's later products and loads after the wait or barrier that it has just passed.
__device__ inline void tcgen05_fence_after_sync() {
  if constexpr (kTargetHasTcgen05) asm volatile("tcgen05.fence::after_thread_sync;" ::: "memory");
}

/// As tma_load, in either block of a pair. The box lands in the caller's shared memory, but its
/// bytes are credited to the barrier that has the same place in the pair's first block.
__device__ inline void tma_load_in_pair(void* to, const CUtensorMap& from, int row, int col,
                                        Mbarrier& barrier) {
  if constexpr (kTargetHasTcgen05) {
    // A shared address has its block's rank from this bit up.
    constexpr uint32_t kSecondBlock = 1 << 24;
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.cta_group::2 "
        "[%0], [%1, {%2, %3}], [%4];"
        :
        : "r"(shared_address(to)), "l"(&from), "r"(col), "r"(row),
          "r"(shared_address(&barrier) & ~kSecondBlock)
        : "memory");
  } else {
    __trap();
  }
}

}  // namespace gemm_steps
