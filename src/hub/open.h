#pragma once

#include <string>

#include "base/file_source.h"
#include "comity/reporter.h"

namespace comity::hub {

/// Opens a built-in model, a directory, or else a hub name such as `org/name@revision`.
///
/// Hub files are downloaded on first request, verified against their hash, and stored in the
/// standard Hugging Face cache. Directories and cached files need no network.
///
/// For a PEFT adapter, it opens the base model too; see `attach_base_model`.
FileSource open_model(const std::string& directory_or_name, const Reporter& reporter);

/// `open_model`, without the base model of an adapter.
FileSource open_repository(const std::string& directory_or_name, const Reporter& reporter);

}  // namespace comity::hub
