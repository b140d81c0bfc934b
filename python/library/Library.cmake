#[[ The PyTorch package's library of kernels. It is linked to neither torch nor Python.

gemm_add_python_library(<target> <gpu|emulator>)

It takes the library and the steps as they are already built: gemm_steps::<name> for the GPU, and the harness's
step_<NN_name>_emulated for the emulator. Its one kernel of its own is in <target>_quantizer.
#]]
function(gemm_add_python_library target backend)
  set(here "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  set(headers "${here}/../../steps/include")
  set(generated "${CMAKE_CURRENT_BINARY_DIR}/${target}_files")
  add_library(${target} MODULE "${here}/on_${backend}.cpp" "${here}/entries.cpp")
  target_compile_features(${target} PRIVATE cxx_std_20)
  target_include_directories(${target} PRIVATE "${headers}" "${generated}")
  target_link_libraries(${target} PRIVATE $<TARGET_NAME_IF_EXISTS:gemm_warnings>)
  # With a private copy of CUDA's runtime, it does not matter which version torch has loaded.
  target_link_options(${target} PRIVATE "LINKER:--version-script=${here}/exports.map,--no-undefined")

  gemm_steps_and_tuned(steps)
  list(REVERSE steps) # a linker wants the library before the steps that it calls
  set(needed "")
  set(entries "")
  foreach(step IN LISTS steps)
    # The library, and the steps that `step=` can force: of gemm's, only the best one for FP32.
    gemm_read_step(${step})
    if(NOT step MATCHES "^(tuned|21)_" AND NOT step_OP MATCHES "^(matmul|attention|grouped)$")
      continue()
    endif()
    string(REGEX REPLACE "^tuned_.*" tuned space ${step_NAME})
    string(REGEX REPLACE "^tuned_.*|_.*" "" number ${step})
    string(REGEX REPLACE "^gemm$" matmul serves ${step_OP})
    list(JOIN step_FIELDS " " fields)
    gemm_list_entries(${serves} "${number}" "${fields}" ${space} ${step_OP} ${step_TYPES})
    if(step STREQUAL "tuned_grouped") # its library also has the whole layer
      gemm_list_entries(experts "" "" tuned experts ${step_TYPES})
    endif()
    list(APPEND needed ${step} ${step_CALLS})
  endforeach()
  gemm_list_entries(quantize_fp8 "" "" package quantize_fp8 fp32 fp16 bf16)
  file(CONFIGURE OUTPUT "${generated}/entries.inc" CONTENT "${entries}")

  set(quantizer ${target}_quantizer)
  if(backend STREQUAL "gpu")
    add_library(${quantizer} STATIC "${here}/quantize_fp8.cu")
    set_target_properties(${quantizer} PROPERTIES POSITION_INDEPENDENT_CODE ON CUDA_STANDARD 17)
    target_include_directories(${quantizer} PRIVATE "${headers}/..")
    target_link_libraries(${quantizer} PRIVATE $<TARGET_NAME_IF_EXISTS:gemm_warnings>)
    list(TRANSFORM needed REPLACE "^([0-9]+_)?(.+)" "gemm_steps_\\2")
    foreach(library IN LISTS needed quantizer)
      gemm_link_asking_once(${target} ${library})
    endforeach()
    target_sources(${target} PRIVATE "${here}/queries.cpp")
    target_link_libraries(${target} PRIVATE $<TARGET_NAME_IF_EXISTS:gemm_rehearsal> CUDA::cudart_static)
  else()
    gemm_add_emulated_library(${quantizer} SOURCE "${here}/quantize_fp8.cu" ISOLATED
                              NAMESPACE gemm_steps_cpu STANDARD 17)
    list(TRANSFORM needed REPLACE ".+" "step_\\0_emulated")
    target_link_libraries(${target} PRIVATE ${needed} ${quantizer})
    target_compile_definitions(${target} PRIVATE gemm_steps=gemm_steps_cpu)
    target_include_directories(${target} SYSTEM PRIVATE "${GEMM_EMULATOR_CUDA_INCLUDE}")
  endif()
endfunction()

# Links a copy of a static library in which the calls that queries.hpp describes are redirected. It
# is the file alone, since the library's target would bring the shared runtime.
function(gemm_link_asking_once target library)
  set(copy "${CMAKE_CURRENT_BINARY_DIR}/${target}_files/${library}.a")
  if(NOT TARGET ${target}_copy_of_${library})
    set(renames cudaFuncGetAttributes cudaFuncSetAttribute cudaOccupancyMaxActiveClusters)
    list(TRANSFORM renames REPLACE ".+" "--redefine-sym=\\0=once_\\0")
    add_custom_command(OUTPUT "${copy}" DEPENDS ${library} VERBATIM
                       COMMAND "${CMAKE_OBJCOPY}" ${renames} $<TARGET_FILE:${library}> "${copy}")
    add_custom_target(${target}_copy_of_${library} DEPENDS "${copy}")
    add_dependencies(${target} ${target}_copy_of_${library})
  endif()
  target_link_libraries(${target} PRIVATE "${copy}")
endfunction()

# Adds a line to the caller's `entries` for each of the types that follow. entries.cpp reads them.
function(gemm_list_entries operation step fields space function)
  foreach(type IN LISTS ARGN)
    string(REGEX REPLACE "^fp" Fp type ${type})
    string(REGEX REPLACE "^bf" Bf type ${type})
    string(APPEND entries "ENTRY(\"${operation}\", \"${step}\", \"${fields}\", ${type}, ${space}, ${function})\n")
  endforeach()
  set(entries "${entries}" PARENT_SCOPE)
endfunction()
