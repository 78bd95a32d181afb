#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "comity/classifier.h"
#include "comity/data.h"
#include "comity/prediction.h"
#include "comity/reporter.h"

namespace comity {

struct SampleOptions {
  static constexpr std::size_t kMaxCount = 10'000;

  PostInput input;
  std::size_t count = 100;  ///< The number of posts to select, from 1 to `kMaxCount`.
  /// Posts to skip, such as earlier sheets and training files. Their text columns are detected,
  /// unless they have the one that `input.data` names. Needs 8 bytes of memory per post.
  DataSources excluded_files;
  std::vector<std::string> passthrough_columns;  ///< Input columns to copy to the sheet.
  /// The sheet: a .csv, .tsv, .jsonl or .parquet file, or empty for CSV on standard output. It has
  /// one blank label column per task. If unset, nothing is written.
  std::optional<std::string> output_file;
  bool force = false;  ///< Replaces an existing `output_file`, which may hold labels.
};

struct SampledPost {
  std::string id;
  std::string text;
  std::vector<std::string> passthrough;  ///< One cell per `SampleOptions::passthrough_columns`.
  float uncertainty = 0;  ///< 1 at a decision threshold, and 0 for a score of 0 or 1.
};

struct SampleResult {
  /// In selection order: each is the best addition to those before it. Fewer than `count` if the
  /// input has too few distinct posts.
  std::vector<SampledPost> posts;
  std::int64_t row_count = 0;       ///< The rows that were read.
  std::int64_t excluded_count = 0;  ///< The rows that occur in `excluded_files`.
};

/// Selects the posts most worth labelling: those near a decision threshold of `classifier` and
/// dissimilar to each other. Blank posts and duplicates are skipped. It reads the input once, holds
/// at most max(10 * `count`, 2000) posts, and gives the same result for the same input.
SampleResult sample(const Classifier& classifier, const SampleOptions& options,
                    const Reporter& reporter = {});

}  // namespace comity
