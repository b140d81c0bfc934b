# The programs behind `make book`. Nothing here is built until it is asked for.
add_library(tracer_main OBJECT EXCLUDE_FROM_ALL tracer.cpp)
target_link_libraries(tracer_main PUBLIC gemm_harness)
get_property(steps GLOBAL PROPERTY GEMM_STEPS)
foreach(step IN LISTS steps)
  add_executable(trace_${step} EXCLUDE_FROM_ALL)
  target_link_libraries(trace_${step} PRIVATE tracer_main step_${step}_cpu)
  gemm_read_step(${step})
  list(APPEND steps_of_${step_OP} step_${step}_gpu)
endforeach()

# For each exercise: its file, the judge of `make try` linked with it, and what the judge prints.
file(GLOB exercises CONFIGURE_DEPENDS exercises/*.diff)
file(GLOB step_files ../steps/*.cu)
foreach(edits IN LISTS exercises)
  cmake_path(GET edits STEM name)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${name}.cu")
  add_custom_command(
    OUTPUT "${source}"
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${source}.new"
    COMMAND tools/scripts/python.sh -m tools.book.exercises ${name} "${source}.new"
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${source}.new" "${source}"
    DEPENDS "${edits}" ${step_files} ../tools/book/exercises.py
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    VERBATIM)
  string(SUBSTRING ${name} 0 2 number)
  string(REGEX MATCH "${number}_[a-z0-9_]+" step "${steps}")
  gemm_read_step(${step})
  set(op ${step_OP})
  list(APPEND exercises_of_${op} ${name})
  gemm_find_own_card()
  gemm_add_kernels(exercise_${name} SOURCE "${source}" NAME your_kernel OP ${op} ${own_arch})
  foreach(build IN ITEMS _gpu _cpu)
    add_executable(try_${name}${build} EXCLUDE_FROM_ALL)
    target_link_libraries(try_${name}${build} PRIVATE try_main exercise_${name}${build})
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${edits}")
  file(STRINGS "${edits}" formula REGEX "^Formula:")
  string(REGEX REPLACE "^Formula: *" "--formula=" formula "${formula}")
  add_custom_command(
    OUTPUT ${name}.verdict
    COMMAND env ${own_card} sh -c [["$0" --backend cpu ${2:+"$2"} > "$1" 2>&1; echo $? >> "$1"]]
            $<TARGET_FILE:try_${name}_cpu> ${name}.verdict ${formula}
    DEPENDS try_${name}_cpu
    COMMENT "Judging ${name}"
    VERBATIM)
  add_custom_target(verdict_${name} DEPENDS ${name}.verdict)
endforeach()

# The exercises whose speed the chapters quote, in one benchmark with their steps and the parents.
add_executable(exercise_bench EXCLUDE_FROM_ALL)
target_link_libraries(exercise_bench PRIVATE bench_main)
list(FILTER steps INCLUDE REGEX "^(0[3-8]|1[0-4])_")
foreach(step IN LISTS steps)
  target_link_libraries(exercise_bench PRIVATE step_${step}_gpu)
endforeach()
foreach(name IN ITEMS
    04_lanes_in_a_row 04_no_padding 04_pad_by_one
    06_shallow_tiles 06_shared_vectors 07_tiles_only 08_lanes_in_rows
    11_deep_stages 11_narrow_tile 13_wide_tile 13_without_tma 14_narrow_tile 14_no_overlap)
  gemm_add_kernels(timed_${name} SOURCE "${CMAKE_CURRENT_BINARY_DIR}/${name}.cu" NAME exercise_${name})
  target_link_libraries(exercise_bench PRIVATE timed_${name}_gpu)
endforeach()

# For each other operation, the same with its steps, the library, and its exercises that are right.
get_property(operations GLOBAL PROPERTY GEMM_OPERATIONS)
list(REMOVE_ITEM operations gemm)
foreach(op IN LISTS operations)
  add_executable(${op}_exercise_bench EXCLUDE_FROM_ALL)
  target_link_libraries(${op}_exercise_bench PRIVATE bench_main ${steps_of_${op}}
                        $<TARGET_NAME_IF_EXISTS:step_tuned_${op}_gpu>)
  list(FILTER exercises_of_${op} EXCLUDE REGEX "_broken_")
  foreach(name IN LISTS exercises_of_${op})
    gemm_add_kernels(timed_${name} SOURCE "${CMAKE_CURRENT_BINARY_DIR}/${name}.cu" NAME exercise_${name}
                     OP ${op})
    target_link_libraries(${op}_exercise_bench PRIVATE timed_${name}_gpu)
  endforeach()
endforeach()

add_subdirectory(drills)

if(GEMM_HAS_CUDA) # chapter 27 shows what it prints
  add_executable(fp8_errors EXCLUDE_FROM_ALL examples/fp8_errors.cu)
  target_include_directories(fp8_errors PRIVATE ../steps)
  set_target_properties(fp8_errors PROPERTIES CUDA_ARCHITECTURES 90a)
endif()
