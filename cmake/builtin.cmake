# Embeds the files of builtin:moderation in comity_hub, so that every build, installation and package
# has them. The assembler copies their bytes, so new files cost one small compilation and a link.
# Without models/moderation/model, the list of files is empty.
block()
  set(directory ${PROJECT_SOURCE_DIR}/models/moderation)
  file(GLOB files LIST_DIRECTORIES false CONFIGURE_DEPENDS ${directory}/model/*)
  if(files)
    list(APPEND files ${directory}/base.json)
  endif()
  set(includes "")
  set(entries "")
  set(offset 0)
  foreach(file IN LISTS files)
    cmake_path(GET file FILENAME name)
    file(SIZE ${file} size)
    # The compiler does not report .incbin as a dependency, so the hash triggers the rebuild.
    file(SHA256 ${file} hash)
    string(APPEND includes ".incbin \"${file}\"\n")
    string(APPEND entries "    {\"${name}\", {comity_builtin_bytes + ${offset}, ${size}}},  // ${hash}\n")
    math(EXPR offset "${offset} + ${size}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})

  set(source ${PROJECT_BINARY_DIR}/embedded/builtin_files.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "hub/embedded_files.h"

// NOLINTBEGIN
asm(R"embedded(
.pushsection .rodata
.globl comity_builtin_bytes
.hidden comity_builtin_bytes
comity_builtin_bytes:
@includes@
.popsection
)embedded");
extern "C" const char comity_builtin_bytes[] __attribute__((visibility("hidden")));

std::vector<comity::hub::EmbeddedFile> comity::hub::list_embedded_files() {
  return {
@entries@  };
}
// NOLINTEND
]])
  target_sources(comity_hub PRIVATE ${source})
  set_property(SOURCE ${source} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
endblock()
