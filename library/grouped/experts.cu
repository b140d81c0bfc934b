// SPDX-License-Identifier: MIT
/// @file
/// A whole layer of experts: a sort, two grouped products and a weighted sum. On Hopper the first
/// product also gathers its rows and applies the gate. Elsewhere each of those is a pass of its
/// own.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "include/check.cuh"
#include "include/experts.cuh"
#include "include/grouped.cuh"
#include "include/matrix.cuh"
#include "include/ptx/target.cuh"
#include "include/scratch.cuh"
#include "launchers.cuh"
#include "passes.cuh"
#include "sort.cuh"

namespace gemm_steps::tuned {
namespace {

template <typename T>
Matrix<const T> to_read(Matrix<T> matrix) {
  return {matrix.data, matrix.rows, matrix.cols, matrix.ld};
}

// A matrix with a row for each choice.
template <typename T>
cudaError_t allocate_rows(Matrix<T>& matrix, const Sort& sort, int cols, Scratch& scratch) {
  matrix = {nullptr, sort.choices, cols, cols};
  return scratch.allocate(matrix.data, size_t{1} * sort.choices * cols);
}

// c = a times the transpose of each group's weights.
template <typename T>
Grouped<T> product_of(const Experts<T>& x, const Sort& sort, Matrix<const T> a, const T* weights,
                      Matrix<T> c) {
  Grouped<T> product{c.rows, c.cols,  a.cols, x.experts, sort.ends, a.data,
                     a.ld,   weights, a.cols, c.data,    c.ld};
  product.transpose_b = true;
  product.stride_b = int64_t{c.cols} * a.cols;
  product.allocator = x.allocator;
  return product;
}

// gated = silu(gate) * up for each choice. `spare` has room for a gathered copy of the tokens.
template <typename T>
cudaError_t run_first_product(Fusion fusion, const Experts<T>& x, const Sort& sort, Matrix<T> spare,
                              Matrix<T> gated, cudaStream_t stream) {
  Matrix<const T> tokens{x.x, x.tokens, x.hidden, x.hidden};
  Fused fused{true, sort.sources};
  if (fusion != Fusion::kGateAndGather) {
    RETURN_IF_ERROR(run_pass(GatherPass<T>{tokens, sort.sources}, spare, stream));
    tokens = to_read(spare);
    fused.sources = nullptr;
  }
  if (fusion != Fusion::kNone) {
    Grouped<T> product = product_of(x, sort, tokens, x.gate_up, gated);
    product.stride_b *= 2;
    return run_grouped(product, fused, stream);
  }
  Matrix<T> both{};
  Scratch scratch(stream, x.allocator);
  RETURN_IF_ERROR(allocate_rows(both, sort, 2 * x.intermediate, scratch));
  RETURN_IF_ERROR(run_grouped(product_of(x, sort, tokens, x.gate_up, both), {}, stream));
  return run_pass(GatePass<T>{to_read(both)}, gated, stream);
}

template <typename T>
Fusion choose_fusion(const Experts<T>& x) {
  const auto aligned = [&](const T* data) {
    return Matrix<const T>{data, 1, x.hidden, x.hidden}.aligned();
  };
  // A gated map counts the rows of all the experts with an `int`, in eights.
  const bool can_fuse = require_wgmma() == cudaSuccess && aligned(x.gate_up) &&
                        x.intermediate % 8 == 0 && int64_t{x.experts} * x.intermediate <= kMaxSize;
  if (!can_fuse) return Fusion::kNone;
  return aligned(x.x) && pays_to_gather(x) ? Fusion::kGateAndGather : Fusion::kGate;
}

template <typename T>
cudaError_t launch(const Experts<T>& x, cudaStream_t stream) {
  if (!valid_arguments(x)) return cudaErrorInvalidValue;
  if (x.tokens == 0 || x.hidden == 0) return cudaSuccess;
  RETURN_IF_ERROR(require_target(80));
  if (x.top == 0 || x.experts == 0 || x.intermediate == 0) {
    return cudaMemsetAsync(x.y, 0, sizeof(T) * x.tokens * x.hidden, stream);
  }
  return run_experts(choose_fusion(x), x, stream);
}

}  // namespace

template <typename T>
cudaError_t run_experts(Fusion fusion, const Experts<T>& x, cudaStream_t stream) {
  Scratch for_sort(stream, x.allocator);
  Scratch for_gated(stream, x.allocator);
  Scratch for_outputs(stream, x.allocator);
  Sort sort{};
  Matrix<T> gated{};
  Matrix<T> outputs{};
  RETURN_IF_ERROR(sort_choices(sort, x, for_sort, stream));
  RETURN_IF_ERROR(allocate_rows(gated, sort, x.intermediate, for_gated));
  RETURN_IF_ERROR(allocate_rows(outputs, sort, x.hidden, for_outputs));

  RETURN_IF_ERROR(run_first_product(fusion, x, sort, outputs, gated, stream));
  RETURN_IF_ERROR(run_grouped(product_of(x, sort, to_read(gated), x.down, outputs), {}, stream));
  const SumPass<T> sum{to_read(outputs), sort.rows, x.weights, x.fp32_weights, x.top};
  return run_pass(sum, Matrix<T>{x.y, x.tokens, x.hidden, x.hidden}, stream);
}

/// @cond
template cudaError_t run_experts(Fusion, const Experts<__half>&, cudaStream_t);
template cudaError_t run_experts(Fusion, const Experts<__nv_bfloat16>&, cudaStream_t);
/// @endcond

/// A mixture of SwiGLU experts. See include/experts.cuh.
cudaError_t experts(const Experts<__half>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

/// The same in BF16.
cudaError_t experts(const Experts<__nv_bfloat16>& args, cudaStream_t stream = nullptr) {
  return launch(args, stream);
}

}  // namespace gemm_steps::tuned
