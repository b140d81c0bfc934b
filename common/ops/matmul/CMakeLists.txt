gemm_add_operation(matmul BASE gemm
  SOURCES cases.cpp formula.cpp matmul.cpp reference.cpp wide.cpp
  CUDA_SOURCES baselines.cu reference.cu
  CUDA_LIBRARIES CUDA::cublas CUDA::cublasLt)
# The one loop here that takes time.
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O3)
