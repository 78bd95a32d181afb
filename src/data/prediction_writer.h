#pragma once

#include <memory>
#include <span>

#include "comity/labels.h"
#include "comity/prediction.h"
#include "data/output/partial_file.h"
#include "data/posts.h"

namespace comity::data {

struct PredictionWriterOptions {
  bool has_explanations = false;
  bool has_decisions = false;
  bool has_errors = false;              ///< A table gets the columns for `PostBatch::errors`.
  PartialFile* partial_file = nullptr;  ///< As for `OutputSink`.
};

/// Writes one row for each post, in order. Standard output is flushed after each batch; a file
/// appears only at `finish`.
class PredictionWriter {
 public:
  /// Throws `InputError` for an unknown extension or task, before anything is scored.
  PredictionWriter(const OutputOptions& options, const LabelScheme& scheme,
                   const PredictionWriterOptions& writer_options = {});
  ~PredictionWriter();

  /// Every batch must have the same `passthrough_columns`.
  void write(const PostBatch& posts, std::span<const Prediction> predictions);
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace comity::data
