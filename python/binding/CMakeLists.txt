# The package's operators, for the torch of one Python. `pip install` adds this folder, and
# tools/scripts/binding.sh builds it alone. It needs no CUDA.
cmake_minimum_required(VERSION 3.25)
project(gemm_steps_binding LANGUAGES CXX)

set(Python_EXECUTABLE python3 CACHE STRING "The Python whose torch the binding is for")
execute_process(COMMAND "${Python_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/find_torch.py"
                OUTPUT_VARIABLE found COMMAND_ERROR_IS_FATAL ANY)
cmake_language(EVAL CODE "${found}")
if(torch_version VERSION_LESS 2.10)
  message(FATAL_ERROR "The package needs PyTorch 2.10 or later, but this is ${torch_version}.")
endif()
if(NOT EXISTS "${python_headers}/Python.h")
  message(FATAL_ERROR "There is no Python.h in ${python_headers}. On Debian and Ubuntu, install python3-dev.")
endif()

add_library(binding MODULE attention.cpp checks.cpp experts.cpp fp8.cpp grouped.cpp int4.cpp launch.cpp
  module.cpp product.cpp products.cpp)
# Most of the time goes on torch's headers, so the files are compiled as one. PyTorch's C++ changes
# with each version, and the name lets _library.py refuse another before it loads anything.
set_target_properties(binding PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 CXX_SCAN_FOR_MODULES OFF
  CXX_STANDARD 20 CXX_VISIBILITY_PRESET hidden SKIP_BUILD_RPATH ON
  PREFIX "" OUTPUT_NAME "binding-${torch_version}" SUFFIX "${python_suffix}")
target_compile_options(binding PRIVATE -O2 -Wall -Wextra -Wshadow)
target_include_directories(binding PRIVATE ../library ../../steps/include)
target_include_directories(binding SYSTEM PRIVATE ${torch_headers} "${python_headers}")
target_link_directories(binding PRIVATE ${torch_libraries})
target_link_libraries(binding PRIVATE c10 torch_cpu torch_python ${CMAKE_DL_LIBS})
install(TARGETS binding DESTINATION gemm_steps)
