#include "hub/builtin.h"

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <map>
#include <memory>
#include <optional>
#include <system_error>
#include <utility>

#include <sys/mman.h>

#include "base/files.h"
#include "comity/classifier.h"
#include "comity/error.h"
#include "hub/adapter.h"
#include "hub/embedded_files.h"
#include "hub/pinned_model.h"

namespace comity::hub {
namespace {

constexpr const char* kModelDirectoryVariable = "COMITY_MODERATION_MODEL";

/// Readers take paths. An anonymous file has one without a writable directory, and leaves no copy
/// that could become stale or be modified.
CFile create_memory_file(const EmbeddedFile& embedded) {
  CFile file(fdopen(memfd_create("comity-builtin", MFD_CLOEXEC), "wb"), std::fclose);
  const std::string_view bytes = embedded.bytes;
  if (file && std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size() &&
      std::fflush(file.get()) == 0)
    return file;
  throw Error(std::format("Cannot copy {} of {} to memory: {}.", embedded.name, kModerationModel,
                          std::generic_category().message(errno)));
}

FileSource open_embedded_files() {
  const auto files = std::make_shared<std::map<std::string_view, CFile>>();
  for (const EmbeddedFile& embedded : list_embedded_files())
    files->emplace(embedded.name, create_memory_file(embedded));
  if (files->empty()) {
    throw InputError(
        std::format("This build has no {}, since its sources lacked models/moderation/model. "
                    "Specify another model, or pass --init none to train.",
                    kModerationModel));
  }
  return {.find_file = [files](std::string_view name) -> std::optional<std::filesystem::path> {
    const auto entry = files->find(name);
    if (entry == files->end()) return std::nullopt;
    return std::format("/proc/self/fd/{}", fileno(entry->second.get()));
  }};
}

FileSource open_moderation_files() {
  const char* directory = std::getenv(kModelDirectoryVariable);
  if (directory == nullptr || *directory == '\0') return open_embedded_files();
  FileSource files = make_directory_source(directory);
  if (files.find_file("comity.json")) return files;
  throw InputError(std::format(
      "{}={} is not a Comity model directory. Unset it, or set it to the output of comity export.",
      kModelDirectoryVariable, directory));
}

}  // namespace

FileSource open_builtin_model(const std::string& name, const Reporter& reporter) {
  if (name != kModerationModel) {
    throw InputError(
        std::format("There is no built-in model {}. The only one is {}.", name, kModerationModel));
  }
  FileSource files = open_moderation_files();
  files.name = name;
  const auto pin_file = files.find_file("base.json");
  if (!pin_file) return files;
  return inherit_base_files(std::move(files), open_pinned_model(*pin_file, name, reporter));
}

}  // namespace comity::hub
