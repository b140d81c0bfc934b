# What `pip install` builds: the package's library of kernels, and its binding to torch.
cmake_minimum_required(VERSION 3.25)
project(gemm_steps_python LANGUAGES CXX)

# A build that sees no GPU is for all of them. Every card from 8.0 to 8.9 runs sm_80, and the driver
# compiles its PTX for later ones. Kernels for Hopper are always built for 90a.
execute_process(COMMAND nvidia-smi -L OUTPUT_VARIABLE gpus ERROR_QUIET)
if(NOT gpus MATCHES "^GPU" AND NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 80)
  set(for_any_gpu ON)
endif()

add_subdirectory(binding)

set(GEMM_CUDA ON CACHE STRING "The package needs a CUDA Toolkit")
include(../cmake/Cuda.cmake)
add_subdirectory(.. steps EXCLUDE_FROM_ALL)
if(for_any_gpu) # FP32 and FP16 run on a T4 too, and FP32 is all that Hopper would have to compile
  set_target_properties(gemm_steps_tile_choice PROPERTIES CUDA_ARCHITECTURES "75-real;80-real;90")
  set_target_properties(gemm_steps_tuned_matmul PROPERTIES CUDA_ARCHITECTURES "75-real;80")
  set_target_properties(gemm_steps_stream_k PROPERTIES CUDA_ARCHITECTURES "80;90-real") # dependent launch
  set_target_properties(gemm_steps_mma PROPERTIES CUDA_ARCHITECTURES 75)
endif()

include(library/Library.cmake)
gemm_add_python_library(gemm_steps_gpu gpu)
if(for_any_gpu) # Ada and Hopper each round to FP8 in one instruction
  set_target_properties(gemm_steps_gpu_quantizer PROPERTIES CUDA_ARCHITECTURES "75-real;80-real;89-real;90")
endif()
install(TARGETS gemm_steps_gpu DESTINATION gemm_steps)
