# Gives each step and the library a header, "gemm_steps/<name>.h", and installs them as a CMake package.
if(NOT GEMM_HAS_CUDA)
  return()
endif()

block()
  set(templates "${PROJECT_SOURCE_DIR}/tools/export/templates")
  set(headers "${PROJECT_BINARY_DIR}/include")
  gemm_steps_and_tuned(steps)
  set(libraries gemm_steps_tuned)
  foreach(step IN LISTS steps)
    gemm_read_step(${step})
    set(name ${step_NAME})
    set(needs ${step_NEEDS})
    list(GET step_TYPES 0 type)
    if(NOT step_OP STREQUAL "gemm") # which has one header for all types
      set(type ${step_OP})
      set(arguments ${step_OP}.cuh)
      configure_file(steps/include/${arguments} "${headers}/gemm_steps/${arguments}" COPYONLY)
    endif()
    if(step MATCHES "^[0-9]")
      configure_file("${templates}/${type}.h.in" "${headers}/gemm_steps/${name}.h" @ONLY)
    endif()

    set(library gemm_steps_${name})
    list(APPEND libraries ${library})
    target_include_directories(${library} INTERFACE "$<BUILD_INTERFACE:${headers}>")
    target_compile_features(${library} INTERFACE cxx_std_17)
    target_link_libraries(${library} INTERFACE CUDA::cudart)
    # Another project's architectures seldom include 90a or 100a, and no other has the instructions. And
    # CMake's default is the oldest that nvcc knows, which lacks BF16 and more.
    string(REPLACE "." "" architecture ${needs})
    if("bf16" IN_LIST step_TYPES AND architecture LESS 80)
      set(architecture 80)
    endif()
    if(needs STREQUAL "10.0a" AND CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.8)
      # This nvcc cannot build for a B200, so the step refuses every GPU.
    elseif(NOT GEMM_HARNESS AND needs MATCHES "a$")
      set_target_properties(${library} PROPERTIES CUDA_ARCHITECTURES ${architecture})
    elseif(NOT GEMM_HARNESS AND CMAKE_CUDA_ARCHITECTURES MATCHES "^[0-9]+$"
           AND CMAKE_CUDA_ARCHITECTURES LESS architecture)
      set_property(TARGET ${library} APPEND PROPERTY CUDA_ARCHITECTURES ${architecture})
    endif()
    # Without code for 90a, the library would pass over its kernels for Hopper in silence.
    get_target_property(architectures ${library} CUDA_ARCHITECTURES)
    if(NOT GEMM_HARNESS AND step MATCHES "^tuned" AND NOT architectures MATCHES 90a)
      target_compile_options(${library} PRIVATE -gencode=arch=compute_90a,code=sm_90a)
    endif()
  endforeach()
  foreach(header IN ITEMS allocator.cuh experts.cuh) # which belong to no operation
    configure_file(steps/include/${header} "${headers}/gemm_steps/${header}" COPYONLY)
  endforeach()
  set(include "") # the folder of the structs' headers, from that of tuned.h
  configure_file("${templates}/tuned.h.in" "${headers}/gemm_steps/tuned.h" @ONLY)

  if(PROJECT_IS_TOP_LEVEL)
    include(CMakePackageConfigHelpers)
    include(GNUInstallDirs)
    set(config "${PROJECT_BINARY_DIR}/package")
    set(destination ${CMAKE_INSTALL_LIBDIR}/cmake/gemm_steps)
    configure_file("${templates}/config.cmake.in" "${config}/gemm_steps-config.cmake" @ONLY)
    write_basic_package_version_file("${config}/gemm_steps-config-version.cmake"
                                     COMPATIBILITY SameMajorVersion)
    install(TARGETS ${libraries} EXPORT gemm_steps-targets
            INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
    install(EXPORT gemm_steps-targets NAMESPACE gemm_steps:: DESTINATION ${destination})
    install(DIRECTORY "${config}/" DESTINATION ${destination})
    install(DIRECTORY "${headers}/" TYPE INCLUDE)
    install(FILES LICENSE TYPE DOC)
  endif()
endblock()
