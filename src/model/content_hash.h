#pragma once

#include <filesystem>
#include <future>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "base/file_source.h"

namespace comity::model {

/// Records the files from which a model is loaded, and hashes their contents.
class ContentHasher : public std::enable_shared_from_this<ContentHasher> {
 public:
  /// With `std::launch::async`, each file is hashed on its own thread as soon as it is requested.
  /// With `std::launch::deferred`, no file is read before `get_hash`.
  /// `source` is retained, since the paths of in-memory files are valid only while it exists.
  ContentHasher(FileSource source, std::launch launch_policy)
      : source_(std::move(source)), launch_policy_(launch_policy) {}

  /// A copy of `files` that records each file that is found in it or in its base models, until
  /// `finish_recording`. `prefix` precedes the recorded names.
  FileSource record_files(FileSource files, const std::string& prefix = "");

  void finish_recording() { is_recording_ = false; }

  /// The SHA-256 of the sorted lines "SHA256  NAME" of the files. Thread-safe after
  /// `finish_recording`. Throws `InputError` if a file changed before it was hashed.
  [[nodiscard]] std::string get_hash() const;

 private:
  struct RecordedFile {
    std::string name;
    std::shared_future<std::string> sha256;
  };

  FileSource source_;
  std::launch launch_policy_;
  bool is_recording_ = true;
  std::map<std::filesystem::path, RecordedFile> files_;
};

}  // namespace comity::model
