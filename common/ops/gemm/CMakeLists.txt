gemm_add_operation(gemm
  SOURCES cases.cpp gemm.cpp reference.cpp suites.cpp what_ifs.cpp
  CUDA_SOURCES baselines.cpp cublaslt.cpp padded_cublas.cu reference.cu
  CUDA_LIBRARIES CUDA::cublas CUDA::cublasLt)
gemm_run_quickly(reference.cpp)
