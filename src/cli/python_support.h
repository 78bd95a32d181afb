#pragma once

#include <CLI/CLI.hpp>

#include "comity/reporter.h"

// What the Python package needs from the commands that it runs as child processes.

namespace comity::cli {

/// Whether `COMITY_EVENTS` is set. Standard error then carries JSON Lines: the records of
/// `LogFormat::kJson`, and those of `add_progress_events`.
bool is_event_stream_enabled();

/// Makes `reporter` write `{"progress": {...}}`, with the fields of `Progress`, for the last event
/// of an activity and otherwise at most ten times per second.
void add_progress_events(Reporter& reporter);

/// Adds the hidden command `print-posts`, which prints each post of a file as the JSON array
/// `[id, text, language, community]`.
void add_print_posts_command(CLI::App& app);

}  // namespace comity::cli
