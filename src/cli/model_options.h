#pragma once

#include <filesystem>
#include <string>

#include <CLI/CLI.hpp>

#include "comity/classifier.h"

namespace comity::cli {

/// Adds `--device` and `--precision`.
void add_hardware_options(CLI::App& command, Hardware& hardware);

/// Adds `--benign` to a command without `add_data_options`, whose `--benign` covers the model too.
void add_benign_option(CLI::App& command, LoadOptions& options);

/// Adds `--multi-label` and `--no-unmask`.
void add_pretrained_options(CLI::App& command, LoadOptions& options);

/// Adds the required argument MODEL.
void add_model_argument(CLI::App& command, std::string& model);

/// Lets MODEL be omitted. The command then uses `kModerationModel`.
void make_model_optional(CLI::App& command);

/// Adds MODEL, the options for pretrained classifiers, and the hardware options.
void add_model_options(CLI::App& command, std::string& model, LoadOptions& options);

/// Adds `-o` to a command that saves a model.
void add_output_directory_option(CLI::App& command, std::filesystem::path& output_directory);

}  // namespace comity::cli
