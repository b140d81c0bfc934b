gemm_add_operation(grouped USES gemm
  SOURCES cases.cpp ends.cpp grouped.cpp reference.cpp
  CUDA_SOURCES baselines.cpp reference.cu
  CUDA_LIBRARIES CUDA::cublas CUDA::cublasLt)
gemm_run_quickly(reference.cpp)
