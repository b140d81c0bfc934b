// SPDX-License-Identifier: MIT
#include "common/gpu/runtime.hpp"
#include "common/ops/gemm/baselines.hpp"

namespace harness::gemm {
namespace {

constexpr int kCopyThreads = 256;
constexpr int kCopyUnroll = 8;
constexpr int kCopyWidth = kCopyThreads * kCopyUnroll;

// A block copies a piece of one row. Each thread has all its loads in flight before it stores.
__global__ void copy_kernel(const uint16_t* from, int64_t from_ld, uint16_t* to, int64_t to_ld,
                            int cols, int pieces) {
  const int64_t row = blockIdx.x / pieces;
  const int64_t first = int64_t{blockIdx.x % pieces} * kCopyWidth + threadIdx.x;
  uint16_t values[kCopyUnroll] = {};
  for (int64_t i = 0, col = first; i < kCopyUnroll; ++i, col += kCopyThreads) {
    if (col < cols) values[i] = from[row * from_ld + col];
  }
  for (int64_t i = 0, col = first; i < kCopyUnroll; ++i, col += kCopyThreads) {
    if (col < cols) to[row * to_ld + col] = values[i];
  }
}

void copy(const void* from, int from_ld, void* to, int to_ld, int rows, int cols, void* stream) {
  const int pieces = (cols - 1) / kCopyWidth + 1;
  copy_kernel<<<rows * pieces, kCopyThreads, 0, static_cast<cudaStream_t>(stream)>>>(
      static_cast<const uint16_t*>(from), from_ld, static_cast<uint16_t*>(to), to_ld, cols, pieces);
}

int64_t round_up(int64_t size, int unit) { return (size + unit - 1) / unit * unit; }

// Sizes grow to whole 16-byte vectors, and rows to whole 128-byte lines.
int64_t padded_size(int size) { return round_up(size, 8); }
int64_t padded_ld(int cols) { return round_up(cols, 64); }
size_t padded_bytes(int rows, int cols) { return padded_size(rows) * padded_ld(cols) * 2; }

std::shared_ptr<void> padded_zeros(int rows, int cols) {
  auto memory = allocate_on_gpu(padded_bytes(rows, cols));
  check(cudaMemset(memory.get(), 0, padded_bytes(rows, cols)), "clearing memory");
  check(cudaDeviceSynchronize(), "clearing memory");
  return memory;
}

}  // namespace

Launcher padded_cublas(const Problem& problem) {
  const Shape shape = problem.shape;
  return [a = padded_zeros(shape.m, shape.k), b = padded_zeros(shape.k, shape.n),
          c = padded_zeros(shape.m, shape.n)](const Call& call, void* stream) -> int {
    const Args x(call);
    Args padded = x;
    padded.n = static_cast<int>(padded_size(x.n));
    padded.k = static_cast<int>(padded_size(x.k));
    padded.lda = static_cast<int>(padded_ld(x.k));
    padded.ldb = padded.ldc = static_cast<int>(padded_ld(x.n));
    padded.a = a.get();
    padded.b = b.get();
    padded.c = c.get();
    copy(x.a, x.lda, a.get(), padded.lda, x.m, x.k, stream);
    copy(x.b, x.ldb, b.get(), padded.ldb, x.k, x.n, stream);
    if (x.beta != 0) copy(x.c, x.ldc, c.get(), padded.ldc, x.m, x.n, stream);
    call_cublas(padded, stream);
    copy(c.get(), padded.ldc, x.c, x.ldc, x.m, x.n, stream);
    return cudaGetLastError();
  };
}

double padded_cublas_bytes(const Problem& problem) {
  const auto [m, n, k] = problem.shape;
  return static_cast<double>(padded_bytes(m, k)) + static_cast<double>(padded_bytes(k, n)) +
         static_cast<double>(padded_bytes(m, n));
}

}  // namespace harness::gemm
