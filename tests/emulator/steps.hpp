// SPDX-License-Identifier: MIT
// Runs a step on the emulator, with nothing of the harness. CMakeLists.txt adds each one.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <map>
#include <string>
#include <type_traits>

#include "../../steps/include/matmul.cuh"
#include "emulator/emulator.hpp"

struct __half;  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)

namespace steps {

struct Step {
  std::size_t element_bytes;
  int (*call)(const gemm_steps::Matmul<void>& args);

  // On packed matrices of zeros, with alpha = 1.
  [[nodiscard]] emulator::Result run(std::size_t m, std::size_t n, std::size_t k,
                                     const emulator::Options& options) const {
    const auto a = emulator::allocate(m * k * element_bytes);
    const auto b = emulator::allocate(k * n * element_bytes);
    const auto c = emulator::allocate(m * n * element_bytes);
    const int rows = static_cast<int>(m), cols = static_cast<int>(n), depth = static_cast<int>(k);
    const gemm_steps::Matmul<void> args{rows,    cols, depth,   a.get(), depth,
                                        b.get(), cols, c.get(), cols};
    const auto launch = [&] { return call(args); };
    return emulator::run({{"A", a.get(), m, k, k, element_bytes, false},
                          {"B", b.get(), k, n, n, element_bytes, false},
                          {"C", c.get(), m, n, n, element_bytes, true}},
                         launch, options);
  }
};

inline std::map<std::string, Step> all;

}  // namespace steps

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ADD_GEMM(name, space, T)                                                            \
  namespace space {                                                                         \
  cudaError_t gemm(int, int, int, float, const T*, int, const T*, int, float, T*, int,      \
                   cudaStream_t);                                                           \
  const steps::Step& added = steps::all[name] = {                                           \
      std::is_same_v<T, float> ? 4 : 2, [](const gemm_steps::Matmul<void>& x) -> int {      \
        return gemm(x.m, x.n, x.k, x.alpha, static_cast<const T*>(x.a), x.lda,              \
                    static_cast<const T*>(x.b), x.ldb, x.beta, static_cast<T*>(x.c), x.ldc, \
                    nullptr);                                                               \
      }};                                                                                   \
  }

// Each step was built in a namespace of its own, and so has a Matmul of its own.
#define ADD_MATMUL(name, space, T)                                                            \
  namespace space {                                                                           \
  cudaError_t matmul(const Matmul<T>&, cudaStream_t);                                         \
  const steps::Step& added =                                                                  \
      steps::all[name] = {2, [](const gemm_steps::Matmul<void>& args) -> int {                \
                            return matmul(reinterpret_cast<const Matmul<T>&>(args), nullptr); \
                          }};                                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)
