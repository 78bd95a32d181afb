#include "hub/adapter_paths.h"

#include <system_error>
#include <vector>

#include "base/json.h"
#include "hub/adapter.h"

namespace comity::hub {
namespace fs = std::filesystem;

std::string resolve_base_path(const std::string& base_name, const fs::path& config_file) {
  if (!base_name.starts_with("../")) return base_name;
  fs::path suffix;
  for (const fs::path& component : fs::path(base_name)) {
    if (!suffix.empty() || component != "..") suffix /= component;
  }
  fs::path directory = fs::weakly_canonical(fs::absolute(config_file).parent_path());
  // PEFT itself records a path that is relative to the working directory.
  std::vector<fs::path> candidates{directory / base_name, base_name};
  while (!suffix.empty() && directory.has_relative_path()) {
    directory = directory.parent_path();
    candidates.push_back(directory / suffix);
  }
  std::error_code ignored;
  for (const fs::path& candidate : candidates) {
    // A blend's member may have the same directory name as the base model that it adapts.
    if (fs::is_directory(candidate, ignored) &&
        !fs::equivalent(candidate / kAdapterConfigFileName, config_file, ignored))
      return fs::canonical(candidate).string();
  }
  return base_name;
}

void make_base_paths_relative(const fs::path& directory, const fs::path& destination) {
  // Writing replaces a directory entry, which could invalidate the iteration.
  std::vector<fs::path> config_files;
  for (const auto& entry : fs::recursive_directory_iterator(directory)) {
    if (entry.path().filename() == kAdapterConfigFileName) config_files.push_back(entry.path());
  }
  for (const fs::path& file : config_files) {
    Json config = read_json(file);
    Json& base_name = config["base_model_name_or_path"];
    if (!base_name.is_string()) continue;
    const fs::path base = base_name.get<std::string>();
    if (!base.is_absolute()) continue;
    const fs::path adapter_directory =
        destination / file.lexically_relative(directory).parent_path();
    base_name = base.lexically_relative(adapter_directory).string();
    write_json(file, config);
  }
}

}  // namespace comity::hub
