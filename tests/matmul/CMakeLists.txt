# What only the operation `matmul` has. tests/steps/steps_test.cpp holds its steps to their cases.
gemm_add_kernels(layer_slips SOURCE slips.cu NAME your_kernel OP matmul)
gemm_add_emulated_library(forced_plans SOURCE forced_plans.cu NAMESPACE gemm_steps_cpu STANDARD 17
                          INCLUDE_DIRECTORIES "${PROJECT_SOURCE_DIR}")
target_link_libraries(forced_plans INTERFACE step_tuned_matmul_emulated)

add_executable(matmul_tests
  arguments_test.cpp baselines_test.cpp fields_test.cpp formula_test.cpp slips_test.cpp tiles_test.cpp
  stream_k_test.cpp values_test.cpp wide_test.cpp)
target_link_libraries(matmul_tests PRIVATE gemm_judge
  gemm_runner steps_of_matmul_cpu layer_slips_cpu forced_plans gemm_emulator_cuda Catch2::Catch2WithMain)
target_compile_options(matmul_tests PRIVATE -O0)
set_target_properties(matmul_tests PROPERTIES UNITY_BUILD ON)

foreach(part IN ITEMS input arguments slips tiles routes values)
  gemm_add_test(matmul.${part} matmul_tests [${part}])
endforeach()
gemm_add_test(gpu.matmul_baselines matmul_tests [baselines])
gemm_add_pytest(matmul.commands .)
