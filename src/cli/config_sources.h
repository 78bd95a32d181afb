#pragma once

#include <CLI/CLI.hpp>

namespace comity::cli {

/// Adds `--config FILE.toml`. Each option and argument of `command` that is not on the command
/// line, including those added later, is then read from its environment variable, or else from the
/// file: `--max-queue` from `COMITY_MAX_QUEUE` or the key `max_queue`.
///
/// CLI11's own support applies the file before the environment, reads a file only for the top-level
/// command, and ignores a variable whose value is invalid.
void add_config_sources(CLI::App& command);

}  // namespace comity::cli
