#include "hub/open.h"

#include <format>
#include <memory>
#include <system_error>
#include <utility>

#include "comity/error.h"
#include "hub/adapter.h"
#include "hub/builtin.h"
#include "hub/repository.h"

namespace comity::hub {
namespace fs = std::filesystem;
namespace {

/// Such a model is no adapter, so opening it needs no request for `adapter_config.json`.
bool has_cached_weights(const FileSource& files) {
  const std::optional<ModelName> name = parse_model_name(files.name);
  if (!name || files.revision.empty()) return false;
  const Cache cache(read_settings_from_environment().cache_directory, *name);
  return cache.find_file(files.revision, "model.safetensors") ||
         cache.find_file(files.revision, "pytorch_model.bin");
}

}  // namespace

FileSource open_model(const std::string& directory_or_name, const Reporter& reporter) {
  FileSource files = open_repository(directory_or_name, reporter);
  if (has_cached_weights(files)) return files;
  return attach_base_model(std::move(files), reporter);
}

FileSource open_repository(const std::string& directory_or_name, const Reporter& reporter) {
  if (is_builtin_name(directory_or_name)) return open_builtin_model(directory_or_name, reporter);
  const fs::path path = directory_or_name;
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return make_directory_source(path);
  if (fs::exists(path, ignored)) {
    throw InputError(
        std::format("{} is a file. Specify a model directory or a hub model.", directory_or_name));
  }
  const std::optional<ModelName> name = parse_model_name(directory_or_name);
  if (!name) {
    throw InputError(std::format(
        "There is no directory {}. Specify a model directory, or a hub model as org/name.",
        directory_or_name));
  }
  const Settings settings = read_settings_from_environment();
  // If the directory `out` exists, `out/model` is a mistyped path, and is not sent to the hub.
  if (directory_or_name == name->repository && fs::is_directory(path.parent_path(), ignored) &&
      !Cache(settings.cache_directory, *name).find_commit()) {
    throw InputError(std::format(
        "There is no directory {0}. Check the path, or write {0}@main for a model on the hub.",
        directory_or_name));
  }
  const auto repository = std::make_shared<Repository>(*name, settings, reporter);
  return {.name = directory_or_name,
          .revision = repository->get_commit(),
          .find_file = [repository](std::string_view file) { return repository->find_file(file); }};
}

}  // namespace comity::hub
