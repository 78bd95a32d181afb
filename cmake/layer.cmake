# comity_layer(NAME <arguments of target_link_libraries>)
#
# Makes the library comity_NAME of src/NAME, and the test program NAME_tests of tests/NAME.
# A cuda directory is left to cuda.cmake.
#
# Both are unity builds: most of a file's compile time goes on headers and on templates that its
# neighbours instantiate too. File-local names must therefore be unique within a layer.
set(COMITY_UNITY_BATCH_SIZE 30 CACHE STRING "Files per translation unit; 0 for a whole layer")
include(${CMAKE_CURRENT_LIST_DIR}/precompiled_headers.cmake)

function(comity_enable_unity_build target)
  # Relocatable sources have relative includes, so that ccache serves every checkout.
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_RELOCATABLE ON
    UNITY_BUILD_BATCH_SIZE ${COMITY_UNITY_BATCH_SIZE})
  # GCC takes an included .cpp file for a header, where a member of a file-local type breaks the ODR.
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    # Highway compiles a kernel for each instruction set by including its file again.
    file(STRINGS ${source} is_kernel REGEX "^#include <hwy/foreach_target.h>")
    if(is_kernel)
      set_source_files_properties(${source}
        PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

function(comity_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/${name}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/src/${name}/cuda/[^/]+$")
  add_library(comity_${name} STATIC ${sources})
  target_include_directories(comity_${name} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_link_libraries(comity_${name} ${ARGN})
  comity_enable_unity_build(comity_${name})
  # base is compiled with -fopenmp and cli with -O1, which the precompiled headers are not.
  if(NOT name MATCHES "^(base|cli)$")
    comity_use_precompiled_header(comity_${name} library_headers)
  endif()

  file(GLOB_RECURSE tests CONFIGURE_DEPENDS tests/${name}/*.cpp)
  if(COMITY_BUILD_TESTS AND tests)
    add_executable(${name}_tests ${tests})
    target_include_directories(${name}_tests PRIVATE tests)
    target_link_libraries(${name}_tests PRIVATE comity_${name} GTest::gmock_main)
    target_link_libraries(${name}_tests ${ARGN})
    comity_enable_unity_build(${name}_tests)
    # GoogleTest's macros expand to much more code per file, and so need more memory.
    math(EXPR test_batch_size "${COMITY_UNITY_BATCH_SIZE} / 2")
    set_target_properties(${name}_tests PROPERTIES UNITY_BUILD_BATCH_SIZE ${test_batch_size})
    if(NOT name STREQUAL base)
      comity_use_precompiled_header(${name}_tests test_headers)
    endif()
    add_dependencies(unit_tests ${name}_tests)
    add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
  endif()
endfunction()
