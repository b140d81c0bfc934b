#[[ Makes the functions of a CUDA file known to the harness.

gemm_add_kernels(<target> SOURCE <file.cu> [FOREIGN] [INCLUDE_DIRECTORIES <directory>...]
                 [NAME <name>] [OP <operation> | STEP <NN_name>] [GPU_LIBRARY <library>] [ARCH <architecture>])
gemm_add_kernels(<target> BUILDS_OF <target> [NAME <name>] [OP <operation>])

A program that links <target>_gpu or <target>_cpu finds that build of the file in
harness::all_steps(), and <target> is both. Without CUDA, <target>_gpu is empty. Without a NAME, each
namespace that has the operation's function is a step, under its own name. With STEP, that step's
add_step line holds for the file. GPU_LIBRARY is the file already compiled, and BUILDS_OF takes both
builds from gemm_compile_kernels. A FOREIGN file is a reader's: it may have its own `main`, and any of the
entry points in gemm's other_forms.cuh. ARCH is for the emulator, if the file needs another than the
build's. Nothing is built until a program needs it.
#]]
function(gemm_add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "FOREIGN" "SOURCE;NAME;OP;STEP;GPU_LIBRARY;BUILDS_OF;ARCH"
                        "INCLUDE_DIRECTORIES")
  gemm_read_step("${arg_STEP}")
  if(arg_STEP)
    set(arg_OP ${step_OP})
  elseif(NOT arg_OP)
    set(arg_OP gemm)
  endif()
  get_property(folder GLOBAL PROPERTY GEMM_OPERATION_${arg_OP})
  if(NOT folder)
    message(FATAL_ERROR "${target}: there is no operation ${arg_OP} in common/ops/.")
  endif()

  add_library(${target}_gpu INTERFACE)
  add_library(${target}_cpu INTERFACE)
  add_library(${target} INTERFACE)
  target_link_libraries(${target}_gpu INTERFACE ${arg_OP}_operation)
  target_link_libraries(${target}_cpu INTERFACE ${arg_OP}_operation)
  target_link_libraries(${target} INTERFACE ${target}_gpu ${target}_cpu)

  if(NOT arg_BUILDS_OF)
    gemm_compile_kernels(${ARGV})
    set(arg_BUILDS_OF ${target})
  endif()
  if(NOT arg_GPU_LIBRARY)
    set(arg_GPU_LIBRARY ${arg_BUILDS_OF}_compiled)
  endif()
  gemm_bind(${target}_cpu ${arg_BUILDS_OF}_emulated Emulator)
  if(GEMM_HAS_CUDA)
    gemm_bind(${target}_gpu ${arg_GPU_LIBRARY} Gpu)
  endif()
endfunction()

# Defines <target>_emulated and <target>_compiled. It takes gemm_add_kernels's arguments.
function(gemm_compile_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "FOREIGN" "SOURCE;NAME;OP;STEP;GPU_LIBRARY;ARCH" "INCLUDE_DIRECTORIES")
  set(flags "")
  if(arg_FOREIGN)
    cmake_path(ABSOLUTE_PATH arg_SOURCE OUTPUT_VARIABLE file)
    set(arg_SOURCE "${CMAKE_CURRENT_BINARY_DIR}/${target}_foreign.cu")
    configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/foreign.cu.in" "${arg_SOURCE}" @ONLY)
    set(flags ${GEMM_READERS_FLAGS})
  endif()
  # Each build gets a namespace of its own, so that a copy of a step can be linked beside it.
  set(namespace gemm_steps_cpu_${target})
  if(arg_GPU_LIBRARY) # a step or the library
    set(namespace gemm_steps_cpu) # in which they can call each other
    set(standard STANDARD 17) # as on the GPU, and it compiles faster so
  endif()
  list(TRANSFORM arg_ARCH PREPEND "ARCH;")
  gemm_add_emulated_library(${target}_emulated SOURCE "${arg_SOURCE}" EXCLUDE_FROM_ALL ISOLATED
    NAMESPACE ${namespace} ${standard} ${arg_ARCH} FLAGS ${flags}
    INCLUDE_DIRECTORIES ${arg_INCLUDE_DIRECTORIES})
  if(GEMM_HAS_CUDA AND NOT arg_GPU_LIBRARY)
    add_library(${target}_compiled STATIC EXCLUDE_FROM_ALL "${arg_SOURCE}")
    target_compile_definitions(${target}_compiled PRIVATE gemm_steps=gemm_steps_gpu_${target})
    target_compile_options(${target}_compiled PRIVATE -lineinfo ${flags})
    target_include_directories(${target}_compiled PRIVATE
      ${arg_INCLUDE_DIRECTORIES} "${PROJECT_SOURCE_DIR}/steps")
  endif()
endfunction()

# Generates the code that registers a library's functions. It reads gemm_add_kernels's variables.
function(gemm_bind target library backend)
  set(binding "${CMAKE_CURRENT_BINARY_DIR}/${target}_binding.cpp")
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WriteBinding.cmake")
  list(JOIN step_TYPES "," types)
  list(JOIN step_FIELDS "," fields)
  add_custom_command(
    OUTPUT "${binding}"
    COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARY=$<TARGET_FILE:${library}>"
            "-DOUTPUT=${binding}" -DBACKEND=${backend} "-DNAME=${arg_NAME}" "-DPARENT=${step_PARENT}"
            "-DOP=${arg_OP}" "-DSIGNATURE=${folder}/signature.cmake" "-DTYPES=${types}"
            "-DNEEDS=${step_NEEDS}" "-DPEAK=${step_PEAK}" "-DIDEA=${step_IDEA}"
            "-DFIELDS=${fields}" -P "${script}"
    DEPENDS ${library} "${script}" "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Symbols.cmake"
            "${folder}/signature.cmake"
    COMMENT "Finding ${arg_OP} in ${library}"
    VERBATIM)
  add_library(${target}_binding OBJECT EXCLUDE_FROM_ALL "${binding}")
  set_target_properties(${target}_binding PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${target}_binding PRIVATE "${PROJECT_SOURCE_DIR}")
  # An object file, unlike an archive's member, is linked even though nothing refers to it.
  target_sources(${target} INTERFACE $<TARGET_OBJECTS:${target}_binding>)
  target_link_libraries(${target} INTERFACE ${library})
endfunction()

# The emulator of a usual build is an H100, which runs every step but those for a B200. So those are
# built for their own card, and a program is told by its environment to emulate that. This sets
# `own_arch` and `own_card` to those two, for the step that was read last. For most, both are empty.
macro(gemm_find_own_card)
  set(own_arch "")
  set(own_card "")
  if(step_NEEDS STREQUAL "10.0a" AND GEMM_EMULATOR_KNOWS_B200)
    set(own_arch ARCH 100a)
    set(own_card GEMM_EMULATED_CARD=b200)
  endif()
endmacro()
