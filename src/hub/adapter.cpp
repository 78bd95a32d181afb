#include "hub/adapter.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <format>
#include <memory>
#include <string>
#include <system_error>
#include <utility>

#include "base/json.h"
#include "hub/adapter_paths.h"
#include "hub/open.h"

namespace comity::hub {
namespace {

/// A merged model may be published beside its adapter.
bool has_full_weights(const FileSource& files) {
  constexpr std::array kWeightFileNames{"model.safetensors", "model.safetensors.index.json",
                                        "pytorch_model.bin", "pytorch_model.bin.index.json"};
  return std::ranges::any_of(kWeightFileNames,
                             [&](const char* name) { return files.find_file(name).has_value(); });
}

/// The labels, calibration and adapter of a base model do not describe the adapted model.
bool is_inherited_from_base(std::string_view file) {
  return file != "comity.json" && !file.starts_with("adapter") && !file.ends_with(".jsonl");
}

/// The base model's directory, or its hub name with the revision.
std::string read_base_model_name(const std::filesystem::path& config_file) {
  const Json config = read_json(config_file);
  const Json name = config.value("base_model_name_or_path", Json());
  if (!name.is_string() || name.get<std::string>().empty()) {
    throw InputError(std::format(
        "{} has no base_model_name_or_path. Set it to the base model's hub name or directory.",
        config_file.string()));
  }
  const std::string base_name = resolve_base_path(name.get<std::string>(), config_file);
  const Json revision = config.value("revision", Json());
  std::error_code ignored;
  const bool is_pinned = revision.is_string() && !std::filesystem::is_directory(base_name, ignored);
  return is_pinned ? std::format("{}@{}", base_name, revision.get<std::string>()) : base_name;
}

/// `depth` is the number of adapters above `files`.
FileSource attach_base_models(FileSource files, const Reporter& reporter, int depth) {
  constexpr int kMaxDepth = 8;
  if (files.base) return files;
  const auto config_file = files.find_file(kAdapterConfigFileName);
  if (!config_file || has_full_weights(files)) return files;
  if (depth == kMaxDepth) {
    throw InputError(std::format(
        "{} is in a chain of more than {} adapters. Check base_model_name_or_path for a cycle.",
        config_file->string(), kMaxDepth));
  }
  const std::string base_name = read_base_model_name(*config_file);
  FileSource base;
  try {
    base = open_repository(base_name, reporter);
  } catch (const InputError& error) {
    throw InputError(std::format("Cannot open the base_model_name_or_path of {}. {}",
                                 config_file->string(), error.what()));
  }
  return inherit_base_files(std::move(files),
                            attach_base_models(std::move(base), reporter, depth + 1));
}

}  // namespace

FileSource inherit_base_files(FileSource files, FileSource base) {
  files.base = std::make_shared<const FileSource>(std::move(base));
  files.find_file = [find_own_file = files.find_file,
                     fallback = files.base](std::string_view file) {
    const auto path = find_own_file(file);
    return path || !is_inherited_from_base(file) ? path : fallback->find_file(file);
  };
  return files;
}

FileSource attach_base_model(FileSource files, const Reporter& reporter) {
  return attach_base_models(std::move(files), reporter, 0);
}

}  // namespace comity::hub
