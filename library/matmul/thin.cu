// SPDX-License-Identifier: MIT
/// @file
/// A matrix times one vector, or a few. Each element of the matrix is used once, so shared memory
/// has nothing to save, and all that counts is to keep many 16-byte loads in flight.
///
/// The block's threads cover a patch of the matrix as it is stored, and move it along K. A wide
/// patch suits long rows. At the end, the threads that share a line add up their sums.
///
/// Rows need not be aligned. Rows that are 8 apart start at the same offset from a 16-byte
/// boundary. So a thread takes only such rows, and shifts its loads by that offset.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstdint>
#include <type_traits>

#include "../k_slice.cuh"
#include "finish.cuh"
#include "include/launch/dependent.cuh"
#include "include/ptx/target.cuh"
#include "include/ptx/tma_batch.cuh"
#include "include/tiles/divisor.cuh"
#include "kernels.cuh"
#include "product.cuh"

namespace gemm_steps::tuned::thin {
namespace {

template <typename T>
constexpr int kCount = 16 / sizeof(T);  // the elements of one load
template <typename T>
using Loaded = Vector<T, kCount<T>>;

// The elements by which a row starts past a 16-byte boundary.
template <typename T>
__device__ int shift_of(const T* row) {
  return reinterpret_cast<uintptr_t>(row) % 16 / sizeof(T);
}

// The vectors that a block multiplies by. One past the last stands for the last.
template <typename T, int kColumns>
struct Vectors {
  const T* first[kColumns];
  int step;

