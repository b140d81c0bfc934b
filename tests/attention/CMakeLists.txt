# What only the operation `attention` has. tests/steps/steps_test.cpp holds its steps to their cases.
gemm_add_kernels(attention_slips SOURCE slips.cu NAME your_kernel OP attention)

add_executable(attention_tests arguments_test.cpp baselines_test.cpp library_test.cpp slips_test.cpp)
target_link_libraries(attention_tests PRIVATE gemm_judge
  gemm_runner steps_of_attention_cpu attention_slips_cpu gemm_emulator_cuda Catch2::Catch2WithMain)
target_compile_options(attention_tests PRIVATE -O0)
set_target_properties(attention_tests PROPERTIES UNITY_BUILD ON)

foreach(part IN ITEMS arguments library slips)
  gemm_add_test(attention.${part} attention_tests [${part}])
endforeach()
gemm_add_test(gpu.attention_baselines attention_tests [baselines])
