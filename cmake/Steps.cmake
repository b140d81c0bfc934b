#[[ Registers steps/<NN_name>.cu, and defines its library, gemm_steps::<name>.

add_step(<NN_name> [PARENT <NN>] [OP <operation>] [FIELDS <field>...]
         TYPES <fp32|fp16|bf16|fp8>... NEEDS <capability> PEAK <unit> IDEA <text>)

PARENT is the step to which it adds its IDEA. OP is a folder of common/ops/; the default is gemm.
FIELDS are those of the operation's optional fields that the step takes, such as layout.
NEEDS is the least compute capability, such as 8.0; with an "a", as in 9.0a, it is the only one.
BF16 needs 8.0 in any case. PEAK is the unit that does the arithmetic: fma, tensor, tf32 or fp8. An
FP32 step that computes several products for each useful one says how many, as in tensor/6.
#]]
function(add_step step)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PARENT;OP;NEEDS;PEAK;IDEA" "TYPES;FIELDS")
  if(NOT arg_OP)
    set(arg_OP gemm)
  endif()
  string(REGEX REPLACE "^[0-9]+_" "" arg_NAME ${step})
  set(arg_SOURCES "${CMAKE_CURRENT_LIST_DIR}/${step}.cu")
  set_property(GLOBAL APPEND PROPERTY GEMM_STEPS ${step})
  gemm_register(${step})
endfunction()

#[[ Registers one operation of the library, whose sources are library/<operation>.cu and any
library/<operation>/*.cu. They have steps/ on their include path.

add_tuned(<operation> TYPES <type>... NEEDS <capability> [CALLS <NN>...] [FIELDS <field>...])

CALLS are the steps whose functions it calls. The rest is as in add_step. To the build, it is a step
named tuned_<operation>, so a program compiles only the operations that it uses. Users link them all
as gemm_steps::tuned, and the commands call each of them "tuned".
#]]
function(add_tuned arg_OP)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "NEEDS" "TYPES;FIELDS;CALLS")
  set(arg_NAME tuned_${arg_OP})
  set(arg_IDEA "the best kernel for the card and the shape")
  if(NOT CMAKE_SCRIPT_MODE_FILE)
    set(watch CONFIGURE_DEPENDS)
  endif()
  file(GLOB arg_SOURCES ${watch} "${CMAKE_CURRENT_LIST_DIR}/${arg_OP}/*.cu")
  list(PREPEND arg_SOURCES "${CMAKE_CURRENT_LIST_DIR}/${arg_OP}.cu")
  get_property(called GLOBAL PROPERTY GEMM_STEPS)
  list(JOIN arg_CALLS "|" numbers)
  list(FILTER called INCLUDE REGEX "^(${numbers})_")
  set(arg_CALLS ${called})
  set_property(GLOBAL APPEND PROPERTY GEMM_TUNED ${arg_NAME})
  gemm_register(${arg_NAME})
  if(NOT GEMM_HAS_CUDA)
    return()
  endif()

  list(TRANSFORM called REPLACE "^[0-9]+_" gemm_steps_)
  target_link_libraries(gemm_steps_${arg_NAME} PRIVATE ${called})
  target_include_directories(gemm_steps_${arg_NAME} PRIVATE "${PROJECT_SOURCE_DIR}/steps")
  if(NOT TARGET gemm_steps_tuned)
    add_library(gemm_steps_tuned INTERFACE)
    add_library(gemm_steps::tuned ALIAS gemm_steps_tuned)
    set_target_properties(gemm_steps_tuned PROPERTIES EXPORT_NAME tuned)
  endif()
  target_link_libraries(gemm_steps_tuned INTERFACE gemm_steps_${arg_NAME})
endfunction()

# Keeps what a line says, from the caller's variables arg_*, and defines its library.
function(gemm_register step)
  foreach(key IN ITEMS NAME PARENT OP NEEDS PEAK IDEA TYPES FIELDS SOURCES CALLS)
    set_property(GLOBAL PROPERTY GEMM_${step}_${key} "${arg_${key}}")
  endforeach()
  if(NOT GEMM_HAS_CUDA)
    return()
  endif()

  set(name ${arg_NAME})
  add_library(gemm_steps_${name} STATIC ${arg_SOURCES})
  add_library(gemm_steps::${name} ALIAS gemm_steps_${name})
  set_target_properties(gemm_steps_${name} PROPERTIES
    EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON CUDA_STANDARD 17)
  if(GEMM_HARNESS)
    target_link_libraries(gemm_steps_${name} PRIVATE $<BUILD_INTERFACE:gemm_warnings>)
    # Profilers and sanitizers can then name the source line. It costs no speed.
    target_compile_options(gemm_steps_${name} PRIVATE $<$<NOT:$<CONFIG:Debug>>:-lineinfo>)
    if(GEMM_WARN_ON_SPILLS)
      target_compile_options(gemm_steps_${name} PRIVATE -Xptxas=--warn-on-spills)
    endif()
  endif()
  if(NOT PROJECT_IS_TOP_LEVEL)
    set_target_properties(gemm_steps_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# Sets step_PARENT, step_TYPES and so on to what a step's line says, and step_NAME to its name
# without the number. The global property GEMM_STEPS lists the steps, and GEMM_TUNED the library's
# operations.
macro(gemm_read_step step)
  foreach(key IN ITEMS NAME PARENT OP NEEDS PEAK IDEA TYPES FIELDS SOURCES CALLS)
    get_property(step_${key} GLOBAL PROPERTY GEMM_${step}_${key})
  endforeach()
endmacro()

# Sets `result` to the steps, and after them the library's operations.
function(gemm_steps_and_tuned result)
  get_property(steps GLOBAL PROPERTY GEMM_STEPS)
  get_property(tuned GLOBAL PROPERTY GEMM_TUNED)
  set(${result} ${steps} ${tuned} PARENT_SCOPE)
endfunction()
