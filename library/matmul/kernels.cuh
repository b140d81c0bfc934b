// SPDX-License-Identifier: MIT
/// @file
/// What the planner knows of the kernels that need no TMA: their tiles, and how to launch them.
/// Each `launch` takes a valid call that is neither empty nor gated, and has a row of blocks for
/// each slice of K.
#pragma once

#include <cuda_runtime.h>

#include "include/matmul.cuh"
#include "include/matrix.cuh"
#include "product.cuh"

/// FP32 from BF16 pieces, on Hopper's tensor cores.
namespace gemm_steps::tuned::pieces {

constexpr int kBlockM = 128;  ///< The rows of every tile.

/// The elements that one block computes at a time.
struct Tile {
  int block_n;           ///< The columns.
  bool swapped = false;  ///< Whether it is a tile of C's transpose, which suits few rows.
};

/// The tiles to choose from.
constexpr Tile kTiles[] = {{.block_n = 128}, {.block_n = 64}, {.block_n = 64, .swapped = true}};

/// pieces.cu defines it.
cudaError_t launch(int tile, int slices, const Matmul<float>& args, cudaStream_t stream);

}  // namespace gemm_steps::tuned::pieces

/// Tiles on the FP32 units.
namespace gemm_steps::tuned::fma_tiles {

/// A square of C, and who computes it.
struct Tile {
  int block;          ///< A block computes this many rows, and as many columns.
  int thread_m;       ///< A thread computes this many rows,
  int thread_n;       ///< and this many columns.
  int stages;         ///< In shared memory.
  int blocks_per_sm;  ///< The compiler must leave registers for this many.
};

/// The tiles to choose from.
constexpr Tile kTiles[] = {
    {.block = 32, .thread_m = 4, .thread_n = 4, .stages = 3, .blocks_per_sm = 8},
    {.block = 64, .thread_m = 8, .thread_n = 4, .stages = 3, .blocks_per_sm = 4},
    {.block = 128, .thread_m = 8, .thread_n = 8, .stages = 2, .blocks_per_sm = 1},
};

/// Whether a tile is for large products, and so has an SM's registers to itself.
constexpr bool is_large(Tile tile) { return tile.blocks_per_sm == 1; }

/// fma.cu defines it.
cudaError_t launch(int tile, int slices, const Matmul<float>& args, cudaStream_t stream);

}  // namespace gemm_steps::tuned::fma_tiles

/// 16-bit tiles on the tensor cores of any card, at any alignment.
namespace gemm_steps::tuned::mma_tiles {

/// A square of C.
struct Tile {
  int block;          ///< A block computes this many rows, and as many columns.
  int blocks_per_sm;  ///< The compiler must leave registers for this many.
};

/// The tiles to choose from.
constexpr Tile kTiles[] = {{.block = 32, .blocks_per_sm = 12},
                           {.block = 64, .blocks_per_sm = 5},
                           {.block = 128, .blocks_per_sm = 2}};

/// The elements that one load takes: 8, 2 or 1.
template <typename T>
int vector_size(const Product<T>& product) {
  const auto suits = [&](int count) {
    return product.a.has_vectors_of(count) && product.b.has_vectors_of(count);
  };
  return suits(8) ? 8 : suits(2) ? 2 : 1;
}

/// mma.cu defines it.
template <typename T>
cudaError_t launch(int tile, int slices, const Matmul<T>& args, cudaStream_t stream);

}  // namespace gemm_steps::tuned::mma_tiles

/// A matrix times a few vectors.
namespace gemm_steps::tuned::thin {

constexpr int kThreads = 256;          ///< In a block.
constexpr int kWarps = kThreads / 32;  ///< The same.
constexpr int kMostColumns = 4;        ///< The vectors that one block takes.

/// The widths of a patch to choose from, in threads.
constexpr int kWidths[] = {2, 4, 8, 16, 32, 64, 128, 256};

/// The blocks for which the compiler must leave registers.
__host__ __device__ constexpr int blocks_per_sm(bool k_major, int columns) {
  return k_major && columns == 1 ? 4 : 2;
}

/// The 16-byte loads that a thread has in flight.
__host__ __device__ constexpr int loads_of(bool k_major) { return k_major ? 4 : 8; }

/// The part of the matrix that a block loads at once.
struct Patch {
  int width;          ///< The threads along a stored row.
  int lines;          ///< The matrix's lines that it covers, whatever each row's shift,
  int depth;          ///< and their values of k.
  int columns;        ///< The vectors that the block takes.
  bool wide_vectors;  ///< Whether they too can be read 16 bytes at a time.
};

/// The matrix is the larger operand, and becomes the kernel's A.
template <typename T>
Product<T> product_of(const Matmul<T>& args) {
  return {args, args.m < args.n};
}

/// How many of kWidths a product can use. Only aligned rows along K can be wider than a warp.
template <typename T>
int count_widths(const Product<T>& product) {
  return product.a.k_major && product.a.has_vectors_of(16 / sizeof(T)) ? 8 : 5;
}

/// The patch whose width is kWidths[tile].
template <typename T>
Patch patch_of(int tile, const Product<T>& product) {
  constexpr int kCount = 16 / sizeof(T);
  const bool aligned = product.a.has_vectors_of(kCount);
  const int rows = kThreads / kWidths[tile] * loads_of(product.a.k_major);
  const int cols = kWidths[tile] * kCount;
  const int lost = aligned ? 0 : kCount;  // to the shift
  const int columns = product.b.lines == 1 ? 1 : kMostColumns;
  if (!product.a.k_major) return {kWidths[tile], cols - lost, rows, columns, false};
  const bool wide = aligned && product.b.k_major && product.b.has_vectors_of(kCount);
  return {kWidths[tile], rows, cols, columns, wide};
}

/// The blocks for one slice of K.
template <typename T>
double count_blocks(Patch patch, const Product<T>& product) {
  return 1.0 * product.args.batch * ceil_div(product.a.lines, patch.lines) *
         ceil_div(product.b.lines, patch.columns);
}

/// thin.cu defines it.
template <typename T>
cudaError_t launch(int tile, int slices, const Matmul<T>& args, cudaStream_t stream);

}  // namespace gemm_steps::tuned::thin

/// Batches of tiny matrices.
namespace gemm_steps::tuned::tiny {

/// A thread adds up all of K in one sum, which must be short to be accurate.
constexpr int kMostDepth = 128;

/// One for each 2 x 2 elements of C.
template <typename T>
double count_threads(const Matmul<T>& args) {
  return 1.0 * args.batch * ceil_div(args.m, 2) * ceil_div(args.n, 2);
}

/// tiny.cu defines it. It has one tile, and never slices K.
template <typename T>
cudaError_t launch(const Matmul<T>& args, cudaStream_t stream);

}  // namespace gemm_steps::tuned::tiny
