cmake_minimum_required(VERSION 4.4)
project(comity VERSION 0.1.0 LANGUAGES CXX)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Comity needs GCC 16 or later. ./comity installs it and builds with it.")
endif()

option(COMITY_BUILD_TESTS "Build the unit tests" ON)
option(COMITY_WITH_TORCH "Build training and GPU inference, which need LibTorch" ON)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>")
# The Python module links the same objects as the executables. Functions are still inlined.
option(CMAKE_POSITION_INDEPENDENT_CODE "Required by the Python module" ON)
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>)
add_link_options(LINKER:--as-needed)

set(TORCH_CUDA_ARCH_LIST "7.5;8.0;9.0+PTX" CACHE STRING "The GPUs to compile for, with a CUDA LibTorch")
include(cmake/dependencies.cmake)
find_package(CLI11 REQUIRED)
find_path(BOOST_HEADERS boost/beast.hpp REQUIRED)
if(COMITY_BUILD_TESTS)
  find_package(GTest REQUIRED)
  enable_testing()
  add_custom_target(unit_tests)
endif()

include(cmake/embed.cmake)
include(cmake/layer.cmake)

# A directory may include only the directories listed above it.
comity_layer(base PUBLIC nlohmann_json::nlohmann_json PRIVATE OpenMP::OpenMP_CXX
  tomlplusplus::tomlplusplus)
comity_layer(text PUBLIC comity_base PRIVATE ICU::uc ICU::i18n OpenSSL::Crypto)
comity_layer(labels PUBLIC comity_base PRIVATE ICU::uc)
comity_layer(data PUBLIC comity_text comity_labels
  PRIVATE Arrow::arrow_shared Parquet::parquet_shared PkgConfig::Expat PkgConfig::Minizip ICU::uc
  tomlplusplus::tomlplusplus)
comity_layer(hub PUBLIC comity_base PRIVATE CURL::libcurl OpenSSL::Crypto)
comity_layer(tensor PUBLIC comity_base PRIVATE hwy::hwy)
comity_layer(kernels PUBLIC comity_tensor PRIVATE hwy::hwy)
comity_layer(nn PUBLIC comity_kernels)
comity_layer(model PUBLIC comity_text comity_labels comity_hub comity_nn
  PRIVATE tomlplusplus::tomlplusplus)
comity_layer(eval PUBLIC comity_data comity_model)
comity_layer(calibration PUBLIC comity_eval)
comity_layer(augment PUBLIC comity_data comity_hub comity_nn)
comity_layer(api PUBLIC comity_calibration comity_augment)
comity_layer(serve PUBLIC comity_data comity_model
  PRIVATE prometheus-cpp::core OpenSSL::Crypto ICU::uc ZLIB::ZLIB ${CMAKE_DL_LIBS})
comity_layer(cli PUBLIC comity_api comity_serve PRIVATE CLI11::CLI11 tomlplusplus::tomlplusplus)
if(COMITY_WITH_TORCH)
  comity_layer(torch_backend PUBLIC comity_nn torch PRIVATE hwy::hwy)
  comity_layer(distributed PUBLIC comity_torch_backend)
  comity_layer(train PUBLIC comity_api comity_distributed PRIVATE tomlplusplus::tomlplusplus)
  comity_layer(compress PUBLIC comity_train)

  # Its files take longer to compile than others, and one edit should rebuild in under a minute.
  math(EXPR train_batch_size "${COMITY_UNITY_BATCH_SIZE} / 5")
  set_target_properties(comity_train PROPERTIES UNITY_BUILD_BATCH_SIZE ${train_batch_size})
  # The torch wheel exports a std::filesystem that crashes, so the real one must be found first.
  target_link_options(comity_torch_backend INTERFACE LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state)
  if(COMITY_TORCH_PREFIX)
    # LibTorch's environment has its own copy of every shared library, and they must not be mixed.
    target_link_options(comity_torch_backend INTERFACE LINKER:-rpath,${COMITY_TORCH_PREFIX}/lib)
  endif()
  include(cmake/distributed.cmake)
  if(TARGET torch_cuda)
    include(cmake/cuda.cmake)
  endif()
endif()

if(dnnl_FOUND)
  target_link_libraries(comity_kernels PRIVATE DNNL::dnnl)
  set_source_files_properties(src/kernels/int8/onednn.cpp tests/kernels/int8_test.cpp
    PROPERTIES COMPILE_DEFINITIONS COMITY_WITH_ONEDNN)
endif()
# Parsing options and printing take no measurable time, and CLI11 is slow to optimize.
target_compile_options(comity_cli PRIVATE $<$<CONFIG:Release>:-O1>)
target_compile_definitions(comity_base PUBLIC COMITY_VERSION="${PROJECT_VERSION}")
comity_embed(comity_eval web/report "*.*")
comity_embed(comity_api recipes "*.toml")
comity_embed(comity_serve web/serve "*")
include(cmake/builtin.cmake)
target_include_directories(comity_serve SYSTEM PRIVATE ${BOOST_HEADERS})
set_property(SOURCE src/serve/http/server.cpp PROPERTY COMPILE_DEFINITIONS BOOST_ASIO_NO_DEPRECATED)

include(cmake/install.cmake)
include(cmake/programs.cmake)
include(cmake/python.cmake)

if(COMITY_BUILD_TESTS)
  if(COMITY_WITH_TORCH)
    add_executable(network_probe tests/program/network_probe.cpp)
    target_link_libraries(network_probe PRIVATE comity_train)
  endif()
  add_library(interrupter MODULE tests/program/interrupter.cpp)
  target_link_libraries(interrupter PRIVATE ${CMAKE_DL_LIBS})

  # tests/fuzz/run builds these. They are listed here for clang-tidy.
  file(GLOB fuzz_targets CONFIGURE_DEPENDS tests/fuzz/*.cpp)
  add_library(fuzz_targets OBJECT EXCLUDE_FROM_ALL ${fuzz_targets})
  target_include_directories(fuzz_targets PRIVATE tests)
  target_link_libraries(fuzz_targets PRIVATE comity_model)

  add_executable(single_posts bench/single_posts.cpp)
  target_link_libraries(single_posts PRIVATE comity_model)

  # Its server tests load the model in tests/program/format-1.
  set_tests_properties(serve PROPERTIES WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

  # The batcher needs no other library, so it can be built again under ThreadSanitizer.
  add_executable(batcher_races src/serve/batcher.cpp tests/serve/batcher_test.cpp
    src/serve/token_counter.cpp tests/serve/token_counter_test.cpp)
  target_include_directories(batcher_races PRIVATE include src)
  target_compile_options(batcher_races PRIVATE -fsanitize=thread -O1)
  target_link_libraries(batcher_races PRIVATE GTest::gmock_main -fsanitize=thread)
  set_target_properties(batcher_races PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME batcher_races COMMAND batcher_races --gtest_brief=1)
endif()
