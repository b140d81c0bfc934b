# The parameters of `fp8`, as `nm --demangle` writes them. fp8.cpp calls it so.
set(types fp8)
set(parameters_fp8 "gemm_steps::ScaledMatmul const&, CUstream_st*")

# What to tell the author of a file that has no such function.
set(advice [=[
A product in FP8 needs a file that defines this function, as step 27 does:

#include "include/fp8.cuh"
namespace gemm_steps::mine {
cudaError_t fp8(const ScaledMatmul& args, cudaStream_t stream);
}
]=])
