#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <string_view>

#include "base/files.h"

namespace comity::data {

/// An output that grows as `TARGET.partial` until `commit` renames it. Unlike an `AtomicFile`, it
/// outlives a failure if `TARGET.checkpoint` exists. Failures throw `Error`.
class PartialFile {
 public:
  /// Opens or creates the file without truncating it. Throws `InputError` if another process has it
  /// open.
  explicit PartialFile(const std::filesystem::path& target);
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;
  ~PartialFile();

  [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }
  /// The caller writes this file, and `commit` removes it.
  [[nodiscard]] const std::filesystem::path& get_checkpoint_path() const {
    return checkpoint_path_;
  }
  /// Excludes the bytes of a failed write.
  [[nodiscard]] std::uint64_t get_size() const { return size_; }

  void truncate(std::uint64_t size);
  void append(std::string_view bytes);
  /// Returns once the contents are on disk.
  void sync();
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path path_;
  std::filesystem::path checkpoint_path_;
  CFile file_{nullptr, std::fclose};
  std::uint64_t size_ = 0;
  bool is_committed_ = false;
};

}  // namespace comity::data
