# The library's grouped kernels with each plan, and its layer of experts, on the emulator.
add_executable(experts_tests layer_test.cpp plans_test.cpp)
target_link_libraries(experts_tests PRIVATE steps_of_grouped_cpu gemm_emulator_cuda Catch2::Catch2WithMain)
target_include_directories(experts_tests PRIVATE "${PROJECT_SOURCE_DIR}/steps")
target_compile_definitions(experts_tests PRIVATE gemm_steps=gemm_steps_cpu)
target_compile_options(experts_tests PRIVATE -O0)
set_target_properties(experts_tests PROPERTIES UNITY_BUILD ON)

foreach(part IN ITEMS layer plans)
  gemm_add_test(experts.${part} experts_tests [${part}])
endforeach()
