#pragma once

#include <optional>
#include <vector>

#include "comity/policy.h"
#include "comity/prediction.h"
#include "data/posts.h"

namespace comity::api {

/// Scores batches as `PredictOptions::explain` and `policy` specify. The arguments must outlive it.
class BatchScorer {
 public:
  /// Throws `InputError` for an invalid policy, or if the output would overwrite its file.
  BatchScorer(const Classifier& classifier, const PredictOptions& options,
              const Reporter& reporter);

  std::vector<Prediction> score_batch(const data::PostBatch& batch);

 private:
  const Classifier& classifier_;
  const Reporter& reporter_;
  std::optional<Policy> policy_;
  bool explains_;
  bool has_checked_contexts_ = false;
};

}  // namespace comity::api
