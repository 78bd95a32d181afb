#include "model/staging_directory.h"

#include <cerrno>
#include <cstdio>
#include <format>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "comity/error.h"
#include "hub/adapter_paths.h"
#include "hub/builtin.h"
#include "model/manifest.h"
#include "model/model.h"

namespace comity::model {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCheckpointPrefix = "checkpoint";
constexpr std::string_view kMemberPrefix = "member-";

/// The absolute path, with symbolic links resolved and without a trailing slash.
fs::path resolve_directory(const fs::path& directory) {
  const fs::path path = fs::weakly_canonical(fs::absolute(directory));
  return path.has_filename() ? path : path.parent_path();
}

bool is_mount_point(const fs::path& directory) {
  struct statx status{};
  return statx(AT_FDCWD, directory.c_str(), 0, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

/// Moves `source` to `target`. Afterwards `source` is missing or has the old contents of `target`.
void replace_directory(const fs::path& source, const fs::path& target, const fs::path& backup) {
  if (fs::exists(target)) {
    fs::permissions(source, fs::status(target).permissions());
    if (renameat2(AT_FDCWD, source.c_str(), AT_FDCWD, target.c_str(), RENAME_EXCHANGE) == 0) return;
    // Network file systems do not support RENAME_EXCHANGE.
    fs::remove_all(backup);
    fs::rename(target, backup);
  }
  fs::rename(source, target);
  fs::remove_all(backup);
}

}  // namespace

StagingDirectory::StagingDirectory(const fs::path& output)
    : output_(resolve_directory(output)), directory_(output_.string() + ".training") {
  if (hub::is_builtin_name(output.string())) {
    throw InputError(std::format(
        "-o {} names a built-in model, which is read-only. Specify a directory, as in -o model, "
        "and pass that directory to later commands.",
        output.string()));
  }
  validate_output();
  std::error_code error;
  fs::create_directories(directory_, error);
  if (error) {
    throw InputError(std::format("Cannot create {}: {}. Choose another path with -o.",
                                 directory_.string(), error.message()));
  }
  lock_.reset(opendir(directory_.c_str()));
  if (lock_ && flock(dirfd(lock_.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError(std::format("Another run is training {}. Wait for it, or choose another -o.",
                                 output_.string()));
  }
  // Recovers from a run that was killed during a rename or a write.
  if (!fs::exists(output_) && fs::exists(get_backup_path())) fs::rename(get_backup_path(), output_);
  fs::remove_all(get_scratch_path());
  for (const fs::path& file : list_resumable_paths()) {
    if (file.extension() == ".tmp") fs::remove(file);
  }
}

StagingDirectory::~StagingDirectory() {
  std::error_code ignored;
  if (!fs::exists(output_, ignored)) fs::rename(get_backup_path(), output_, ignored);
  fs::remove_all(get_scratch_path(), ignored);
  fs::remove(directory_, ignored);  // Fails unless it is empty.
}

fs::path StagingDirectory::register_path(const std::string& name) {
  return *registered_paths_.insert(directory_ / name).first;
}

fs::path StagingDirectory::register_checkpoint_path(int member_number) {
  return register_path(std::format("{}{}.safetensors", kCheckpointPrefix,
                                   member_number > 0 ? std::format("-{}", member_number) : ""));
}

fs::path StagingDirectory::register_member_path(int member_number) {
  return register_path(std::format("{}{}", kMemberPrefix, member_number));
}

fs::path StagingDirectory::register_student_checkpoint_path(std::int64_t layer_count) {
  return register_path(std::format("{}-student-{}.safetensors", kCheckpointPrefix, layer_count));
}

void StagingDirectory::save_member(int member_number, const DirectoryWriter& write_directory) {
  fs::create_directory(get_scratch_path());
  write_directory(get_scratch_path());
  fs::rename(get_scratch_path(), register_member_path(member_number));
}

void StagingDirectory::publish_model(const DirectoryWriter& write_directory) {
  fs::create_directory(get_scratch_path());
  write_directory(get_scratch_path());
  hub::make_base_paths_relative(get_scratch_path(), output_);
  validate_output();
  replace_directory(get_scratch_path(), output_, get_backup_path());
}

bool StagingDirectory::has_existing_model() const {
  return fs::exists(output_ / kManifestFileName);
}

fs::path StagingDirectory::publish_rejected_model(const DirectoryWriter& write_directory) {
  fs::create_directory(get_scratch_path());
  write_directory(get_scratch_path());
  fs::path directory = output_.string() + ".rejected";
  for (int suffix = 2; fs::exists(fs::symlink_status(directory)); ++suffix)
    directory = std::format("{}.rejected-{}", output_.string(), suffix);
  hub::make_base_paths_relative(get_scratch_path(), directory);
  fs::rename(get_scratch_path(), directory);
  return directory;
}

std::vector<fs::path> StagingDirectory::list_resumable_paths() const {
  std::vector<fs::path> paths;
  for (const auto& entry : fs::directory_iterator(directory_)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kCheckpointPrefix) || name.starts_with(kMemberPrefix))
      paths.push_back(entry);
  }
  return paths;
}

void StagingDirectory::remove_registered_paths() {
  // Renames before deleting, so that a partly deleted member never has the name of a finished one.
  for (const fs::path& path : list_resumable_paths()) {
    if (!registered_paths_.contains(path)) continue;
    fs::remove_all(get_scratch_path());
    fs::rename(path, get_scratch_path());
  }
}

void StagingDirectory::validate_output() const {
  if (!fs::exists(output_)) return;
  const std::string name = output_.string();
  if (!fs::is_directory(output_)) {
    throw InputError(std::format("{} is a file. Specify a new directory with -o.", name));
  }
  if (const auto foreign_file = find_foreign_file(output_)) {
    throw InputError(
        std::format("{} contains {}, which is not part of a Comity model. Move it, or specify a "
                    "new directory with -o.",
                    name, foreign_file->filename().string()));
  }
  if (fs::equivalent(output_, ".") || is_mount_point(output_)) {
    throw InputError(
        std::format("{0} is the working directory or a mount point, so it cannot be replaced. "
                    "Specify a subdirectory, as in -o {0}/model.",
                    name));
  }
}

}  // namespace comity::model
