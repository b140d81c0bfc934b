# The CPU emulator. It needs GCC, binutils and nvcc, but no GPU and none of CUDA's libraries.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR NOT CMAKE_ADDR2LINE OR NOT CMAKE_OBJCOPY)
  message(FATAL_ERROR "The emulator needs g++, and addr2line and objcopy from binutils.")
endif()
file(REAL_PATH "${CMAKE_CURRENT_SOURCE_DIR}" emulator_dir)

find_program(GEMM_EMULATOR_NVCC NAMES ${CMAKE_CUDA_COMPILER} $ENV{CUDACXX} nvcc
             PATHS /usr/local/cuda/bin /opt/cuda/bin DOC "The nvcc that compiles for the emulator")
if(NOT GEMM_EMULATOR_NVCC)
  message(FATAL_ERROR "The emulator needs nvcc, although no GPU. Put it on PATH, or set CUDACXX.")
endif()
set(GEMM_EMULATOR_ARCH 90a CACHE STRING "The architecture whose code the emulator runs")
if(GEMM_ARCH_ON_EMULATOR)
  set(GEMM_EMULATOR_ARCH ${GEMM_ARCH_ON_EMULATOR})
endif()
set(GEMM_EMULATED_ARCH ${GEMM_EMULATOR_ARCH} CACHE INTERNAL "The same, unless a command chose another")
add_subdirectory(../cards cards)

execute_process(COMMAND "${GEMM_EMULATOR_NVCC}" --list-gpu-arch OUTPUT_VARIABLE known)
string(REGEX MATCH "compute_100\n" known "${known}")
string(STRIP "${known}" known)
set(GEMM_EMULATOR_KNOWS_B200 "${known}" CACHE INTERNAL "Whether its nvcc builds for one, as from 12.8 on")

# nvcc says where its headers are, in the spelling that its line tables will use.
execute_process(COMMAND "${GEMM_EMULATOR_NVCC}" "-ccbin=${CMAKE_CXX_COMPILER}" --dryrun -E none.cu
                ERROR_VARIABLE plan OUTPUT_QUIET)
if(NOT plan MATCHES "INCLUDES=\"-I([^\"]+)\"")
  message(FATAL_ERROR "${GEMM_EMULATOR_NVCC} does not say where its headers are:\n${plan}")
endif()
set(GEMM_EMULATOR_CUDA_INCLUDE "${CMAKE_MATCH_1}" CACHE INTERNAL "")

