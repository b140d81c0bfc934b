# The function that a step of this operation defines, as the demangler writes its parameters.
set(types fp16 bf16)
set(parameters_fp16 "gemm_steps::Grouped<__half> const&, CUstream_st*")
set(parameters_bf16 "gemm_steps::Grouped<__nv_bfloat16> const&, CUstream_st*")

# What to tell the author of a file that has no such function.
set(advice [=[
Grouped products need a file that defines this function, as step 32 does:

#include "include/grouped.cuh"
namespace gemm_steps::mine {
cudaError_t grouped(const Grouped<__nv_bfloat16>& args, cudaStream_t stream);
}

The type may be __half instead.
]=])
