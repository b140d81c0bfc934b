// SPDX-License-Identifier: MIT
// cuBLASLt with the same scales, and with CUBLASLT_MATMUL_DESC_FAST_ACCUM off: it promotes too.
#include "common/ops/gemm/baselines.hpp"

#include <cublasLt.h>

#include <span>

#include "common/gpu/runtime.hpp"
#include "common/ops/fp8/fp8.hpp"

namespace harness::fp8 {

// Scales for rows and for blocks came with cuBLAS 12.9.
#if CUBLAS_VERSION >= 120900
namespace {

using gemm::check_cublas;

constexpr int kSuggestions = 8;

cublasLtHandle_t lt_handle() {
  static auto* const made = [] {
    gemm::workspace();
    cublasLtHandle_t created = nullptr;
    check_cublas(cublasLtCreate(&created));
    return created;
  }();
  return made;
}

// cuBLASLt takes scales in one layout alone: A's column-major, and B's row-major, both with a
// leading dimension that is a multiple of 4. Its users keep theirs so, and therefore the copy is
// made here, outside the time that is measured.
std::shared_ptr<void> arranged_scales(const Problem& problem, Operand operand) {
  const Tensor from = lay_out(problem).at(operand);
  const bool flips = (layout_of(problem) == ScaleLayout::kTransposed) != (operand == kAScales);
  const int64_t ld = ((flips ? from.rows : from.cols) + 3) / 4 * 4;
  std::vector<uint32_t> bits(ld * (flips ? from.cols : from.rows));
  for (int64_t row = 0; row < from.rows; ++row) {
    for (int64_t col = 0; col < from.cols; ++col) {
      bits[flips ? col * ld + row : row * ld + col] = from.initial_bits({row, col});
    }
  }
  const size_t bytes = bits.size() * sizeof(uint32_t);
  std::shared_ptr<void> copy = allocate_on_gpu(bytes);
  check(cudaMemcpy(copy.get(), bits.data(), bytes, cudaMemcpyDefault), "copying the scales");
  finish("copying the scales");
  return copy;
}

// cuBLASLt is column-major, so it computes C^T = B * A^T: its first operand is B.
class Description {
 public:
  explicit Description(const Problem& problem)
      : by_rows_(layout_of(problem) == ScaleLayout::kRows) {
    check_cublas(cublasLtMatmulDescInit(&matmul_, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_T);
    set(CUBLASLT_MATMUL_DESC_FAST_ACCUM, int8_t{0});
    constexpr auto kForRows = CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F;
    set(CUBLASLT_MATMUL_DESC_A_SCALE_MODE,
        by_rows_ ? kForRows : CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F);
    set(CUBLASLT_MATMUL_DESC_B_SCALE_MODE,
        by_rows_ ? kForRows : CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F);
    set_scales(gemm::workspace(), gemm::workspace());  // any aligned address, until a call
    const std::vector<Tensor> tensors = lay_out(problem);
    const auto describe = [&](auto& layout, cudaDataType type, const Tensor& tensor) {
      check_cublas(cublasLtMatrixLayoutInit(&layout, type, tensor.cols, tensor.rows, tensor.ld));
    };
    describe(a_, CUDA_R_8F_E4M3, tensors[kA]);
    describe(b_, CUDA_R_8F_E4M3, tensors[kB]);
    describe(c_, CUDA_R_16BF, tensors[kC]);
    if (by_rows_) return;
    // The benchmark checks a launcher on its problem, and on the same with exact values.
    for (const Problem& each : {problem, with_exact_values(problem)}) {
      arranged_[each.data] = {arranged_scales(each, kAScales), arranged_scales(each, kBScales)};
    }
  }

  // Best first, by cuBLASLt's own estimate.
  std::vector<cublasLtMatmulAlgo_t> suggestions(int most) {
    cublasLtMatmulPreferenceOpaque_t preference{};
    const auto prefer = [&](cublasLtMatmulPreferenceAttributes_t name, auto value) {
      check_cublas(cublasLtMatmulPreferenceSetAttribute(&preference, name, &value, sizeof value));
    };
    check_cublas(cublasLtMatmulPreferenceInit(&preference));
    prefer(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, uint64_t{gemm::kWorkspaceBytes});
    prefer(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,  // the others add partial sums in BF16
           uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE});
    std::array<cublasLtMatmulHeuristicResult_t, kSuggestions> found{};
    int count = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        lt_handle(), &matmul_, &b_, &a_, &c_, &c_, &preference, most, found.data(), &count);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) return {};  // such as rows that are not aligned
    check_cublas(status);
    std::vector<cublasLtMatmulAlgo_t> algorithms;
    for (const auto& each : std::span(found).first(count)) {
      if (each.state == CUBLAS_STATUS_SUCCESS) algorithms.push_back(each.algo);
    }
    return algorithms;
  }

  void multiply(const cublasLtMatmulAlgo_t& algorithm, const Call& call, void* stream) {
    const gemm_steps::ScaledMatmul x = args_of(call);
    if (by_rows_) {
      set_scales(x.a_scales.data, x.b_scales.data);
    } else {
      const auto& [of_a, of_b] = arranged_.at(call.problem.data);
      set_scales(of_a.get(), of_b.get());
    }
    const float alpha = 1;
    const float beta = 0;
    check_cublas(cublasLtMatmul(lt_handle(), &matmul_, &alpha, x.b, &b_, x.a, &a_, &beta, x.c, &c_,
                                x.c, &c_, &algorithm, gemm::workspace(), gemm::kWorkspaceBytes,
                                static_cast<cudaStream_t>(stream)));
  }

 private:
  template <typename Value>
  void set(cublasLtMatmulDescAttributes_t name, Value value) {
    check_cublas(cublasLtMatmulDescSetAttribute(&matmul_, name, static_cast<const void*>(&value),
                                                sizeof value));
  }

  void set_scales(const void* of_a, const void* of_b) {
    set(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, of_b);
    set(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, of_a);
  }

  bool by_rows_;
  cublasLtMatmulDescOpaque_t matmul_{};
  cublasLtMatrixLayoutOpaque_t a_{}, b_{}, c_{};
  std::map<Data, std::array<std::shared_ptr<void>, 2>> arranged_;
};

std::vector<Launcher> launchers(const Problem& problem, int most) {
  const auto product = std::make_shared<Description>(problem);
  std::vector<Launcher> all;
  for (const cublasLtMatmulAlgo_t& algorithm : product->suggestions(most)) {
    all.emplace_back([product, algorithm](const Call& call, void* stream) {
      product->multiply(algorithm, call, stream);
      return kLaunched;
    });
  }
  return all;
}

}  // namespace

// cublasGemmEx has no FP8, so the usual call is cuBLASLt's first suggestion.
std::vector<Baseline> baselines(const Problem& problem) {
  const std::vector<Tensor> tensors = lay_out(problem);
  const auto copies =
      2 * static_cast<double>(tensors[kAScales].bytes() + tensors[kBScales].bytes());
  return {
      {"cuBLAS", Part::kBaseline, copies, [=] { return launchers(problem, 1); }},
      {"cuBLASLt_best", Part::kTuned, copies, [=] { return launchers(problem, kSuggestions); }}};
}
#else
std::vector<Baseline> baselines(const Problem& /*problem*/) { return {}; }
#endif

}  // namespace harness::fp8
