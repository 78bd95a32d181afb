#pragma once

#include <CLI/CLI.hpp>

#include "comity/data.h"
#include "comity/policy.h"

namespace comity::cli {

/// Adds `--policy` and `--threshold`.
void add_policy_options(CLI::App& command, PolicyOptions& options);

/// Adds `--language-column` and `--community-column`, after `add_policy_options`.
void add_context_column_options(CLI::App& command, DataOptions& options);

}  // namespace comity::cli
