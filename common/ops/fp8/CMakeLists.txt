gemm_add_operation(fp8 USES gemm
  SOURCES cases.cpp fp8.cpp reference.cpp
  CUDA_SOURCES baselines.cpp reference.cu
  CUDA_LIBRARIES CUDA::cublasLt)
gemm_run_quickly(reference.cpp)
