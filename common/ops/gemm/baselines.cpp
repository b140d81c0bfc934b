// SPDX-License-Identifier: MIT
#include "common/ops/gemm/baselines.hpp"

#include <cublas_v2.h>

#include <cstdlib>
#include <optional>
#include <stdexcept>

#include "common/gpu/runtime.hpp"

namespace harness::gemm {

void* workspace() {
  static const auto* const memory = [] {  // never freed: CUDA may be gone by then
    // These would let FP32 run on tensor cores, whatever the code asks for.
    unsetenv("NVIDIA_TF32_OVERRIDE");
    unsetenv("CUBLAS_EMULATE_SINGLE_PRECISION");
    return new std::shared_ptr<void>(allocate_on_gpu(kWorkspaceBytes));
  }();
  return memory->get();
}

cudaDataType cuda_type(DType dtype) {
  if (dtype == DType::kFp32) return CUDA_R_32F;
  return dtype == DType::kFp16 ? CUDA_R_16F : CUDA_R_16BF;
}

void check_cublas(int status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw std::runtime_error(std::string("cuBLAS: ") +
                           cublasGetStatusString(static_cast<cublasStatus_t>(status)));
}

namespace {

cublasHandle_t handle() {
  static auto* const made = [] {
    workspace();
    cublasHandle_t created = nullptr;
    check_cublas(cublasCreate(&created));
    check_cublas(cublasSetMathMode(created, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
    return created;
  }();
  return made;
}

}  // namespace

void start_cublas() { handle(); }

void call_cublas(const Args& x, void* stream) {
  static std::optional<void*> last_stream;
  if (stream != last_stream) {
    last_stream = stream;
    check_cublas(cublasSetStream(handle(), static_cast<cudaStream_t>(stream)));
    check_cublas(cublasSetWorkspace(handle(), workspace(), kWorkspaceBytes));  // which that forgot
  }
  // cuBLAS is column-major, so it sees every matrix transposed, and computes C' = B' * A'.
  const cudaDataType type = cuda_type(x.dtype);
  const auto op = [&](Operand of) { return x.transposed.at(of) ? CUBLAS_OP_T : CUBLAS_OP_N; };
  if (x.batch == 1) {
    check_cublas(cublasGemmEx(handle(), op(kB), op(kA), x.n, x.m, x.k, &x.alpha, x.b, type, x.ldb,
                              x.a, type, x.lda, &x.beta, x.c, cuda_type(x.c_dtype), x.ldc,
                              CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  } else {
    check_cublas(cublasGemmStridedBatchedEx(
        handle(), op(kB), op(kA), x.n, x.m, x.k, &x.alpha, x.b, type, x.ldb, x.strides[kB], x.a,
        type, x.lda, x.strides[kA], &x.beta, x.c, cuda_type(x.c_dtype), x.ldc, x.strides[kC],
        x.batch, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
  }
}

std::vector<Baseline> baselines(const Problem& problem) {
  start_cublas();
  const Launcher usual = [](const Call& call, void* stream) {
    call_cublas(Args(call), stream);
    return kLaunched;
  };
  std::vector<Baseline> all{{"cuBLAS", Part::kBaseline, 0, [usual] { return std::vector{usual}; }}};
  // 16-bit rows that are not multiples of 16 bytes slow cuBLAS down.
  if (problem.dtype != DType::kFp32 && (problem.shape.n % 8 != 0 || problem.shape.k % 8 != 0)) {
    all.push_back({"cuBLAS_padded", Part::kRival, padded_cublas_bytes(problem),
                   [problem] { return std::vector{padded_cublas(problem)}; }});
  }
  all.push_back({"cuBLASLt_best", Part::kTuned, 0, [problem] {
                   return cublaslt_suggestions(problem,
                                               [](const Call& call) { return Args(call); });
                 }});
  return all;
}

}  // namespace harness::gemm
