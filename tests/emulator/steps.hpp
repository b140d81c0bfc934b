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
  int (*gemm)(int m, int n, int k, const void* a, const void* b, void* c);
  bool has_layouts = false;  // and so a copy of its mainloop for each

  // On packed matrices of zeros, with alpha = 1 and beta = 0.
  [[nodiscard]] emulator::Result run(std::size_t m, std::size_t n, std::size_t k,
                                     const emulator::Options& options) const {
    const auto a = emulator::allocate(m * k * element_bytes);
    const auto b = emulator::allocate(k * n * element_bytes);
    const auto c = emulator::allocate(m * n * element_bytes);
    const auto launch = [&] {
      return gemm(static_cast<int>(m), static_cast<int>(n), static_cast<int>(k), a.get(), b.get(),
                  c.get());
    };
    return emulator::run({{"A", a.get(), m, k, k, element_bytes, false},
                          {"B", b.get(), k, n, n, element_bytes, false},
                          {"C", c.get(), m, n, n, element_bytes, true}},
                         launch, options);
  }
};

inline std::map<std::string, Step> all;

}  // namespace steps

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ADD_GEMM(name, space, T)                                                             \
  namespace space {                                                                          \
  cudaError_t gemm(int, int, int, float, const T*, int, const T*, int, float, T*, int,       \
                   cudaStream_t);                                                            \
  const steps::Step& added = steps::all[name] = {                                            \
      std::is_same_v<T, float> ? 4 : 2,                                                      \
      [](int m, int n, int k, const void* a, const void* b, void* c) -> int {                \
        return gemm(m, n, k, 1, static_cast<const T*>(a), k, static_cast<const T*>(b), n, 0, \
                    static_cast<T*>(c), n, nullptr);                                         \
      }};                                                                                    \
  }

// Each step was built in a namespace of its own, and so has a Matmul of its own.
#define ADD_MATMUL(name, space, T)                                                                \
  namespace space {                                                                               \
  cudaError_t matmul(const Matmul<T>&, cudaStream_t);                                             \
  const steps::Step& added =                                                                      \
      steps::all[name] = {2,                                                                      \
                          [](int m, int n, int k, const void* a, const void* b, void* c) -> int { \
                            const gemm_steps::Matmul<void> args{m, n, k, a, k, b, n, c, n};       \
                            return matmul(reinterpret_cast<const Matmul<T>&>(args), nullptr);     \
                          },                                                                      \
                          true};                                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)
