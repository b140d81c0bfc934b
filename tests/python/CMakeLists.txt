if(NOT GEMM_PY_DEV) # TEMPORARY
  return()
endif()
foreach(step 23_transposes 24_batches 25_epilogues 26_ping_pong) # TEMPORARY
  if(NOT TARGET step_${step}_emulated)
  gemm_add_emulated_library(step_${step}_emulated SOURCE /tmp/pysteps/${step}.cu EXCLUDE_FROM_ALL ISOLATED NAMESPACE gemm_steps_cpu_step_${step} STANDARD 17)
  endif()
endforeach()
# The PyTorch package, with its C library made of the steps that this build has already compiled.
include("${PROJECT_SOURCE_DIR}/python/library/Library.cmake")
gemm_add_python_library(gemm_steps_emulator emulator)
if(GEMM_HAS_CUDA AND TARGET gemm_steps_ping_pong)
  gemm_add_python_library(gemm_steps_gpu gpu)
endif()

add_test(NAME package COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/run.sh")
set_tests_properties(package PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77
                     ENVIRONMENT "GEMM_BUILD=${PROJECT_BINARY_DIR}")
