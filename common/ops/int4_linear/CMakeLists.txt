gemm_add_operation(int4_linear USES gemm
  SOURCES cases.cpp int4_linear.cpp reference.cpp
  CUDA_SOURCES baselines.cu reference.cu
  CUDA_LIBRARIES CUDA::cublas CUDA::cublasLt)
gemm_run_quickly(reference.cpp)
