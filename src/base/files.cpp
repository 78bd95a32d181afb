#include "base/files.h"

#include <array>
#include <cerrno>
#include <format>
#include <random>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "comity/error.h"

namespace comity {
namespace fs = std::filesystem;
namespace {

constexpr const char* kFileDescriptorDirectory = "/proc/self/fd";

/// Opens an `O_TMPFILE` file in the directory of `sibling_path`. It has no name until
/// `link_anonymous_file`, so a killed process leaves no temporary file. Returns null if the file
/// system does not support this, as with NFS.
std::FILE* open_anonymous_file(const fs::path& sibling_path) {
  if (access(kFileDescriptorDirectory, X_OK) != 0) return nullptr;
  const fs::path directory = sibling_path.parent_path() / ".";
  const int descriptor = open(directory.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
  return descriptor < 0 ? nullptr : fdopen(descriptor, "wb");
}

bool link_anonymous_file(std::FILE* file, const fs::path& name) {
  const std::string link = std::format("{}/{}", kFileDescriptorDirectory, fileno(file));
  return linkat(AT_FDCWD, link.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

}  // namespace

void for_each_file_chunk(const fs::path& file, const std::function<void(std::string_view)>& visit) {
  const CFile input(std::fopen(file.c_str(), "rbe"), std::fclose);
  std::array<char, 1 << 16> buffer{};
  while (input && std::feof(input.get()) == 0) {
    const std::size_t size = std::fread(buffer.data(), 1, buffer.size(), input.get());
    if (std::ferror(input.get()) != 0) break;
    visit({buffer.data(), size});
  }
  if (!input || std::ferror(input.get()) != 0) {
    throw InputError(
        std::format("Cannot read {}: {}.", file.string(), std::generic_category().message(errno)));
  }
}

std::string read_file(const fs::path& file) {
  std::string bytes;
  std::error_code size_error;  // A pipe has no size, and other errors recur when reading.
  if (const auto size = fs::file_size(file, size_error); !size_error) bytes.reserve(size);
  for_each_file_chunk(file, [&](std::string_view chunk) { bytes += chunk; });
  return bytes;
}

FileVersion get_file_version(const fs::path& file) {
  std::error_code ignored;
  return {.size = fs::file_size(file, ignored),
          .modification_time = fs::last_write_time(file, ignored)};
}

AtomicFile::AtomicFile(fs::path target) : target_(std::move(target)) {
  const fs::file_status target_status = fs::status(target_);
  if (fs::exists(target_status) && !fs::is_regular_file(target_status)) {
    file_.reset(std::fopen(target_.c_str(), "wbe"));
    if (!file_) throw_write_error(target_);
    return;
  }
  // Replace a symlink's target rather than the symlink, and preserve its permissions.
  if (fs::exists(target_status)) target_ = fs::canonical(target_);
  temporary_ = target_;
  temporary_ += std::format(".{:08x}.tmp", std::random_device()());
  file_.reset(open_anonymous_file(target_));
  if (!file_) file_.reset(std::fopen(temporary_.c_str(), "wbxe"));
  if (!file_) throw_write_error(target_);
  const auto mode = static_cast<mode_t>(target_status.permissions());
  if (fs::exists(target_status) && fchmod(fileno(file_.get()), mode) != 0)
    throw_write_error(target_);
}

AtomicFile::~AtomicFile() {
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

void AtomicFile::write(std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size())
    throw_write_error(target_);
}

void AtomicFile::commit() {
  if (std::fflush(file_.get()) != 0) throw_write_error(target_);
  if (temporary_.empty()) return;
  if (fsync(fileno(file_.get())) != 0) throw_write_error(target_);
  if (!fs::exists(temporary_)) {
    if (link_anonymous_file(file_.get(), target_)) return;
    // `linkat` cannot overwrite an existing file; `rename` can.
    if (!link_anonymous_file(file_.get(), temporary_)) throw_write_error(target_);
  }
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) throw_write_error(target_);
}

void throw_write_error(const fs::path& file) {
  const int code = errno;
  const std::string message =
      std::format("Cannot write {}: {}.", file.string(), std::generic_category().message(code));
  if (code == ENOSPC || code == EDQUOT || code == EFBIG) {
    throw Error(message + " Free some space, or write to another disk.");
  }
  if (code == ENOENT || code == ENOTDIR || code == EISDIR || code == EACCES || code == EROFS) {
    throw InputError(message + " Specify a file in a writable directory.");
  }
  throw Error(message);
}

void write_file(const fs::path& file, std::string_view bytes) {
  AtomicFile output(file);
  output.write(bytes);
  output.commit();
}

}  // namespace comity
