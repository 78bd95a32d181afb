# `comity` parses every command and links no LibTorch. It execs `comity-torch`, from the same
# directory, for training and for a GPU. Neither target depends on the other.
set(comity_programs comity)
add_executable(comity src/main.cpp)
target_link_libraries(comity PRIVATE comity_cli)
if(COMITY_WITH_TORCH)
  list(APPEND comity_programs comity-torch)
  add_executable(comity-torch src/main_torch.cpp)
  target_link_libraries(comity-torch PRIVATE comity_cli comity::comity)
endif()

# An RPATH that is rewritten at install time has an empty entry until then, with which the program
# would load libraries from the current directory.
set_target_properties(${comity_programs} PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR}
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${comity_programs})

# The tests of the public API link what a user's program links, and they train models.
if(COMITY_BUILD_TESTS AND COMITY_WITH_TORCH)
  file(GLOB library_tests CONFIGURE_DEPENDS tests/library/*.cpp)
  add_executable(library_tests ${library_tests})
  target_include_directories(library_tests PRIVATE tests)
  target_compile_definitions(library_tests PRIVATE COMITY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(library_tests PRIVATE comity::comity comity_base GTest::gmock_main)
  comity_enable_unity_build(library_tests)
  comity_use_precompiled_header(library_tests test_headers)
  add_dependencies(unit_tests library_tests)
  add_test(NAME library COMMAND library_tests --gtest_brief=1)
endif()
