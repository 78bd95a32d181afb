# The fuzz targets, which ./run builds. Only the parsers are compiled again, with sanitizers; what
# they call comes from the libraries of the ordinary build.
cmake_minimum_required(VERSION 4.4)
project(comity_fuzzing LANGUAGES CXX)

set(root ${PROJECT_SOURCE_DIR}/../..)
cmake_path(NORMAL_PATH root)
include(${root}/cmake/dependencies.cmake)
find_package(prometheus-cpp REQUIRED)
find_package(ZLIB REQUIRED)
include_directories(${root}/include ${root}/src ${root}/tests)
# An object of the ordinary unity build also holds files that are instrumented here. The linker keeps
# the first definition, which is the instrumented one.
add_link_options(LINKER:--as-needed LINKER:--allow-multiple-definition)

# instrumented(NAME <patterns of files in src>)
function(instrumented name)
  list(TRANSFORM ARGN PREPEND ${root}/src/)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name}_code OBJECT ${sources})
endfunction()

instrumented(base base/json*.cpp)
instrumented(text text/*.cpp)
instrumented(weights tensor/*.cpp tensor/checkpoint/*.cpp)
instrumented(model labels/*.cpp model/*.cpp nn/config.cpp nn/loading.cpp)
instrumented(recipe train/config/*.cpp api/recipes.cpp)
instrumented(request serve/http/m*.cpp serve/api/body.cpp data/table/surrogates.cpp)
instrumented(table data/table/*.cpp data/columns/*.cpp data/posts.cpp)
instrumented(mixture data/mixture/*.cpp)
target_link_libraries(mixture_code tomlplusplus::tomlplusplus)
target_link_libraries(weights_code torch)
target_link_libraries(model_code torch tomlplusplus::tomlplusplus)
target_link_libraries(recipe_code tomlplusplus::tomlplusplus)
target_link_libraries(table_code PkgConfig::Minizip)
target_include_directories(recipe_code PRIVATE ${root}/build/embedded)
add_library(file_bundle_code OBJECT file_bundle.cpp)

set(ordinary serve data model hub nn kernels tensor labels text base)
list(TRANSFORM ordinary REPLACE .+ ${root}/build/libcomity_\\0.a)

# fuzz_target(NAME <instrumented code>)
function(fuzz_target name)
  list(TRANSFORM ARGN APPEND _code)
  add_executable(${name} ${name}.cpp)
  target_link_libraries(${name} ${ARGN} ${ordinary} -fsanitize=fuzzer
    Arrow::arrow_shared Parquet::parquet_shared PkgConfig::Expat PkgConfig::Minizip CURL::libcurl
    hwy::hwy $<TARGET_NAME_IF_EXISTS:DNNL::dnnl> ICU::i18n ICU::uc OpenSSL::Crypto
    prometheus-cpp::core tomlplusplus::tomlplusplus ZLIB::ZLIB torch)
endfunction()

fuzz_target(tokenizer file_bundle base text)
fuzz_target(post base text)
fuzz_target(weights file_bundle weights)
fuzz_target(model file_bundle base model)
fuzz_target(recipe file_bundle recipe)
fuzz_target(request request)
fuzz_target(table file_bundle table)
fuzz_target(mixture file_bundle mixture)
fuzz_target(policy file_bundle base model text)
