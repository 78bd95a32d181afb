#include "data/output/partial_file.h"

#include <cerrno>
#include <format>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "comity/error.h"

namespace comity::data {

// As with `AtomicFile`, a symlink's target is replaced, and keeps its permissions.
PartialFile::PartialFile(const std::filesystem::path& target)
    : target_(std::filesystem::exists(target) ? std::filesystem::canonical(target) : target),
      path_(target_.string() + ".partial"),
      checkpoint_path_(target_.string() + ".checkpoint") {
  struct stat target_status{};
  const bool has_target = stat(target_.c_str(), &target_status) == 0;
  const mode_t mode = has_target ? target_status.st_mode & ALLPERMS : DEFFILEMODE;
  const int descriptor =
      open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, mode | S_IWUSR);
  if (descriptor >= 0) file_.reset(fdopen(descriptor, "ab"));
  if (!file_) throw_write_error(target_);

  const bool is_locked_elsewhere =
      flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  // The lock's previous holder may have committed the file since it was opened here.
  struct stat opened_status{};
  struct stat named_status{};
  if (is_locked_elsewhere || fstat(descriptor, &opened_status) != 0 ||
      stat(path_.c_str(), &named_status) != 0 || opened_status.st_ino != named_status.st_ino) {
    throw InputError(std::format(
        "Another process is writing {}. Wait for it to finish, or use another output path.",
        target_.string()));
  }
  size_ = opened_status.st_size;
}

PartialFile::~PartialFile() {
  std::error_code ignored;
  if (!is_committed_ && !std::filesystem::exists(checkpoint_path_, ignored))
    std::filesystem::remove(path_, ignored);
}

void PartialFile::truncate(std::uint64_t size) {
  if (ftruncate(fileno(file_.get()), static_cast<off_t>(size)) != 0) throw_write_error(target_);
  size_ = size;
}

void PartialFile::append(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size() ||
      std::fflush(file_.get()) != 0) {
    throw_write_error(target_);
  }
  size_ += bytes.size();
}

void PartialFile::sync() {
  if (fsync(fileno(file_.get())) != 0) throw_write_error(target_);
}

void PartialFile::commit() {
  sync();
  struct stat target_status{};
  if (stat(target_.c_str(), &target_status) == 0 &&
      fchmod(fileno(file_.get()), target_status.st_mode & ALLPERMS) != 0) {
    throw_write_error(target_);
  }
  if (std::rename(path_.c_str(), target_.c_str()) != 0) throw_write_error(target_);
  is_committed_ = true;
  std::error_code ignored;
  std::filesystem::remove(checkpoint_path_, ignored);
}

}  // namespace comity::data
