// SPDX-License-Identifier: MIT
// The table of the functions that Python can call. Library.cmake lists them in entries.inc, as
// ENTRY(operation, step, fields, type, namespace, function).
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime_api.h>

#include <bit>

#include "attention.cuh"
#include "backend.hpp"
#include "experts.cuh"
#include "fp8.cuh"
#include "grouped.cuh"
#include "int4_linear.cuh"
#include "matmul.cuh"
#include "quantize_fp8.cuh"

namespace gemm_steps {

namespace element {
using Fp32 = float;
using Fp16 = __half;
using Bf16 = __nv_bfloat16;
using Fp8 = void;
}  // namespace element

namespace signature {
template <typename T>
using gemm = cudaError_t(int m, int n, int k, float alpha, const T* a, int lda, const T* b, int ldb,
                         float beta, T* c, int ldc, cudaStream_t stream);
template <typename T>
using matmul = cudaError_t(const Matmul<T>&, cudaStream_t);
template <typename T>
using attention = cudaError_t(const Attention<T>&, cudaStream_t);
template <typename T>
using int4_linear = cudaError_t(const Int4Linear<T>&, cudaStream_t);
template <typename T>
using grouped = cudaError_t(const Grouped<T>&, cudaStream_t);
template <typename T>
using experts = cudaError_t(const Experts<T>&, cudaStream_t);
template <typename T>
using quantize_fp8 = cudaError_t(const QuantizeFp8<T>&, cudaStream_t);
template <typename>
using fp8 = cudaError_t(const ScaledMatmul&, cudaStream_t);
}  // namespace signature

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define ENTRY(operation, step, fields, type, space, function) \
  namespace space {                                           \
  signature::function<element::type> function;                \
  }
#include "entries.inc"
#undef ENTRY
// NOLINTEND(bugprone-macro-parentheses)

namespace {

// The binding has no CUDA types, so it fills in a struct of the same layout with `void` for them.
template <template <typename> class Args, typename T>
cudaError_t call(cudaError_t (*function)(const Args<T>&, cudaStream_t), const void* untyped,
                 Allocator* allocator, cudaStream_t stream) {
  auto args = std::bit_cast<Args<T>>(*static_cast<const Args<void>*>(untyped));
  if constexpr (requires { args.allocator; }) args.allocator = allocator;
  return function(args, stream);
}

cudaError_t call(signature::fp8<void>* function, const void* untyped, Allocator* allocator,
                 cudaStream_t stream) {
  ScaledMatmul args = *static_cast<const ScaledMatmul*>(untyped);
  args.allocator = allocator;
  return function(args, stream);
}

// A step with a `gemm` has no transposes, batches or epilogues, so the binding asks for none.
cudaError_t call(signature::gemm<float>* function, const void* untyped, Allocator* /*allocator*/,
                 cudaStream_t stream) {
  const auto x = std::bit_cast<Matmul<float>>(*static_cast<const Matmul<void>*>(untyped));
  return function(x.m, x.n, x.k, x.alpha, x.a, x.lda, x.b, x.ldb, x.beta, static_cast<float*>(x.c),
                  x.ldc, stream);
}

template <typename Signature, Signature* kFunction>
int run(const void* args, Allocator* allocator, void* stream) {
  return call(kFunction, args, allocator, static_cast<cudaStream_t>(stream));
}

constexpr binding::Entry kEntries[] = {
#define ENTRY(operation, step, fields, type, space, function) \
  {operation, step, fields, binding::Type::k##type,           \
   run<signature::function<element::type>, space::function>},
#include "entries.inc"  // NOLINT(readability-duplicate-include)
};

}  // namespace
}  // namespace gemm_steps

std::span<const binding::Entry> binding::entries() { return gemm_steps::kEntries; }
