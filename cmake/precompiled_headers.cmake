# Two precompiled headers: library_headers for the layers, and test_headers for the unit tests.
# GCC accepts one only in a file that has the same code generation flags, so both sides use -fPIC.
# Only GCC uses them: the sanitizer build, with Clang, has its own.

# comity_add_precompiled_header(NAME <additional headers>)
function(comity_add_precompiled_header name)
  set(headers algorithm array atomic charconv cmath filesystem functional map memory mutex numeric
    optional ranges set span string unordered_map unordered_set vector nlohmann/json.hpp
    base/format_instantiation.h ${ARGN})
  list(TRANSFORM headers REPLACE ".+" "<\\0>")
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/${name}.cpp)
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE nlohmann_json::nlohmann_json)
  target_precompile_headers(${name} PRIVATE ${headers})
endfunction()

# comity_use_precompiled_header(TARGET NAME)
function(comity_use_precompiled_header target name)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_precompile_headers(${target} REUSE_FROM ${name})
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fPIC>)
  endif()
endfunction()

comity_add_precompiled_header(library_headers)
if(COMITY_BUILD_TESTS)
  comity_add_precompiled_header(test_headers gmock/gmock.h gtest/gtest.h)
  target_link_libraries(test_headers PRIVATE GTest::gmock_main)
endif()
