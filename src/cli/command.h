#pragma once

#include <functional>
#include <string>
#include <string_view>

#include <CLI/CLI.hpp>

#include "base/format_instantiation.h"  // This layer has no precompiled header.
#include "cli/torch_dispatch.h"
#include "comity/report.h"
#include "comity/reporter.h"

namespace comity::cli {

/// Adds a command with the common options `--threads` and `--quiet`. `run` is called after parsing,
/// with a reporter that writes to standard error.
CLI::App& add_command(CLI::App& app, const std::string& name, const std::string& summary,
                      std::function<void(const Reporter&)> run);

/// Writes to standard output and flushes it. Throws `Error` if that fails.
void write_stdout(std::string_view text);

void print_report(const FormattedReport& report, bool as_json);

// `dispatch` must outlive the parsing of `app`.
void add_train_command(CLI::App& app, const TorchDispatch& dispatch);
void add_predict_command(CLI::App& app, const TorchDispatch& dispatch);
void add_eval_command(CLI::App& app, const TorchDispatch& dispatch);
void add_serve_command(CLI::App& app, const TorchDispatch& dispatch);
void add_calibrate_command(CLI::App& app, const TorchDispatch& dispatch);
void add_compress_command(CLI::App& app, const TorchDispatch& dispatch);
void add_sample_command(CLI::App& app, const TorchDispatch& dispatch);
void add_augment_command(CLI::App& app);
void add_ensemble_command(CLI::App& app);
void add_export_command(CLI::App& app);
void add_inspect_command(CLI::App& app);
void add_recipes_command(CLI::App& app);
void add_tokenize_command(CLI::App& app);

}  // namespace comity::cli
