# The PyTorch package, with its library of kernels made of the steps that this build has already compiled.
include("${PROJECT_SOURCE_DIR}/python/library/Library.cmake")
gemm_add_python_library(gemm_steps_emulator emulator)
if(GEMM_HAS_CUDA)
  gemm_add_python_library(gemm_steps_gpu gpu)
endif()

add_test(NAME package COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh")
set_tests_properties(package PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77
                     ENVIRONMENT "${this_build}")
