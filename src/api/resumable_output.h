#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "comity/prediction.h"
#include "data/output/partial_file.h"
#include "data/posts.h"

namespace comity::api {

/// The output file of `predict`, with checkpoints. A checkpoint holds the settings, the size of the
/// file, and the count and hash of the input rows that it covers. A resumed run reads those rows
/// again to compare their hash, and truncates the file to that size.
///
/// The arguments of the constructor must outlive it. Calls must not overlap, except for
/// `get_skip_count`.
class ResumableOutput {
 public:
  /// Null if the output cannot be resumed, which is an `InputError` with `options.resume`.
  static std::unique_ptr<ResumableOutput> open_if_supported(const Classifier& classifier,
                                                            const PredictOptions& options,
                                                            const Reporter& reporter);

  /// With `options.resume`, throws `InputError` if the checkpoint has other settings.
  ResumableOutput(const Classifier& classifier, const PredictOptions& options, std::string file,
                  const Reporter& reporter);

  [[nodiscard]] data::PartialFile& get_file() { return file_; }

  /// The number of rows that the file has from an earlier run, and `skip_rows` has not received.
  [[nodiscard]] std::uint64_t get_skip_count() const { return skip_count_; }

  /// Takes at most `get_skip_count()` rows. Throws `InputError` after the last, if they differ from
  /// those of the earlier run.
  void skip_rows(const data::PostBatch& rows);

  /// Call it before each write to the file; until the first call, no file is modified. Throws
  /// `InputError` if rows remain to be skipped.
  void prepare_write();

  /// Call it once the results of `rows` are in the file. Saves a checkpoint if one is due.
  void record_rows(const data::PostBatch& rows);

  /// After a failure, saves a checkpoint if possible, and warns of how to resume.
  void keep_recorded_rows(const Reporter& reporter);

 private:
  using Clock = std::chrono::steady_clock;

  struct Position {
    std::uint64_t row_count = 0;
    std::uint64_t row_hash = 0;
    std::uint64_t byte_count = 0;
  };

  void load_checkpoint(const Reporter& reporter);
  void save_checkpoint();
  void advance_position(const data::PostBatch& rows);
  [[noreturn]] void throw_mismatch(const std::string& reason) const;

  const Classifier& classifier_;
  const PredictOptions& options_;
  std::string output_name_;
  std::string policy_hash_;
  data::PartialFile file_;
  Position position_;
  Position saved_position_;
  Clock::time_point save_time_ = Clock::now();
  std::uint64_t skip_count_ = 0;
  bool is_writing_ = false;
};

}  // namespace comity::api
