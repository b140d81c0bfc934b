// SPDX-License-Identifier: MIT
// Launchers for what no step uses and a reader may. Each returns a cudaError_t.
#pragma once

#include <cstdint>

namespace features {

// Seven rows of 32: a shuffle of each kind, a ballot, a sum by atomics and a 3-D thread number.
int exchange(const int* lane_values, int* out);

// C = A * B + C, all 16 x 16 and column-major, by WMMA from shared or from global memory.
int column_major_wmma(const float* a, const float* b, float* c, bool from_shared);

// An empty kernel with __launch_bounds__(128).
int launch(unsigned grid_y, unsigned threads, int shared_bytes, bool ask_for_it);

// Allocates 1000 and then 500 bytes, and frees the first.
int leak();

// Copies the first element of each row to `out`, with offsets of 32 or of 64 bits.
int first_column(const float* matrix, int rows, int ld, float* out, bool wide);

// Lane l loads l % 4 times in a loop. Then the odd lanes store, and after that all do.
int diverge(const int* in, int* out);

// Two warps swap values through shared memory, and a third returns at once.
int swap_beside_spare_warp(int* out);

// A grid of 4 x 3 x 2 blocks. Each thread writes 100 times its block's number plus its lane, after
// it has passed that through shared memory or through a shuffle, or through neither.
enum class Passage : std::uint8_t { kNone, kShared, kShuffle };
int number_threads(unsigned threads, Passage passage, int* out);

// A kernel with 1 KiB of static shared memory.
int launch_with_static(int dynamic_bytes);

// A kernel that adds up in[0] as often as it is told.
int spin(const int* in, int* out, int times);

enum class StreamUse : std::uint8_t {
  kGiven,
  kDefault,
  kMemset,
  kSynchronize,
  kForkAndJoin,
  kForkOnly,
  kJoinOnly
};
int use_stream(StreamUse use, void* given, int* out);

}  // namespace features
