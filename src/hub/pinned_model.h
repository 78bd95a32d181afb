#pragma once

#include <filesystem>
#include <string_view>

#include "base/file_source.h"
#include "comity/reporter.h"

namespace comity::hub {

/// Opens the hub model that `pin_file` describes, as `{"model": "org/name@commit", "files": {FILE:
/// HASH}}`, where HASH is the hub's ETag. The result has only those files. Once they are cached, it
/// makes no request. `adapter_name` is the model that needs them, for messages.
///
/// Throws `Error` if a file cannot be downloaded or has another hash.
FileSource open_pinned_model(const std::filesystem::path& pin_file, std::string_view adapter_name,
                             const Reporter& reporter);

}  // namespace comity::hub
