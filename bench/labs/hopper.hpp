// SPDX-License-Identifier: MIT
/// @file
/// What the labs on the library's Hopper kernels share.
#pragma once

#include <cuda_bf16.h>

#include <bit>
#include <string>
#include <vector>

#include "bench/labs/lab.hpp"
#include "common/ops/matmul/matmul.hpp"
#include "library/matmul/routes.cuh"

namespace bench::labs {

constexpr double kRoomForCopies = 2e9;  ///< Bytes, for aligned copies of the operands.

/// The arguments of a BF16 layer.
using Layer = gemm_steps::Matmul<__nv_bfloat16>;

/// A BF16 problem of `matmul`, with fields such as "layout=nt".
inline harness::Problem layer_problem(harness::Shape shape,
                                      const std::vector<std::string>& fields) {
  harness::Problem problem{.op = "matmul", .dtype = harness::DType::kBf16, .shape = shape};
  set_fields(problem, fields);
  return problem;
}

/// Its arguments, with no pointers. They are enough for an estimate.
template <typename T = __nv_bfloat16>
gemm_steps::Matmul<T> settings_of(const harness::Problem& problem) {
  const harness::Call call{problem, lay_out(problem)};
  return std::bit_cast<gemm_steps::Matmul<T>>(harness::matmul::args_of(call));
}

/// A launcher that calls `launch(arguments, stream)`.
template <typename Launch>
harness::Launcher layer_launcher(Launch launch) {
  return [launch](const harness::Call& call, void* stream) -> int {
    return launch(std::bit_cast<Layer>(harness::matmul::args_of(call)),
                  static_cast<cudaStream_t>(stream));
  };
}

/// A launcher of the library's `matmul` that takes this route. Scratch memory comes from one block
/// that is kept, as it does under PyTorch.
template <typename T = __nv_bfloat16>
harness::Launcher launcher_of(gemm_steps::tuned::Route route) {
  struct Kept : gemm_steps::Allocator {
    std::shared_ptr<void> memory = Lab::zeros(gemm_steps::tuned::kMostSliceBytes + kRoomForCopies);
    size_t used = 0;
    void* allocate(size_t bytes) override {
      void* start = static_cast<char*>(memory.get()) + used;
      used += (bytes + 127) / 128 * 128;
      return used <= gemm_steps::tuned::kMostSliceBytes + kRoomForCopies ? start : nullptr;
    }
  };
  // NOLINTNEXTLINE(bugprone-dynamic-static-initializers): it is made on the first call, on purpose
  static Kept* const kept = new Kept;  // never freed, since CUDA shuts down first
  return [route](const harness::Call& call, void* stream) -> int {
    auto args = std::bit_cast<gemm_steps::Matmul<T>>(harness::matmul::args_of(call));
    kept->used = 0;
    args.allocator = kept;
    return run_route(route, gemm_steps::tuned::simplified(args), static_cast<cudaStream_t>(stream));
  };
}

}  // namespace bench::labs
