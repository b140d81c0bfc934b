# The labs need CUDA, and are built on demand: lab_NAME is one of them, and `labs` is all.
if(NOT GEMM_HAS_CUDA)
  return()
endif()

add_library(lab_main OBJECT EXCLUDE_FROM_ALL lab.cpp main.cpp)
target_link_libraries(lab_main PUBLIC gemm_runner PRIVATE CLI11::CLI11)
target_compile_options(lab_main PRIVATE -O0)
add_custom_target(labs)

function(add_lab name)
  add_executable(lab_${name} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(lab_${name} PRIVATE lab_main gemm_operation)
  add_dependencies(labs lab_${name})
endfunction()

# add_build(<lab> <name> <step> <kConstant=value>...): links the lab to a copy of the step's file in
# which those constants have other values. The lab finds it in harness::all_steps(), by that name.
function(add_build lab name step)
  string(MAKE_C_IDENTIFIER "${lab}_${name}" target)
  set(original "${PROJECT_SOURCE_DIR}/steps/${step}.cu")
  set(copy "${CMAKE_CURRENT_BINARY_DIR}/${target}.cu")
  add_custom_command(
    OUTPUT "${copy}"
    COMMAND tools/scripts/python.sh -m tools.constants "${original}" "${copy}" ${ARGN}
    DEPENDS "${original}" "${PROJECT_SOURCE_DIR}/tools/constants.py"
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    VERBATIM)
  gemm_add_kernels(${target} SOURCE "${copy}" NAME "${name}" STEP ${step})
  set_target_properties(${target}_compiled PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(lab_${lab} PRIVATE ${target}_gpu)
endfunction()

add_lab(banks banks.cu)
add_lab(ceilings ceilings.cu ceilings_memory.cu)
add_lab(latency latency.cu)
add_lab(requests requests.cu)

foreach(lab IN ITEMS library planner)
  add_lab(${lab} ${lab}.cu)
  target_include_directories(lab_${lab} PRIVATE "${PROJECT_SOURCE_DIR}/steps")
  target_link_libraries(lab_${lab} PRIVATE matmul_operation fp8_operation gemm_steps_tuned_matmul
                        gemm_steps_tuned_fp8)
endforeach()

add_lab(experts experts.cu)
target_include_directories(lab_experts PRIVATE "${PROJECT_SOURCE_DIR}/steps")
target_link_libraries(lab_experts PRIVATE grouped_operation gemm_steps_tuned_grouped)

add_lab(power power.cpp)
target_link_libraries(lab_power PRIVATE step_10_mma_gpu step_18_clusters_gpu)

add_lab(tile_order tile_order.cpp)
foreach(rows IN ITEMS 1 2 4 8 16 32 64)
  add_build(tile_order ${rows} 12_block_swizzle kGroupM=${rows})
endforeach()

# Every build has 16 x 16 threads. A 7.5 GPU holds four such blocks, so none may ask for more.
add_lab(occupancy occupancy.cpp captured_kernel.cpp)
function(add_thread_tile name rows cols blocks)
  math(EXPR block_rows "16 * ${rows}")
  math(EXPR block_cols "16 * ${cols}")
  add_build(occupancy "${name}" 05_register_blocking kThreadM=${rows} kThreadN=${cols}
            kBlockM=${block_rows} kBlockN=${block_cols} kBlockK=16 kBlocksPerSm=${blocks})
endfunction()
add_thread_tile(1x1 1 1 4)
add_thread_tile(2x2 2 2 4)
add_thread_tile(4x4 4 4 4)
add_thread_tile(8x8 8 8 2)
add_thread_tile("8x8 squeezed" 8 8 4)
add_thread_tile(16x8 16 8 1)
