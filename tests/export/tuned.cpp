// SPDX-License-Identifier: MIT
// Another project's program, with each call of the library. A call checks its arguments first,
// so this needs no GPU.
#include "gemm_steps/tuned.h"

int main() {
  using namespace gemm_steps;
  const cudaError_t answers[] = {
      tuned::matmul(Matmul<float>{-1}),           tuned::matmul(Matmul<__half>{-1}),
      tuned::matmul(Matmul<__nv_bfloat16>{-1}),   tuned::fp8(ScaledMatmul{-1}),
      tuned::int4_linear(Int4Linear<__half>{-1}), tuned::int4_linear(Int4Linear<__nv_bfloat16>{-1}),
      tuned::attention(Attention<__half>{-1}),    tuned::attention(Attention<__nv_bfloat16>{-1}),
      tuned::grouped(Grouped<__half>{-1}),        tuned::grouped(Grouped<__nv_bfloat16>{-1}),
      tuned::experts(Experts<__half>{-1}),        tuned::experts(Experts<__nv_bfloat16>{-1}),
  };
  for (const cudaError_t answer : answers) {
    if (answer == cudaSuccess) return 1;
  }
  return tuned::matmul(Matmul<float>{}) == cudaSuccess ? 0 : 1;
}
