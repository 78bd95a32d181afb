#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace comity {

using CFile = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// Throws `InputError` with the system error message if `file` cannot be read.
std::string read_file(const std::filesystem::path& file);

/// Streams `file` to `visit` in consecutive chunks. Throws like `read_file`.
void for_each_file_chunk(const std::filesystem::path& file,
                         const std::function<void(std::string_view)>& visit);

/// The metadata that changes when a file is modified.
struct FileVersion {
  std::uintmax_t size = 0;
  std::filesystem::file_time_type modification_time;

  bool operator==(const FileVersion&) const = default;
};

/// Does not throw. A missing file has a version that no existing file has.
FileVersion get_file_version(const std::filesystem::path& file);

/// Throws the `Error` or `InputError` that describes `errno` after a failed write to `file`.
[[noreturn]] void throw_write_error(const std::filesystem::path& file);

/// Writes a file atomically: bytes go to a temporary file in the same directory, which `commit`
/// renames to `target` and the destructor otherwise removes. Failures throw `Error`.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path target);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::string_view bytes);
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;  ///< Empty for a pipe or device, which is written directly.
  CFile file_{nullptr, std::fclose};
};

/// Writes a whole file through an `AtomicFile`.
void write_file(const std::filesystem::path& file, std::string_view bytes);

}  // namespace comity
