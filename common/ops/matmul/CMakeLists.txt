gemm_add_operation(matmul BASE gemm
  SOURCES cases.cpp formula.cpp matmul.cpp reference.cpp wide.cpp
  CUDA_SOURCES baselines.cu reference.cu
  CUDA_LIBRARIES CUDA::cublas CUDA::cublasLt)
gemm_run_quickly(reference.cpp)
