# The function that a step of this operation defines, as the demangler writes its parameters.
set(types fp16 bf16)
set(parameters_fp16 "gemm_steps::Int4Linear<__half> const&, CUstream_st*")
set(parameters_bf16 "gemm_steps::Int4Linear<__nv_bfloat16> const&, CUstream_st*")

# What to tell the author of a file that has no such function.
set(advice [=[
4-bit weights need a file that defines this function, as step 28 does:

#include "include/int4_linear.cuh"
namespace gemm_steps::mine {
cudaError_t int4_linear(const Int4Linear<__nv_bfloat16>& args, cudaStream_t stream);
}

The type may be __half instead.
]=])