  __device__ Vectors(const Side<T>& side, BoxCorner at) : step(side.k_major ? 1 : side.ld) {
#pragma unroll
    for (int j = 0; j < kColumns; ++j) {
      first[j] = side.window(at.matrix, min(at.col + j, side.lines - 1), 0).data;
    }
  }
  __device__ float at(int j, int k) const { return first[j][int64_t{k} * step]; }
};

// acc += a * b. The products are summed on their own first, since a short sum and then a long one
// lose less than one that is longer still.
template <int kLines, int kColumns, int kDepth, typename A>
__device__ void multiply(float (&acc)[kLines][kColumns], A a, const float (&b)[kColumns][kDepth]) {
#pragma unroll
  for (int index = 0; index < kLines * kColumns; ++index) {
    const int i = index / kColumns;
    const int j = index % kColumns;
    float sum = 0;
#pragma unroll
    for (int k = 0; k < kDepth; ++k) sum += static_cast<float>(a(i, k)) * b[j][k];
    acc[i][j] += sum;
  }
}

// The matrix is K-major: the thread takes a dot product along each of kLines rows, which start at
// `row` and are `height` apart.
template <typename T, int kLines, int kColumns>
__device__ void along_rows(float (&acc)[kLines][kColumns], Matrix<const T> matrix,
                           Vectors<T, kColumns> vectors, Patch patch, int row, int height) {
  if (row >= matrix.rows) return;
  const T* rows[kLines];  // one past the last stands for the first
#pragma unroll
  for (int i = 0; i < kLines; ++i) {
    rows[i] = &matrix.at(row + height * i < matrix.rows ? row + height * i : row, 0);
  }
  // Whole loads cover a row from `head` to `tail`.
  const int head = min((kCount<T> - shift_of(rows[0])) % kCount<T>, matrix.cols);
  const int tail = matrix.cols - (matrix.cols - head) % kCount<T>;
  const int across = threadIdx.x & (patch.width - 1);
  const KSlice slice = k_slice_of(matrix.cols, patch.depth);
  const int end = min(head + (slice.first + slice.count) * patch.depth, tail);

#pragma unroll 1
  for (int k0 = head + slice.first * patch.depth + across * kCount<T>; k0 < end;
       k0 += patch.depth) {
    Loaded<T> a[kLines];
#pragma unroll
    for (int i = 0; i < kLines; ++i) a[i] = load_vector<kCount<T>>(rows[i] + k0);
    float b[kColumns][kCount<T>];
#pragma unroll
    for (int j = 0; j < kColumns; ++j) {
      if (patch.wide_vectors) {
        const Loaded<T> values = load_vector<kCount<T>>(vectors.first[j] + k0);
#pragma unroll
        for (int k = 0; k < kCount<T>; ++k) b[j][k] = values.values[k];
      } else {
#pragma unroll
        for (int k = 0; k < kCount<T>; ++k) b[j][k] = vectors.at(j, k0 + k);
      }
    }
    multiply(acc, [&](int i, int k) { return a[i].values[k]; }, b);
  }

  // The first slice also takes the few elements before `head` and after `tail`.
  for (int index = across; blockIdx.y == 0 && index < head + matrix.cols - tail;
       index += patch.width) {
    const int k = index < head ? index : tail + index - head;
    float b[kColumns][1];
#pragma unroll
    for (int j = 0; j < kColumns; ++j) b[j][0] = vectors.at(j, k);
    multiply(acc, [&](int i, int) { return rows[i][k]; }, b);
  }
}

// The 16 bytes from (row, col) on, of which some lie outside the matrix. Such a column stands for
// the nearest, and its sum is dropped.
template <typename T>
__device__ uint4 load_at_edge(Matrix<const T> matrix, int row, int col) {
  using Bits = std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>;
  uint32_t words[4] = {};
#pragma unroll
  for (int i = 0; i < kCount<T>; ++i) {
    const int nearest = min(max(col + i, 0), matrix.cols - 1);
    const uint32_t bits = reinterpret_cast<const Bits&>(matrix.at(row, nearest));
    words[i * sizeof(T) / 4] |= bits << 8 * (i * sizeof(T) % 4);
  }
  return {words[0], words[1], words[2], words[3]};
}

// The matrix is not K-major: the thread adds up multiples of its rows, which start at `row` and are
// `height` apart. It takes kLines columns of each, from `col` on.
template <typename T, int kLines, int kColumns>
__device__ void down_columns(float (&acc)[kLines][kColumns], Matrix<const T> matrix,
                             Vectors<T, kColumns> vectors, Patch patch, int row, int height,
                             int col) {
  constexpr int kLoads = loads_of(false);
  const KSlice slice = k_slice_of(matrix.rows, patch.depth);
  const int end = min((slice.first + slice.count) * patch.depth, matrix.rows);
  if (col >= matrix.cols) return;

  // Takes so many rows at a time, while there are that many.
  int k0 = slice.first * patch.depth + row;
  const auto sweep = [&](auto rows) {
    constexpr int kRows = decltype(rows)::value;
#pragma unroll 1
    for (; k0 + (kRows - 1) * height < end; k0 += kRows * height) {
      uint4 bits[kRows];  // as elements, 16-bit values would take a register each, and spill
      auto* a = reinterpret_cast<Loaded<T>*>(bits);
      if (col >= 0 && col + kLines <= matrix.cols) {
#pragma unroll
        for (int k = 0; k < kRows; ++k) {
          bits[k] = reinterpret_cast<const uint4&>(matrix.at(k0 + k * height, col));
        }
      } else {
#pragma unroll
        for (int k = 0; k < kRows; ++k) bits[k] = load_at_edge(matrix, k0 + k * height, col);
      }
      float b[kColumns][kRows];
#pragma unroll
      for (int index = 0; index < kColumns * kRows; ++index) {
        b[index / kRows][index % kRows] = vectors.at(index / kRows, k0 + index % kRows * height);
      }
      multiply(acc, [&](int i, int k) { return a[k].values[i]; }, b);
    }
  };
  sweep(std::integral_constant<int, kLoads>{});
  sweep(std::integral_constant<int, kLoads / 2>{});
  sweep(std::integral_constant<int, 2>{});
  sweep(std::integral_constant<int, 1>{});
}

// `down` and `across` count one product's blocks. Those that read the same lines of the matrix are
// neighbours, so they meet in L2. On Blackwell, down_columns needs more registers, or it spills.
template <typename T, bool kKMajor, int kColumns>
__global__ void __launch_bounds__(kThreads,
                                  kTarget >= 100 && !kKMajor ? 1 : blocks_per_sm(kKMajor, kColumns))
    thin_kernel(const __grid_constant__ Product<T> product, Patch patch, Divisor down,
                Divisor across) {
  constexpr int kLines = kKMajor ? loads_of(true) : kCount<T>;  // for each thread
  __shared__ float sums[kColumns][kThreads * kLines];  // a run of `patch.lines` for each group
  const int rows_before = across.quotient(blockIdx.x);
  const int matrix = down.quotient(rows_before);
  const BoxCorner at{matrix, (rows_before - matrix * down.value) * patch.lines,
                     (static_cast<int>(blockIdx.x) - rows_before * across.value) * kColumns};
  const Matrix<const T> stored = product.a.window(matrix, 0, 0);
  const Vectors<T, kColumns> vectors(product.b, at);
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const int log_width = __ffs(patch.width) - 1;
  const int height = kThreads >> log_width;
  wait_for_earlier_kernels();

  // The thread's lines start at `first` in the patch. Each warp along K is a group.
  float acc[kLines][kColumns] = {};
  int first = threadIdx.x >> log_width;
  if constexpr (kKMajor) {
    along_rows(acc, stored, vectors, patch, at.row + first, height);
  } else {
    // A warp's rows are 8 apart, so that its lanes have the same shift, and can add up their sums.
    const int row = warp + (lane >> log_width) * kWarps;
    first = (lane & (patch.width - 1)) * kLines - shift_of(&stored.at(row, 0));
    down_columns(acc, stored, vectors, patch, row, height, at.row + first);
  }
  let_next_kernel_start();

  const int sharers = kKMajor ? min(patch.width, 32) - 1 : 32 - patch.width;  // their lanes' bits
  const int groups = kKMajor ? ceil_div(patch.width, 32) : kWarps;
#pragma unroll 1
  for (int bit = 1; bit < 32; bit *= 2) {
    if ((sharers & bit) == 0) continue;
#pragma unroll
    for (int i = 0; i < kLines * kColumns; ++i) {
      acc[i / kColumns][i % kColumns] += __shfl_xor_sync(~0u, acc[i / kColumns][i % kColumns], bit);
    }
  }
#pragma unroll
  for (int i = 0; i < kLines * kColumns; ++i) {
    const int line = first + i / kColumns * (kKMajor ? height : 1);
    if ((lane & sharers) != 0 || line < 0 || line >= patch.lines) continue;
    sums[i % kColumns][(warp & (groups - 1)) * patch.lines + line] =
        acc[i / kColumns][i % kColumns];
  }
  __syncthreads();  // every group's sums are there

  for (int index = threadIdx.x; index < patch.lines * kColumns; index += kThreads) {
    const int line = index / kColumns;
    const float* parts = &sums[index % kColumns][line];
    float total = 0;
#pragma unroll 4
    for (int group = 0; group < groups; ++group) total += parts[group * patch.lines];
    finish(product, output_index(matrix), at.row + line, at.col + index % kColumns, total);
  }
}

template <typename T, int kColumns>
auto kernel_for(bool k_major) {
  return k_major ? thin_kernel<T, true, kColumns> : thin_kernel<T, false, kColumns>;
}

}  // namespace

template <typename T>
cudaError_t launch(int tile, int slices, const Matmul<T>& args, cudaStream_t stream) {
  const Product<T> product = product_of(args);
  const Patch patch = patch_of(tile, product);
  const auto blocks = static_cast<unsigned>(count_blocks(patch, product));
  const auto kernel = patch.columns == 1 ? kernel_for<T, 1>(product.a.k_major)
                                         : kernel_for<T, kMostColumns>(product.a.k_major);
  return launch_dependent(kernel, dim3(blocks, slices), kThreads, 0, stream, product, patch,
                          Divisor(ceil_div(product.a.lines, patch.lines)),
                          Divisor(ceil_div(product.b.lines, patch.columns)));
}

/// @cond
template cudaError_t launch(int, int, const Matmul<float>&, cudaStream_t);
template cudaError_t launch(int, int, const Matmul<__half>&, cudaStream_t);
template cudaError_t launch(int, int, const Matmul<__nv_bfloat16>&, cudaStream_t);
/// @endcond

}  // namespace gemm_steps::tuned::thin
