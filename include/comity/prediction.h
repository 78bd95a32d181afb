#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "comity/classifier.h"
#include "comity/data.h"
#include "comity/policy.h"
#include "comity/reporter.h"

namespace comity {

/// Posts without labels: the rows of `source` or, if that is not set, `texts`.
struct PostInput {
  DataSource source;  ///< A file is streamed in constant memory; "-" is standard input.
  std::vector<std::string> texts;  ///< Their ids are their numbers from 1.
  DataOptions data;
};

struct OutputOptions {
  /// The extension selects the format: .jsonl, .csv, .tsv or .parquet. Empty for standard output,
  /// which receives JSON Lines, or CSV for a submission.
  std::string file;
  std::string submission;      ///< A task: write only ids, its labels and passthrough columns.
  bool header = true;          ///< Whether CSV and TSV start with a header row.
  bool assume_parent = false;  ///< In a submission, never predict "none" for a lower tier.
  std::vector<std::string> submission_header;  ///< Column names in place of `id` and `label`.
};

/// Selects the rows whose index from 0, modulo `count`, is `index`.
struct Shard {
  std::size_t index = 0;
  std::size_t count = 1;
};

/// The arguments are valid only during the call.
using PredictionCallback =
    std::function<void(std::string_view id, std::string_view text, const Prediction& prediction)>;

/// What `predict` does with a row that cannot be read.
enum class ErrorHandling {
  kStop,  ///< Throws `InputError`.
  kSkip,  ///< Writes an error record in its position, and continues.
};

struct PredictOptions {
  PostInput input;
  std::vector<std::string> passthrough_columns;  ///< Input columns to copy to the output.
  Shard shard;
  bool explain = false;                 ///< Uses `Classifier::explain`.
  std::optional<OutputOptions> output;  ///< If unset, nothing is written.
  /// Called for each post in order, on the calling thread. If the output is standard output, the
  /// post's row is written immediately before the call.
  PredictionCallback on_prediction;
  PolicyOptions policy;  ///< Adds `action` and `reasons` to each result.
  /// Continues from the checkpoint of the output file, if there is one. Throws `InputError` if the
  /// model, the policy, the options or the rows before the checkpoint have changed.
  bool resume = false;
  ErrorHandling on_error = ErrorHandling::kStop;
  /// Called instead of `on_prediction` for each row that `ErrorHandling::kSkip` skips.
  std::function<void(const RowError&)> on_bad_row;
};

/// Scores the posts in batches and returns their count, without bad rows and those of an earlier
/// run. An output file appears atomically; until then, its rows are in `FILE.partial`.
/// Throws `InputError` if it would overwrite the input or a file of the model.
std::int64_t predict(const Classifier& classifier, const PredictOptions& options,
                     const Reporter& reporter = {});

/// A post's tokens, with special tokens and without cleaning or truncation.
struct TokenizedPost {
  std::vector<std::int32_t> ids;
  std::vector<std::string_view> tokens;  ///< One per id; valid until `tokenize` returns.
};

/// Tokenizes the posts with the tokenizer of `model`, a directory or a hub name. Calls `on_batch`
/// with consecutive batches, on the calling thread.
void tokenize(const std::string& model, const PostInput& input,
              const std::function<void(std::span<const TokenizedPost>)>& on_batch,
              const Reporter& reporter = {});

}  // namespace comity
