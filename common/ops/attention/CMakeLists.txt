gemm_add_operation(attention USES gemm
  SOURCES attention.cpp cases.cpp reference.cpp
  CUDA_SOURCES baselines.cu reference.cu
  CUDA_LIBRARIES CUDA::cublas CUDA::cublasLt)
gemm_run_quickly(reference.cpp)
