#pragma once

#include <string_view>

#include "base/file_source.h"
#include "comity/reporter.h"

namespace comity::hub {

inline constexpr std::string_view kAdapterConfigFileName = "adapter_config.json";

/// Sets `FileSource::base`, which then supplies the files that the adapter `files` lacks.
FileSource inherit_base_files(FileSource files, FileSource base);

/// If `files` is a PEFT adapter without full weights, opens its base model as `FileSource::base`,
/// which then supplies the configuration, tokenizer and weight files that the adapter lacks.
/// Otherwise returns `files` unchanged. Throws `InputError` if the base model cannot be opened.
FileSource attach_base_model(FileSource files, const Reporter& reporter);

}  // namespace comity::hub
