// SPDX-License-Identifier: MIT
// The entry point of an FP32 step, which has no transposes, batches or epilogues. The build
// defines STEP, the step's namespace, and ENTRY.
#include "product.hpp"

namespace gemm_steps::STEP {
cudaError_t gemm(int m, int n, int k, float alpha, const float* a, int lda, const float* b, int ldb,
                 float beta, float* c, int ldc, cudaStream_t stream);
}

extern "C" int64_t ENTRY(const binding::Product* call) {
  return binding::launch(call->where, call->tensors(), [call] {
    return gemm_steps::STEP::gemm(call->m, call->n, call->k, 1, static_cast<const float*>(call->a),
                                  call->lda, static_cast<const float*>(call->b), call->ldb, 0,
                                  static_cast<float*>(call->c), call->n, call->where.stream);
  });
}
