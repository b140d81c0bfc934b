add_executable(emulator_tests
  architectures_test.cpp counts_test.cpp faults_test.cpp features_test.cpp profiles_test.cpp)
target_include_directories(emulator_tests PRIVATE .)
target_link_libraries(emulator_tests PRIVATE
  gemm_emulator_cuda Catch2::Catch2WithMain $<TARGET_NAME_IF_EXISTS:gemm_warnings>)

# The name under which the kernels here are compiled, so that they clash with nothing.
target_compile_definitions(emulator_tests PRIVATE gemm_steps=gemm_steps_under_test
  PROFILES="${PROJECT_SOURCE_DIR}/bench/results/h200/profiles")
foreach(name bank_patterns broken_kernels features)
  gemm_add_emulated_library(emulator_tests_${name} SOURCE ${name}.cu NAMESPACE gemm_steps_under_test
                            INCLUDE_DIRECTORIES ../.. ../../common/emulator/include)
  target_link_libraries(emulator_tests PRIVATE emulator_tests_${name})
endforeach()

gemm_add_emulated_library(mma_for_t4 SOURCE ../../steps/10_mma.cu NAMESPACE for_t4 ARCH 75 ISOLATED)
target_link_libraries(emulator_tests PRIVATE mma_for_t4)

if(GEMM_EMULATOR_KNOWS_B200)
  gemm_add_emulated_library(tcgen05_kernel SOURCE tcgen05_kernel.cu NAMESPACE for_b200 ARCH 100a)
  target_sources(emulator_tests PRIVATE tcgen05_test.cpp)
  target_link_libraries(emulator_tests PRIVATE tcgen05_kernel)
endif()

# The steps are called as the harness built them, each in its first type.
set(code "#include \"steps.hpp\"\n")
get_property(steps GLOBAL PROPERTY GEMM_STEPS)
foreach(step IN LISTS steps)
  gemm_read_step(${step})
  string(REGEX REPLACE "^[0-9]+_" "gemm_steps_cpu::" space ${step})
  string(REGEX REPLACE "^fp16.*" __half type "${step_TYPES}")
  string(REGEX REPLACE "^fp32.*" float type "${type}")
  if(step_NEEDS STREQUAL "10.0a") # no B200 has been profiled
    continue()
  elseif(step_OP STREQUAL "gemm")
    string(APPEND code "ADD_GEMM(\"${step}\", ${space}, ${type})\n")
  elseif(step_OP STREQUAL "matmul")
    string(APPEND code "namespace gemm_steps_cpu { template <typename> struct Matmul; }\n"
                       "ADD_MATMUL(\"${step}\", ${space}, ${type})\n")
  endif()
  target_link_libraries(emulator_tests PRIVATE step_${step}_emulated)
endforeach()
file(CONFIGURE OUTPUT all_steps.cpp CONTENT "${code}")
target_sources(emulator_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/all_steps.cpp")

include(Catch)
catch_discover_tests(emulator_tests TEST_PREFIX "emulator." PROPERTIES TIMEOUT 240)

file(TOUCH "${CMAKE_CURRENT_BINARY_DIR}/rebuilt.cu")
gemm_add_emulated_library(rebuilt SOURCE "${CMAKE_CURRENT_BINARY_DIR}/rebuilt.cu" EXCLUDE_FROM_ALL)
add_test(NAME "emulator.a changed header is rebuilt, whatever its date"
         COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/rebuild_test.sh")
set_tests_properties("emulator.a changed header is rebuilt, whatever its date" PROPERTIES
                     ENVIRONMENT "${this_build}")

add_subdirectory(instructions)
add_subdirectory(mutation)
