# Each operation's run at its default shape.
set(runs ladder matmul fp8 int4_linear one_head)
list(TRANSFORM runs REPLACE ".+" "results/h200/\\0.json")
file(GLOB recorded CONFIGURE_DEPENDS ${runs})
set(script "${PROJECT_SOURCE_DIR}/cmake/WriteRecorded.cmake")
add_custom_command(
  OUTPUT recorded.cpp
  COMMAND "${CMAKE_COMMAND}" "-DINPUT=${recorded}" -DOUTPUT=recorded.cpp -P "${script}"
  DEPENDS ${recorded} "${script}"
  COMMENT "Reading the recorded results"
  VERBATIM)

add_library(gemm_runner STATIC
  plan.cpp
  report.cpp
  request.cpp
  results.cpp
  rows.cpp
  run.cpp
  run_on_emulator.cpp
  "${CMAKE_CURRENT_BINARY_DIR}/recorded.cpp")
if(GEMM_HAS_CUDA)
  target_sources(gemm_runner PRIVATE machine.cpp measure.cpp run_on_gpu.cpp)
endif()
target_link_libraries(gemm_runner PUBLIC gemm_harness benchmark::benchmark PRIVATE CLI11::CLI11)
gemm_build_quickly(gemm_runner -O0)
# This library is built last, and CLI11 is half of it. In two parts it keeps two cores busy.
set_source_files_properties(request.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

foreach(program IN ITEMS bench step try)
  add_library(${program}_main OBJECT ${program}_main.cpp)
  target_link_libraries(${program}_main PUBLIC gemm_runner)
  target_compile_options(${program}_main PRIVATE -O0)
endforeach()
target_link_libraries(step_main PUBLIC gemm_explain)
target_link_libraries(try_main PUBLIC gemm_goals)

add_executable(which_backend backend_main.cpp)
target_link_libraries(which_backend PRIVATE gemm_harness)

get_property(steps GLOBAL PROPERTY GEMM_STEPS)
foreach(step IN LISTS steps)
  add_executable(${step})
  target_link_libraries(${step} PRIVATE step_main step_${step})
endforeach()

# A file that a script writes before it builds a program around it.
function(gemm_placeholder path)
  if(NOT EXISTS "${path}")
    file(WRITE "${path}" "")
  endif()
endfunction()

# The programs of one operation. Their names begin with its name, but gemm's need not.
function(gemm_add_programs op)
  add_executable(${op}_bench)
  target_link_libraries(${op}_bench PRIVATE bench_main ${op}_operation steps_of_${op})
  string(REGEX REPLACE "^gemm_$" "" prefix ${op}_)
  add_executable(${prefix}baseline) # a step's executable with no step in it: the library alone
  target_link_libraries(${prefix}baseline PRIVATE step_main ${op}_operation)

  # Places in which tools/tune/ builds several variants of a file at once.
  foreach(slot RANGE 15)
    set(source "${PROJECT_BINARY_DIR}/tune/candidate_${slot}.cu")
    gemm_placeholder("${source}")
    gemm_add_kernels(${prefix}slot_${slot} SOURCE "${source}" NAME your_kernel OP ${op} FOREIGN)
    foreach(build IN ITEMS _gpu _cpu)
      set(program ${prefix}candidate_${slot}${build})
      add_executable(${program} EXCLUDE_FROM_ALL)
      target_link_libraries(${program} PRIVATE try_main ${prefix}slot_${slot}${build})
    endforeach()
  endforeach()

  # The reader's own file, which tools/scripts/with_file.sh copies here.
  set(reader "${PROJECT_BINARY_DIR}/reader")
  set(kernel ${prefix}your_kernel)
  gemm_placeholder("${reader}/your_file.cu")
  gemm_add_kernels(${kernel} SOURCE "${reader}/your_file.cu" NAME your_kernel OP ${op} FOREIGN
                   INCLUDE_DIRECTORIES "${reader}/beside")
  foreach(build IN ITEMS _gpu _cpu)
    add_executable(${prefix}try${build} EXCLUDE_FROM_ALL)
    target_link_libraries(${prefix}try${build} PRIVATE
      try_main steps_of_${op}${build} ${kernel}${build})
    # A goal is graded on the emulator, wherever the cases run.
    add_executable(${prefix}try_goal${build} EXCLUDE_FROM_ALL)
    target_link_libraries(${prefix}try_goal${build} PRIVATE
      try_main steps_of_${op}${build} ${kernel}${build} ${kernel}_cpu)
  endforeach()
  foreach(build IN ITEMS "" _gpu _cpu)
    add_executable(${prefix}reader${build} EXCLUDE_FROM_ALL)
    target_link_libraries(${prefix}reader${build} PRIVATE step_main ${kernel}${build})
  endforeach()
endfunction()

get_property(operations GLOBAL PROPERTY GEMM_OPERATIONS)
foreach(op IN LISTS operations)
  gemm_add_programs(${op})
endforeach()

add_subdirectory(profile)
add_subdirectory(program)
add_subdirectory(labs)
