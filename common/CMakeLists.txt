add_subdirectory(emulator)

add_library(gemm_harness STATIC
  backend.cpp
  cases.cpp
  device.cpp
  emulator_backend.cpp
  errors.cpp
  journal.cpp
  judge.cpp
  operation.cpp
  parse.cpp
  problem.cpp
  step.cpp
  table.cpp
  verdict.cpp
  workload.cpp)
target_include_directories(gemm_harness PUBLIC "${PROJECT_SOURCE_DIR}")
target_compile_definitions(gemm_harness PUBLIC
  HARNESS_HAS_CUDA=$<BOOL:${GEMM_HAS_CUDA}> HARNESS_DEBUG_BUILD=$<BOOL:${GEMM_DEBUG_BUILD}>)
target_link_libraries(gemm_harness PUBLIC gemm_emulator fmt::fmt gemm_warnings)
gemm_build_quickly(gemm_harness -O1)

if(GEMM_HAS_CUDA)
  target_sources(gemm_harness PRIVATE gpu/backend.cu gpu/platform.cpp gpu/runtime.cpp gpu/timer.cu)
  target_link_libraries(gemm_harness PUBLIC CUDA::cudart CUDA::cublas)
endif()

file(GLOB folders CONFIGURE_DEPENDS ops/*/CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory("${folder}")
endforeach()
add_subdirectory(explain)
add_subdirectory(goals)

# For each step, a target step_NN_name that makes it known to the program that links it. The target
# all_steps has every step, and steps_of_<operation> those of one operation and its base. With _gpu
# or _cpu at its end, each of these names has only that build.
get_property(steps GLOBAL PROPERTY GEMM_STEPS)
get_property(operations GLOBAL PROPERTY GEMM_OPERATIONS)
list(TRANSFORM operations PREPEND steps_of_ OUTPUT_VARIABLE groups)
foreach(group IN ITEMS all_steps ${groups})
  foreach(build IN ITEMS "" _gpu _cpu)
    add_library(${group}${build} INTERFACE)
  endforeach()
endforeach()
foreach(step IN LISTS steps)
  get_property(registration GLOBAL PROPERTY GEMM_STEP_${step})
  string(REGEX REPLACE "^[0-9]+_" "gemm_steps_" library ${step})
  gemm_add_kernels(step_${step} SOURCE "${PROJECT_SOURCE_DIR}/steps/${step}.cu" NAME ${step}
                   GPU_LIBRARY ${library} ${registration})
  get_target_property(operation step_${step} GEMM_OPERATION)
  foreach(build IN ITEMS "" _gpu _cpu)
    target_link_libraries(all_steps${build} INTERFACE step_${step}${build})
    target_link_libraries(steps_of_${operation}${build} INTERFACE step_${step}${build})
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
