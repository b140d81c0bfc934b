# The parameters of `attention` for each type, as `nm --demangle` writes them. attention.cpp calls it so.
set(types fp16 bf16)
set(parameters_fp16 "gemm_steps::Attention<__half> const&, CUstream_st*")
set(parameters_bf16 "gemm_steps::Attention<__nv_bfloat16> const&, CUstream_st*")

# What to tell the author of a file that has no such function.
set(advice [=[
Attention needs a file that defines this function, as steps 29 and 30 do:

#include "include/attention.cuh"
namespace gemm_steps::mine {
cudaError_t attention(const Attention<__nv_bfloat16>& args, cudaStream_t stream);
}

The type may be __half instead.
]=])
