# How the harness is compiled.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 11)
  message(FATAL_ERROR "The harness needs g++ 11 or later.")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20) # Debian 12's CMake 3.25.1 does not know it
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared) # one runtime for a program and what `make tune` loads into it

option(GEMM_WERROR "Treat warnings as errors" OFF)
option(GEMM_WARN_ON_SPILLS "Warn if a step or the library spills a register" OFF)
add_library(gemm_warnings INTERFACE)
target_compile_options(gemm_warnings INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
if(GEMM_WERROR)
  target_compile_options(gemm_warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()

string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
set(flags "${CMAKE_CUDA_FLAGS} ${CMAKE_CUDA_FLAGS_${config}}")
string(APPEND flags " $ENV{NVCC_PREPEND_FLAGS} $ENV{NVCC_APPEND_FLAGS}")
set(GEMM_DEBUG_BUILD OFF)
if(config STREQUAL "DEBUG" OR " ${flags} " MATCHES " (-G|--device-debug) ")
  set(GEMM_DEBUG_BUILD ON)
endif()

# Optimizes files with loops over every element, in a target that is otherwise built quickly.
function(gemm_run_quickly)
  set_property(SOURCE ${ARGV} PROPERTY COMPILE_OPTIONS -O3 -ffp-contract=off ${GEMM_VECTOR_FLAGS})
endfunction()

# Compiles a target's C++ files as one, and with less optimization. Most of the time of a first
# build would otherwise go on reading the same headers, and on code that is never timed.
function(gemm_build_quickly target optimization)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:${optimization}>)
endfunction()
