add_library(gemm_runner STATIC
  forecasts.cpp
  plan.cpp
  report.cpp
  request.cpp
  results.cpp
  rows.cpp
  run.cpp
  run_on_emulator.cpp)
if(GEMM_HAS_CUDA)
  target_sources(gemm_runner PRIVATE machine.cpp measure.cpp run_on_gpu.cpp)
endif()
target_link_libraries(gemm_runner PUBLIC gemm_model benchmark::benchmark PRIVATE CLI11::CLI11)
gemm_build_quickly(gemm_runner -O0)
# This library is built last, and CLI11 is half of it. In two parts it keeps two cores busy.
set_source_files_properties(request.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

foreach(program IN ITEMS bench step try)
  add_library(${program}_main OBJECT ${program}_main.cpp)
  target_link_libraries(${program}_main PUBLIC gemm_runner)
  target_compile_options(${program}_main PRIVATE -O0)
endforeach()
target_link_libraries(step_main PUBLIC gemm_explain)
target_link_libraries(try_main PUBLIC gemm_goals gemm_judge)

add_executable(resolve resolve_main.cpp)
target_link_libraries(resolve PRIVATE gemm_harness)
target_compile_options(resolve PRIVATE -O0)

gemm_steps_and_tuned(steps)
foreach(step IN LISTS steps)
  add_executable(${step})
  target_link_libraries(${step} PRIVATE step_main step_${step})
endforeach()

# A file that a script writes, before it builds a program around it. Its operation is not known until
# it has been compiled, so one compilation serves them all.
get_property(operations GLOBAL PROPERTY GEMM_OPERATIONS)
function(gemm_add_readers_file name path)
  if(NOT EXISTS "${path}")
    file(WRITE "${path}" "")
  endif()
  gemm_compile_kernels(${name} SOURCE "${path}" FOREIGN INCLUDE_DIRECTORIES ${ARGN})
  foreach(op IN LISTS operations)
    gemm_add_kernels(${op}_${name} BUILDS_OF ${name} NAME your_kernel OP ${op})
  endforeach()
endfunction()

# Places in which tools/tune/ builds several variants of a file at once.
foreach(slot RANGE 15)
  gemm_add_readers_file(slot_${slot} "${PROJECT_BINARY_DIR}/tune/candidate_${slot}.cu")
endforeach()

# tools/scripts/reader.sh copies the reader's own file here. Then it builds the target
# your_operations_<backend>, which lists the operations that the file has in reader/operations.
set(reader "${PROJECT_BINARY_DIR}/reader")
gemm_add_readers_file(your_kernel "${reader}/your_file.cu" "${reader}/beside")
list(TRANSFORM operations PREPEND "${PROJECT_SOURCE_DIR}/common/ops/" OUTPUT_VARIABLE folders)
set(backends cpu gpu)
set(libraries your_kernel_emulated your_kernel_compiled)
foreach(backend library IN ZIP_LISTS backends libraries)
  if(TARGET ${library})
    add_custom_target(your_operations_${backend}
      COMMAND "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DLIBRARY=$<TARGET_FILE:${library}>"
              "-DFOLDERS=${folders}" "-DOUTPUT=${reader}/operations"
              -P "${PROJECT_SOURCE_DIR}/cmake/WriteOperations.cmake"
      DEPENDS ${library}
      COMMENT "Finding the file's operation"
      VERBATIM)
  endif()
endforeach()

# The programs of each operation. Their names begin with its name, but gemm's baseline need not.
foreach(op IN LISTS operations)
  get_target_property(has_steps steps_of_${op} INTERFACE_LINK_LIBRARIES)
  if(has_steps) # those of the drills have none
    add_executable(${op}_bench)
    target_link_libraries(${op}_bench PRIVATE bench_main ${op}_operation steps_of_${op})
    string(REGEX REPLACE "^gemm_" "" baseline ${op}_baseline)
    add_executable(${baseline}) # a step's executable with no step in it: the library alone
    target_link_libraries(${baseline} PRIVATE step_main ${op}_operation)
  endif()

  set(kernel ${op}_your_kernel)
  foreach(build IN ITEMS _gpu _cpu)
    add_executable(${op}_try${build} EXCLUDE_FROM_ALL)
    target_link_libraries(${op}_try${build} PRIVATE try_main steps_of_${op}${build} ${kernel}${build})
    # A goal is graded on the emulator, wherever the cases run.
    add_executable(${op}_try_goal${build} EXCLUDE_FROM_ALL)
    target_link_libraries(${op}_try_goal${build} PRIVATE
      try_main steps_of_${op}${build} ${kernel}${build} ${kernel}_cpu)
    foreach(slot RANGE 15)
      add_executable(${op}_candidate_${slot}${build} EXCLUDE_FROM_ALL)
      target_link_libraries(${op}_candidate_${slot}${build} PRIVATE try_main ${op}_slot_${slot}${build})
    endforeach()
  endforeach()
  foreach(build IN ITEMS "" _gpu _cpu)
    add_executable(${op}_reader${build} EXCLUDE_FROM_ALL)
    target_link_libraries(${op}_reader${build} PRIVATE step_main ${kernel}${build})
  endforeach()
endforeach()

add_subdirectory(profile)
add_subdirectory(program)
add_subdirectory(labs)
add_subdirectory(model)
