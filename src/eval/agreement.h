#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/json.h"
#include "comity/classifier.h"
#include "comity/evaluation.h"
#include "data/evaluation_set.h"

// Compares models on posts without labels.

namespace comity::eval {

/// Post counts by the flags of a model and a baseline.
struct FlagAgreement {
  std::int64_t both = 0;
  std::int64_t neither = 0;
  std::int64_t only_model = 0;
  std::int64_t only_baseline = 0;
};

struct Disagreement {
  std::string id;
  bool flagged = false;  ///< By the model; the baseline's decision is the opposite.
  float score = 0;
  float baseline_score = 0;
};

struct BaselineAgreement {
  struct Slice {
    std::string column;
    std::string name;
    FlagAgreement flags;
  };

  std::string baseline;
  FlagAgreement flags;
  /// For each task that both models have with the same labels, the posts that get the same label.
  std::vector<std::pair<std::string, Proportion>> tasks;
  std::vector<Slice> slices;
  std::vector<Disagreement> disagreements;  ///< At most 20, by descending score difference.
};

/// One result per baseline. `posts` must not be empty, and its gold columns are ignored.
std::vector<BaselineAgreement> compute_agreement(const Classifier& classifier,
                                                 std::span<const Classifier> baselines,
                                                 const data::EvaluationSet& posts,
                                                 const Reporter& reporter);

// `agreements` must not be empty.
Json agreement_to_json(std::span<const BaselineAgreement> agreements);
std::string agreement_to_text(std::span<const BaselineAgreement> agreements);

}  // namespace comity::eval
