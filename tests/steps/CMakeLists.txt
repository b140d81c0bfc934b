add_library(step_promises OBJECT removal_test.cpp steps_test.cpp)
target_link_libraries(step_promises PUBLIC gemm_judge Catch2::Catch2WithMain)
add_executable(step_tests plans_test.cpp)
target_link_libraries(step_tests PRIVATE step_promises all_steps)
foreach(program IN ITEMS step_promises step_tests)
  target_compile_options(${program} PRIVATE -O0)
endforeach()

# The same tests, for whoever works on one operation and would not wait for the others' steps.
get_property(operations GLOBAL PROPERTY GEMM_OPERATIONS)
foreach(op IN LISTS operations)
  add_executable(${op}_step_tests EXCLUDE_FROM_ALL)
  target_link_libraries(${op}_step_tests PRIVATE step_promises steps_of_${op})
endforeach()

gemm_steps_and_tuned(steps)
foreach(step IN LISTS steps)
  gemm_add_test(step.${step} step_tests [step])
  gemm_read_step(${step})
  gemm_find_own_card()
  set_tests_properties(step.${step} PROPERTIES ENVIRONMENT "GEMM_STEPS=${step};${own_card}")
  if(step_NEEDS STREQUAL "10.0a" AND NOT own_card) # this nvcc is too old to build it
    set_tests_properties(step.${step} PROPERTIES DISABLED ON)
  endif()
endforeach()
gemm_add_test(step.plans step_tests [plans])

if(GEMM_HAS_CUDA)
  target_sources(step_promises PRIVATE steps_gpu_test.cpp)
  gemm_add_test(gpu.launches step_tests [gpu])
  gemm_add_test(gpu.big_cases step_tests [big])
  # Processes take turns on a GPU, and the big cases want all of its memory.
  set_tests_properties(gpu.launches gpu.big_cases PROPERTIES RUN_SERIAL ON)
endif()
