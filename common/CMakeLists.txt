add_subdirectory(emulator)
add_subdirectory(headers)

add_library(gemm_harness STATIC
  backend/backend.cpp
  backend/device.cpp
  backend/emulator_backend.cpp
  backend/host_tensors.cpp
  console/errors.cpp
  console/parse.cpp
  console/table.cpp
  problem/options.cpp
  problem/problem.cpp
  registry/manifest.cpp
  registry/operation.cpp
  registry/step.cpp
  verify/cases.cpp
  verify/some_blocks.cpp
  verify/verdict.cpp
  verify/workload.cpp
  "${CMAKE_CURRENT_BINARY_DIR}/listing.cpp")
target_include_directories(gemm_harness PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(gemm_harness PUBLIC
  HARNESS_HAS_CUDA=$<BOOL:${GEMM_HAS_CUDA}> HARNESS_DEBUG_BUILD=$<BOOL:${GEMM_DEBUG_BUILD}>)
target_link_libraries(gemm_harness PUBLIC gemm_emulator fmt::fmt gemm_warnings)
gemm_build_quickly(gemm_harness -O1)
gemm_run_quickly(backend/host_tensors.cpp)

# What only `make try` and the tests need, so that a first `make bench` does not wait for it.
add_library(gemm_judge STATIC
  judge/draws.cpp judge/journal.cpp judge/judge.cpp judge/remarks.cpp judge/search.cpp)
target_link_libraries(gemm_judge PUBLIC gemm_harness)
gemm_build_quickly(gemm_judge -O1)

if(GEMM_HAS_CUDA)
  target_sources(gemm_harness PRIVATE gpu/backend.cu gpu/platform.cpp gpu/runtime.cpp gpu/timer.cu)
  target_link_libraries(gemm_harness PUBLIC gemm_rehearsal CUDA::cudart CUDA::cublas)

  # Whatever links gemm_rehearsal has these calls of the runtime pass through rehearsal.cpp.
  add_library(rehearsal_objects OBJECT gpu/rehearsal.cpp)
  target_include_directories(rehearsal_objects SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(rehearsal_objects PUBLIC gemm_cards PRIVATE gemm_warnings)
  target_compile_options(rehearsal_objects PRIVATE -O1)
  set_target_properties(rehearsal_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
  add_library(gemm_rehearsal INTERFACE)
  target_link_libraries(gemm_rehearsal INTERFACE rehearsal_objects $<TARGET_OBJECTS:rehearsal_objects>)
  foreach(function IN ITEMS GetDeviceProperties GetDeviceProperties_v2 DeviceGetAttribute MemGetInfo
          Malloc FuncGetAttributes FuncSetAttribute LaunchKernelExC GetDriverEntryPointByVersion)
    target_link_options(gemm_rehearsal INTERFACE LINKER:--wrap=cuda${function})
  endforeach()
endif()

add_library(gemm_one_matrix STATIC EXCLUDE_FROM_ALL ops/one_matrix.cpp)
target_link_libraries(gemm_one_matrix PUBLIC gemm_harness)
target_compile_options(gemm_one_matrix PRIVATE -O1)

file(GLOB folders CONFIGURE_DEPENDS ops/*/CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
add_subdirectory(model)
add_subdirectory(explain)
add_subdirectory(goals)

gemm_steps_and_tuned(steps)
get_property(operations GLOBAL PROPERTY GEMM_OPERATIONS)

# What manifest.hpp declares.
set(listed_steps "")
foreach(step IN LISTS steps)
  gemm_read_step(${step})
  list(JOIN step_TYPES "," types)
  string(REGEX REPLACE "^tuned_.*" tuned name ${step})
  string(APPEND listed_steps "      {\"${name}\", \"${step_OP}\", \"${types}\"},\n")
endforeach()
set(declarations "")
foreach(op IN LISTS operations)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ops/${op}/options.txt)
  file(READ ops/${op}/options.txt text)
  set(start "  static const Options ${op}(\"${op}\", R\"text(${text})text\"")
  get_property(base GLOBAL PROPERTY GEMM_BASE_OF_${op})
  if(base) # after its base
    set(declarations "${declarations}${start}, &${base});\n")
  else()
    set(declarations "${start});\n${declarations}")
  endif()
endforeach()
list(JOIN operations ", " declared)
configure_file(registry/listing.cpp.in listing.cpp @ONLY)

# For each step, a target step_NN_name that makes it known to the program that links it, and for the
# library step_tuned_<operation>. The target all_steps has them all, and steps_of_<operation> those
# of one operation and its base. With _gpu or _cpu at its end, each of these names has only that build.
list(TRANSFORM operations PREPEND steps_of_ OUTPUT_VARIABLE groups)
foreach(group IN ITEMS all_steps ${groups})
  foreach(build IN ITEMS "" _gpu _cpu)
    add_library(${group}${build} INTERFACE)
  endforeach()
endforeach()
foreach(step IN LISTS steps)
  gemm_read_step(${step})
  string(REGEX REPLACE "^tuned_.*" tuned name ${step})
  list(POP_FRONT step_SOURCES source)
  gemm_find_own_card()
  gemm_add_kernels(step_${step} SOURCE "${source}" NAME ${name} STEP ${step} ${own_arch}
                   GPU_LIBRARY gemm_steps_${step_NAME})
  list(TRANSFORM step_CALLS REPLACE ".+" "step_\\0_emulated" OUTPUT_VARIABLE called)
  foreach(source IN LISTS step_SOURCES) # the emulator takes one file at a time
    cmake_path(GET source STEM part)
    gemm_compile_kernels(step_${step}_${part} SOURCE "${source}" GPU_LIBRARY gemm_steps_${step_NAME})
    target_link_libraries(step_${step}_${part}_emulated INTERFACE ${called})
    list(APPEND called step_${step}_${part}_emulated)
  endforeach()
  target_link_libraries(step_${step}_emulated INTERFACE ${called})
  foreach(build IN ITEMS "" _gpu _cpu)
    target_link_libraries(all_steps${build} INTERFACE step_${step}${build})
    target_link_libraries(steps_of_${step_OP}${build} INTERFACE step_${step}${build})
  endforeach()
endforeach()
foreach(operation IN LISTS operations)
  get_property(base GLOBAL PROPERTY GEMM_BASE_OF_${operation})
  if(base)
    foreach(build IN ITEMS "" _gpu _cpu)
      target_link_libraries(steps_of_${operation}${build} INTERFACE steps_of_${base}${build})
    endforeach()
  endif()
endforeach()
