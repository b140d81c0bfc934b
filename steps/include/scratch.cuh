// SPDX-License-Identifier: MIT
/// @file
/// Temporary device memory whose life is ordered by a stream, so that nothing has to synchronize.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>

#include "allocator.cuh"

namespace gemm_steps {

/// The leading dimension for a 16-bit scratch matrix. Rows start on 16-byte boundaries, and long
/// ones on 128-byte cache lines, so that a tile's row never straddles two.
constexpr int padded_row(int cols) {
  const int multiple = cols >= 512 ? 64 : 8;
  return (cols + multiple - 1) / multiple * multiple;
}

/// One allocation. Work that is queued while this object lives may use it.
class Scratch {
 public:
  /// Allocates nothing yet. With no `allocator`, the memory will come from the stream's pool.
  explicit Scratch(cudaStream_t stream, Allocator* allocator = nullptr)
      : stream_(stream), allocator_(allocator) {}
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    // This fails only on a broken stream. Nobody can be told from here, so leave no error behind.
    if (data_ != nullptr && cudaFreeAsync(data_, stream_) != cudaSuccess) cudaGetLastError();
  }

  /// Allocates `count` elements. Call it once.
  template <typename T>
  cudaError_t allocate(T*& elements, size_t count) {
    if (allocator_ != nullptr) {
      elements = static_cast<T*>(allocator_->allocate(count * sizeof(T)));
      return elements == nullptr ? cudaErrorMemoryAllocation : cudaSuccess;
    }
    if (cudaMallocAsync(&data_, count * sizeof(T), stream_) != cudaSuccess) {
      data_ = nullptr;
      return cudaGetLastError();  // also clears it, so that the next call starts clean
    }
    elements = static_cast<T*>(data_);
    return cudaSuccess;
  }

 private:
  cudaStream_t stream_;
  Allocator* allocator_;
  void* data_ = nullptr;  // only if it is the pool's
};

}  // namespace gemm_steps
