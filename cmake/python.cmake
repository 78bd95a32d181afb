# The extension module of the Python package, which packaging/build makes into a wheel. It links only
# the inference layers, so importing it loads neither Arrow nor LibTorch.
set(COMITY_PYTHON "" CACHE FILEPATH "A Python interpreter with nanobind, for the target python_module")
if(NOT EXISTS "${COMITY_PYTHON}")
  return()
endif()

set(Python_EXECUTABLE ${COMITY_PYTHON})
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -I -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_DIR
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3.1 CONFIG REQUIRED)

# Only split mode, with the package nanobind-backend, has a stable ABI that includes Python 3.11.
file(GLOB binding_sources CONFIGURE_DEPENDS python/binding/*.cpp)
nanobind_add_module(python_module BACKEND_MODULE nanobind_backend STABLE_ABI_VERSION 3.11
  NB_SUPPRESS_WARNINGS NOMINSIZE PROTECT_STACK ${binding_sources}
  # The columns of predict's tables. Their layer's library would bring Arrow.
  src/data/output/prediction_table.cpp src/data/columns/names.cpp)
target_link_libraries(python_module PRIVATE comity_model)
# Only the entry point is exported, so no other library's symbols can replace the module's.
file(CONFIGURE OUTPUT python_module.map CONTENT "{ global: PyInit__native; local: *; };\n")
target_link_options(python_module PRIVATE LINKER:--version-script,${PROJECT_BINARY_DIR}/python_module.map)
set_target_properties(python_module PROPERTIES OUTPUT_NAME _native EXCLUDE_FROM_ALL ON)
comity_enable_unity_build(python_module)