file(GLOB core_sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB instruction_sources CONFIGURE_DEPENDS src/instructions/*.cpp)
file(GLOB host_sources CONFIGURE_DEPENDS src/ptx/*.cpp src/runtime/*.cpp)
add_library(emulator_objects OBJECT ${core_sources} ${instruction_sources} ${host_sources})
target_include_directories(emulator_objects PUBLIC include)
target_include_directories(emulator_objects SYSTEM PRIVATE "${GEMM_EMULATOR_CUDA_INCLUDE}")
target_link_libraries(emulator_objects PUBLIC gemm_cards)
file(REAL_PATH "${GEMM_EMULATOR_NVCC}" nvcc)
cmake_path(GET nvcc PARENT_PATH toolkit)
file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/listings")
target_compile_definitions(emulator_objects PRIVATE
  EMULATOR_KEPT_LISTINGS="${CMAKE_CURRENT_BINARY_DIR}/listings"
  EMULATOR_TOOL_PATH="${toolkit}:${PROJECT_SOURCE_DIR}/.env/bin" # for ptxas and nvdisasm, before PATH
  EMULATOR_ADDR2LINE="${CMAKE_ADDR2LINE}" EMULATOR_SOURCE_DIR="${emulator_dir}"
  EMULATOR_CUDA_INCLUDE="${GEMM_EMULATOR_CUDA_INCLUDE}")
# Products and sums must round as they are written, and a fault leaves by longjmp from any stack.
target_compile_options(emulator_objects PRIVATE
  -O2 -ffp-contract=off -fno-trapping-math -fno-stack-protector -U_FORTIFY_SOURCE -Wno-psabi)
set(vector_flags "")
if(EXISTS /proc/cpuinfo AND NOT CMAKE_CROSSCOMPILING)
  file(STRINGS /proc/cpuinfo vector_units LIMIT_COUNT 1 REGEX "^flags.* fma .* avx2 .*bmi2")
  if(vector_units)
    set(vector_flags -mavx2 -mfma -mbmi -mbmi2 -mpopcnt)
  endif()
endif()
set(GEMM_VECTOR_FLAGS "${vector_flags}" CACHE INTERNAL "For the emulator, and the checks of its results")
target_compile_options(emulator_objects PRIVATE ${GEMM_VECTOR_FLAGS})
target_link_libraries(emulator_objects PRIVATE ${CMAKE_DL_LIBS} $<TARGET_NAME_IF_EXISTS:gemm_warnings>)
# The tests of the PyTorch package load it as part of a shared library.
set_target_properties(emulator_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(emulator_objects PRIVATE -fno-semantic-interposition)
# In three units it builds in a third of the time, and the path of an access is inlined whole.
set_target_properties(emulator_objects PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(group IN ITEMS core instruction host)
  set_source_files_properties(${${group}_sources} PROPERTIES UNITY_GROUP ${group})
endforeach()

# Objects come before libraries. So the emulator is set up before any kernel's file registers with
# it, and its stand-ins take the place of that file's fallbacks.
add_library(gemm_emulator INTERFACE)
target_link_libraries(gemm_emulator INTERFACE emulator_objects $<TARGET_OBJECTS:emulator_objects>)

# CUDA's headers for a C++ file, whose calls of the runtime then reach the emulator.
add_library(gemm_emulator_cuda INTERFACE)
target_include_directories(gemm_emulator_cuda SYSTEM INTERFACE "${GEMM_EMULATOR_CUDA_INCLUDE}")
target_link_libraries(gemm_emulator_cuda INTERFACE gemm_emulator)
foreach(source IN LISTS host_sources)
  file(READ "${source}" code)
  string(REGEX MATCHALL "emulated_cuda[A-Za-z0-9]+" stand_ins "${code}")
  list(TRANSFORM stand_ins REPLACE "emulated_(.+)" "\\1=\\0")
  target_compile_definitions(gemm_emulator_cuda INTERFACE ${stand_ins})
endforeach()

#[[ Compiles one CUDA file, from anywhere, for the emulator.

gemm_add_emulated_library(<target> SOURCE <file.cu> [NAMESPACE <name>] [EXCLUDE_FROM_ALL]
                          [ISOLATED | SHARING] [ARCH <architecture>] [STANDARD <17 or 20>] [FLAGS <flag>...]
                          [INCLUDE_DIRECTORIES <directory>...] [DEFINITIONS <name=value>...])

The result is a static library in which `gemm_steps` is renamed to <name>, by default
`gemm_steps_emulated`. Quoted includes are looked for beside the file, in the given directories, and
then in steps/. If ISOLATED, a program sees only the functions that have <name>, or the value of a
definition, in their names: the file's `main` and its other symbols clash with nothing. If SHARING,
it is one of a program's files, and shares its templates and inline functions with the others.
ARCH is the emulator's by default, and STANDARD is C++20. A change to a header's content rebuilds
it, whatever the date.
#]]
function(gemm_add_emulated_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "EXCLUDE_FROM_ALL;ISOLATED;SHARING" "SOURCE;NAMESPACE;ARCH;STANDARD"
                        "INCLUDE_DIRECTORIES;DEFINITIONS;FLAGS")
  if(NOT arg_NAMESPACE)
    set(arg_NAMESPACE gemm_steps_emulated)
  endif()
  if(NOT arg_ARCH)
    set(arg_ARCH ${GEMM_EMULATED_ARCH})
  endif()
  if(NOT arg_STANDARD)
    set(arg_STANDARD 20)
  endif()
  cmake_path(ABSOLUTE_PATH arg_SOURCE)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(base "${CMAKE_CURRENT_BINARY_DIR}/${target}.${arg_ARCH}") # another ARCH leaves these files alone
  file(REAL_PATH "${here}/../../steps" steps)

  set(flags "-ccbin=${CMAKE_CXX_COMPILER}" -x cu -std=c++${arg_STANDARD} -w -lineinfo --no-compress
      -gencode=arch=compute_${arg_ARCH},code=compute_${arg_ARCH}
      # The launcher's lines, in a form that addr2line reads well; and a `main` that can be dropped.
      -Xcompiler=-gdwarf-4,-g1,-fPIC,-ffunction-sections,-fdata-sections)
  list(APPEND flags "-Xcompiler=-idirafter,${here}/../headers" ${arg_FLAGS}) # for cublas_v2.h
  set(entry_points "${arg_NAMESPACE}")
  foreach(definition IN ITEMS gemm_steps=${arg_NAMESPACE} ${arg_DEFINITIONS})
    list(APPEND flags "-D${definition}")
    if(definition MATCHES "=([A-Za-z_][A-Za-z0-9_]*)$")
      string(APPEND entry_points "|${CMAKE_MATCH_1}")
    endif()
  endforeach()
  foreach(directory IN LISTS arg_INCLUDE_DIRECTORIES steps)
    cmake_path(ABSOLUTE_PATH directory)
    list(APPEND flags "-I${directory}")
  endforeach()
  string(MAKE_C_IDENTIFIER "${target}" suffix)
  set(nvcc $ENV{CMAKE_CUDA_COMPILER_LAUNCHER} "${GEMM_EMULATOR_NVCC}")
  file(CONFIGURE OUTPUT "${base}.settings.cmake" @ONLY CONTENT [==[
set(source [[@arg_SOURCE@]])
set(base [[@base@]])
set(nvcc [[@nvcc@]])
set(flags [[@flags@]])
set(cuda_include [[@GEMM_EMULATOR_CUDA_INCLUDE@]])
set(cxx [[@CMAKE_CXX_COMPILER@]])
set(nm [[@CMAKE_NM@]])
set(objcopy [[@CMAKE_OBJCOPY@]])
set(isolated @arg_ISOLATED@)
set(sharing @arg_SHARING@)
set(entry_points [[@entry_points@]])
set(suffix @suffix@)
]==])

  add_custom_target(${target}_inputs
    COMMAND sh -c [[test -e "$2" && sha1sum --check --status "$1" 2>/dev/null || touch "$2"]]
            sh "${base}.sums" "${base}.changed"
    BYPRODUCTS "${base}.changed"
    COMMENT "Checking the inputs of ${target}"
    VERBATIM)
  add_custom_command(
    OUTPUT "${base}.o" "${base}.fallbacks.o"
    COMMAND "${CMAKE_COMMAND}" "-DSETTINGS=${base}.settings.cmake" -P "${here}/CompileForEmulator.cmake"
    DEPENDS "${arg_SOURCE}" "${base}.changed" "${base}.settings.cmake" "${here}/CompileForEmulator.cmake"
    COMMENT "Compiling ${target} for the emulator"
    VERBATIM)
  add_library(${target} STATIC "${base}.o" "${base}.fallbacks.o")
  # As the library's own, that command would wait for the emulator to be compiled.
  add_custom_target(${target}_object DEPENDS "${base}.o")
  add_dependencies(${target}_object ${target}_inputs)
  add_dependencies(${target} ${target}_object)
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ${arg_EXCLUDE_FROM_ALL} LINKER_LANGUAGE CXX)
  target_link_libraries(${target} PUBLIC gemm_emulator)
  target_link_options(${target} INTERFACE LINKER:--gc-sections)
endfunction()
