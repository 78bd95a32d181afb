#include "model/content_hash.h"

#include <cstddef>
#include <format>
#include <set>
#include <string_view>
#include <system_error>
#include <utility>

#include "base/files.h"
#include "comity/error.h"
#include "hub/digest.h"

namespace comity::model {
namespace {

std::string hash_loaded_file(const std::filesystem::path& file, const FileVersion& loaded_version) {
  // The Hugging Face cache names a file of weights by its SHA-256, which the download verified.
  constexpr std::size_t kSha256DigitCount = 64;
  std::error_code ignored;
  const std::filesystem::path blob = std::filesystem::read_symlink(file, ignored);
  const bool has_weights = file.extension() == ".safetensors" || file.extension() == ".bin";
  const bool is_named_by_hash = has_weights && blob.parent_path().filename() == "blobs" &&
                                blob.filename().native().size() == kSha256DigitCount;
  std::string sha256 = is_named_by_hash ? blob.filename().string() : hub::compute_file_sha256(file);
  if (get_file_version(file) != loaded_version) {
    throw InputError(
        std::format("{} changed after the model was loaded. Load the model again.", file.string()));
  }
  return sha256;
}

}  // namespace

FileSource ContentHasher::record_files(FileSource files, const std::string& prefix) {
  if (files.base)
    files.base = std::make_shared<const FileSource>(record_files(*files.base, prefix + "base/"));
  files.find_file = [self = shared_from_this(), prefix,
                     find_unrecorded_file = files.find_file](std::string_view name) {
    auto path = find_unrecorded_file(name);
    if (path && self->is_recording_ && !self->files_.contains(*path)) {
      self->files_[*path] = {.name = prefix + std::string(name),
                             .sha256 = std::async(self->launch_policy_, hash_loaded_file, *path,
                                                  get_file_version(*path))};
    }
    return path;
  };
  return files;
}

std::string ContentHasher::get_hash() const {
  std::multiset<std::string> lines;
  for (const auto& [path, file] : files_)
    lines.insert(std::format("{}  {}\n", file.sha256.get(), file.name));
  std::string listing;
  for (const std::string& line : lines) listing += line;
  return hub::compute_sha256(listing);
}

}  // namespace comity::model
