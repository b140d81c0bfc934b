# Whether an nvcc can be used on this machine, and for which architectures.

# Sets `problem` to why this nvcc does not suit, if it does not.
function(gemm_check_nvcc nvcc problem)
  execute_process(COMMAND "${nvcc}" --version OUTPUT_VARIABLE banner ERROR_QUIET)
  string(REGEX MATCH "release ([0-9]+\\.[0-9]+)" found "${banner}")
  set(version "${CMAKE_MATCH_1}")
  if(NOT found)
    set(${problem} "nvcc was not found" PARENT_SCOPE)
  elseif(version VERSION_LESS 12.5)
    set(${problem} "CUDA ${version} is older than 12.5" PARENT_SCOPE)
  else()
    gemm_try_nvcc("${nvcc}" failure)
    set(${problem} "${failure}" PARENT_SCOPE)
  endif()
endfunction()

# Sets `problem` if the driver cannot run what this nvcc builds.
function(gemm_check_driver nvcc problem)
  execute_process(COMMAND "${nvcc}" --version OUTPUT_VARIABLE banner ERROR_QUIET)
  execute_process(COMMAND nvidia-smi OUTPUT_VARIABLE driver ERROR_QUIET)
  string(REGEX MATCH "release ([0-9]+)" found "${banner}")
  set(major "${CMAKE_MATCH_1}")
  if(driver MATCHES "CUDA (UMD )?Version: *([0-9]+)" AND CMAKE_MATCH_2 LESS major)
    set(${problem} "the driver is too old for CUDA ${major}" PARENT_SCOPE)
  endif()
endfunction()

# Sets `problem` to why this nvcc cannot compile a kernel here, if it cannot. That depends on the C++
# compiler and on the C library's headers, and no version number tells.
function(gemm_try_nvcc nvcc problem)
  set(host ${CMAKE_CUDA_HOST_COMPILER} $ENV{CUDAHOSTCXX} ${CMAKE_CXX_COMPILER})
  list(GET host 0 host)
  if(GEMM_PROVEN_NVCC STREQUAL "${nvcc};${host}")
    return()
  endif()
  separate_arguments(flags NATIVE_COMMAND "$ENV{CUDAFLAGS} ${CMAKE_CUDA_FLAGS}")
  set(base "${CMAKE_BINARY_DIR}/CMakeFiles/proof")
  file(WRITE "${base}.cu" "#include <cmath>\n__global__ void f(float* x) { *x = rsqrtf(*x); }\n")
  execute_process(COMMAND "${nvcc}" "-ccbin=${host}" ${flags} -c "${base}.cu" -o "${base}.o"
                  RESULT_VARIABLE failed OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(failed)
    string(REGEX MATCH "[^\n]*(error|fatal)[^\n]*" first "${output}")
    set(${problem} "${nvcc} cannot compile a kernel with ${host} (${first})" PARENT_SCOPE)
  else()
    set(GEMM_PROVEN_NVCC "${nvcc};${host}" CACHE INTERNAL "The nvcc and g++ that compiled a kernel")
  endif()
endfunction()

# Stops unless this nvcc knows each of GEMM_ARCH.
function(gemm_check_architectures nvcc)
  execute_process(COMMAND "${nvcc}" --list-gpu-arch OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  string(REGEX MATCHALL "[0-9]+" wanted "${GEMM_ARCH}")
  foreach(number IN LISTS wanted)
    if(NOT number IN_LIST known)
      list(JOIN known ", " known)
      message(FATAL_ERROR "${nvcc} cannot build for sm_${number}. It knows ${known}.")
    endif()
  endforeach()
endfunction()

# Sets `result` to the architectures of this machine's GPUs.
function(gemm_detect_architectures nvcc result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE gpus ERROR_QUIET RESULT_VARIABLE failed)
  execute_process(COMMAND "${nvcc}" --list-gpu-arch OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+\\.[0-9]" gpus "${gpus}")
  if(failed OR NOT gpus)
    set(gpus 9.0) # what the emulator imitates
  endif()
  set(architectures "")
  foreach(gpu IN LISTS gpus)
    string(REPLACE "." "" number "${gpu}")
    if(number EQUAL 90)
      list(APPEND architectures 90a) # plain 90 has no wgmma
    elseif(number EQUAL 100 AND known MATCHES "compute_100\n")
      list(APPEND architectures 100a) # and plain 100 no tcgen05
    elseif(number LESS 75)
      list(APPEND architectures 75) # the harness will say that this GPU is too old
    elseif(known MATCHES "compute_${number}\n")
      list(APPEND architectures ${number})
    else()
      list(APPEND architectures 90-virtual) # newer than this nvcc: the driver compiles the PTX
    endif()
  endforeach()
  list(REMOVE_DUPLICATES architectures)
  set(${result} "${architectures}" PARENT_SCOPE)
endfunction()
