# What only the operation `grouped` has. tests/steps/steps_test.cpp holds its step to its cases.
gemm_add_kernels(grouped_slips SOURCE slips.cu NAME your_kernel OP grouped)

add_executable(grouped_tests arguments_test.cpp graph_test.cpp slips_test.cpp)
target_link_libraries(grouped_tests PRIVATE gemm_judge
  steps_of_grouped_cpu grouped_slips_cpu gemm_emulator_cuda Catch2::Catch2WithMain)
target_compile_options(grouped_tests PRIVATE -O0)
set_target_properties(grouped_tests PROPERTIES UNITY_BUILD ON)

foreach(part IN ITEMS arguments graph slips)
  gemm_add_test(grouped.${part} grouped_tests [${part}])
endforeach()

if(GEMM_HAS_CUDA) # here the tests' own calls of CUDA reach the GPU, and not the emulator
  add_executable(grouped_gpu_tests baselines_test.cpp graph_test.cpp)
  target_link_libraries(grouped_gpu_tests PRIVATE steps_of_grouped_gpu Catch2::Catch2WithMain)
  target_compile_definitions(grouped_gpu_tests PRIVATE GROUPED_TESTS_ON_GPU)
  target_compile_options(grouped_gpu_tests PRIVATE -O0)
  gemm_add_test(gpu.grouped_baselines grouped_gpu_tests [baselines])
  gemm_add_test(gpu.grouped_graph grouped_gpu_tests [graph])
endif()
