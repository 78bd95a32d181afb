#pragma once

#include "nn/config.h"
#include "nn/config_file.h"

namespace comity::nn {

/// Reads `layer_types` and `rope_parameters`, or the keys that they replaced in transformers 5.
/// `config` has its shape already. Throws `InputError`.
RotaryConfig read_rotary_config(const ConfigFile& file, const Config& config);

}  // namespace comity::nn
