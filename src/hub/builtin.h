#pragma once

#include <string>
#include <string_view>

#include "base/file_source.h"
#include "comity/reporter.h"

namespace comity::hub {

/// Whether `name` has the prefix of the built-in models, whether or not there is such a model.
inline bool is_builtin_name(std::string_view name) { return name.starts_with("builtin:"); }

/// Opens the files that are embedded in the library, or else the directory that the environment
/// variable `COMITY_MODERATION_MODEL` names, with the base model that their `base.json` pins.
/// Throws `InputError` for an unknown `name`, and `Error` if the base model is unavailable.
FileSource open_builtin_model(const std::string& name, const Reporter& reporter);

}  // namespace comity::hub
