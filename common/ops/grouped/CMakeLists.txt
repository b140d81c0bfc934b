gemm_add_operation(grouped USES gemm
  SOURCES cases.cpp ends.cpp grouped.cpp reference.cpp
  CUDA_SOURCES baselines.cpp reference.cu
  CUDA_LIBRARIES CUDA::cublas CUDA::cublasLt)
# The one loop here that takes time.
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O3)
