#pragma once

#include <string_view>
#include <vector>

namespace comity::hub {

struct EmbeddedFile {
  std::string_view name;
  std::string_view bytes;
};

/// The files of the built-in model; empty in a build without them. `cmake/builtin.cmake` generates
/// the definition.
std::vector<EmbeddedFile> list_embedded_files();

}  // namespace comity::hub
