#pragma once

#include <filesystem>
#include <string>

// A saved adapter names a local base model by a path that is relative to the adapter's directory.
// That path reveals no common parent directory, and stays valid when both are moved together.

namespace comity::hub {

/// `base_name`, the `base_model_name_or_path` of `config_file`, as an absolute path if it starts
/// with ".." and a directory is found; otherwise unchanged. If the adapter was moved to another
/// depth, the rest of the path is searched for in each of its parent directories, nearest first.
std::string resolve_base_path(const std::string& base_name,
                              const std::filesystem::path& config_file);

/// Rewrites the absolute base path of each adapter below `directory`, so that it is valid once
/// `directory` is renamed to `destination`, an absolute path without symbolic links.
void make_base_paths_relative(const std::filesystem::path& directory,
                              const std::filesystem::path& destination);

}  // namespace comity::hub
