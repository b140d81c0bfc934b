// SPDX-License-Identifier: MIT
#include <cublasLt.h>

#include <span>
#include <utility>

#include "common/gpu/runtime.hpp"
#include "common/ops/gemm/baselines.hpp"

namespace harness::gemm {
namespace {

constexpr int kSuggestions = 8;

cublasLtHandle_t lt_handle() {
  static auto* const made = [] {
    workspace();
    cublasLtHandle_t created = nullptr;
    check_cublas(cublasLtCreate(&created));
    return created;
  }();
  return made;
}

// cuBLASLt is column-major too, so each matrix is described as its transpose.
struct Description {
  explicit Description(const Args& x) {
    check_cublas(cublasLtMatmulDescInit(&matmul, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    set(CUBLASLT_MATMUL_DESC_TRANSA, x.transposed[kB] ? CUBLAS_OP_T : CUBLAS_OP_N);
    set(CUBLASLT_MATMUL_DESC_TRANSB, x.transposed[kA] ? CUBLAS_OP_T : CUBLAS_OP_N);
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, x.epilogue);
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, x.bias);
    const auto describe = [&](Operand operand, DType dtype, int rows, int cols, int ld) {
      if (operand != kC && x.transposed.at(operand)) std::swap(rows, cols);
      auto* const layout = &layouts.at(operand);
      check_cublas(cublasLtMatrixLayoutInit(layout, cuda_type(dtype), cols, rows, ld));
      check_cublas(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT,
                                                    &x.batch, sizeof x.batch));
      check_cublas(cublasLtMatrixLayoutSetAttribute(layout,
                                                    CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                                                    &x.strides.at(operand), sizeof(int64_t)));
    };
    describe(kA, x.dtype, x.m, x.k, x.lda);
    describe(kB, x.dtype, x.k, x.n, x.ldb);
    describe(kC, x.c_dtype, x.m, x.n, x.ldc);
  }

  template <typename Value>
  void set(cublasLtMatmulDescAttributes_t name, Value value) {
    check_cublas(cublasLtMatmulDescSetAttribute(&matmul, name, static_cast<const void*>(&value),
                                                sizeof value));
  }

  cublasLtMatmulDescOpaque_t matmul{};
  std::array<cublasLtMatrixLayoutOpaque_t, 3> layouts{};
};

cublasLtMatmulPreferenceOpaque_t preference_for(const Args& x) {
  cublasLtMatmulPreferenceOpaque_t preference{};
  const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t name, auto value) {
    check_cublas(cublasLtMatmulPreferenceSetAttribute(&preference, name, &value, sizeof value));
  };
  const auto alignment = [](const void* data) {
    const auto bytes = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(data)) | 256;
    return bytes & -bytes;
  };
  check_cublas(cublasLtMatmulPreferenceInit(&preference));
  prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{kWorkspaceBytes});
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment(x.b));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment(x.a));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignment(x.c));
  prefer(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignment(x.c));
  if (x.c_dtype != DType::kFp32) {  // the other schemes add partial sums in C's type
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
           uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
  }
  return preference;
}

}  // namespace

std::vector<Launcher> cublaslt_suggestions(const Problem& problem, Args (*args_of)(const Call&)) {
  // The tensors have no memory yet. Any address that is aligned as theirs will be will do.
  Call sample{problem, lay_out(problem)};
  for (Tensor& tensor : sample.tensors) tensor.buffer = workspace();
  const auto product = std::make_shared<Description>(args_of(sample));
  auto* const layouts = product->layouts.data();
  auto preference = preference_for(args_of(sample));
  std::array<cublasLtMatmulHeuristicResult_t, kSuggestions> found{};
  int count = 0;
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      lt_handle(), &product->matmul, layouts + kB, layouts + kA, layouts + kC, layouts + kC,
      &preference, kSuggestions, found.data(), &count);
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) return {};  // such as an epilogue on odd rows
  check_cublas(status);
  std::vector<Launcher> launchers;
  for (const auto& suggestion : std::span(found).first(count)) {
    if (suggestion.state != CUBLAS_STATUS_SUCCESS) continue;
    launchers.emplace_back([=](const Call& call, void* stream) {
      const Args x = args_of(call);
      product->set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, x.bias);
      check_cublas(cublasLtMatmul(lt_handle(), &product->matmul, &x.alpha, x.b, layouts + kB, x.a,
                                  layouts + kA, &x.beta, x.c, layouts + kC, x.c, layouts + kC,
                                  &suggestion.algo, workspace(), kWorkspaceBytes,
                                  static_cast<cudaStream_t>(stream)));
      return kLaunched;
    });
  }
  return launchers;
}

}  // namespace harness::gemm
