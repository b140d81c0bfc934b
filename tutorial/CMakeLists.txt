# The programs behind `make book`. Nothing here is built until it is asked for.
add_library(tracer_main OBJECT EXCLUDE_FROM_ALL tracer.cpp)
target_link_libraries(tracer_main PUBLIC gemm_harness)
get_property(steps GLOBAL PROPERTY GEMM_STEPS)
foreach(step IN LISTS steps)
  add_executable(trace_${step} EXCLUDE_FROM_ALL)
  target_link_libraries(trace_${step} PRIVATE tracer_main step_${step}_cpu)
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
  list(TRANSFORM steps PREPEND step_ OUTPUT_VARIABLE step)
  list(FILTER step INCLUDE REGEX "^step_${number}_")
  get_target_property(op ${step} GEMM_OPERATION)
  gemm_add_kernels(exercise_${name} SOURCE "${source}" NAME your_kernel OP ${op})
  foreach(build IN ITEMS _gpu _cpu)
    add_executable(try_${name}${build} EXCLUDE_FROM_ALL)
    target_link_libraries(try_${name}${build} PRIVATE try_main exercise_${name}${build})
  endforeach()
  add_custom_command(
    OUTPUT ${name}.verdict
    COMMAND sh -c [["$0" --backend cpu > "$1" 2>&1; echo $? >> "$1"]]
            $<TARGET_FILE:try_${name}_cpu> ${name}.verdict
    DEPENDS try_${name}_cpu
    COMMENT "Judging ${name}"
    VERBATIM)
  add_custom_target(verdict_${name} DEPENDS ${name}.verdict)
endforeach()
