#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "comity/evaluation.h"
#include "eval/analysis/comparison.h"
#include "eval/analysis/identities.h"
#include "eval/analysis/robustness.h"
#include "eval/analysis/scored_dataset.h"
#include "eval/analysis/slices.h"

namespace comity::eval {

struct AnalysisOptions {
  std::vector<NamedModel> baselines;
  std::size_t robustness_sample_size = 0;  ///< 0 disables the robustness test.
  bool identities = false;
  /// If set, every model is scored on the masked posts.
  std::optional<Policy> policy;
};

/// All results of `eval`.
struct AnalysisReport {
  ScoredDataset dataset;
  Evaluation evaluation;
  std::vector<ModelComparison> comparisons;
  std::vector<ColumnSlices> column_slices;
  std::vector<RobustnessResult> robustness_results;
  std::optional<IdentityBiasResult> identities;
};

/// `gold` must have been read for the model's label scheme.
AnalysisReport run_analysis(const NamedModel& model, data::EvaluationSet gold,
                            const AnalysisOptions& options, const Reporter& reporter);

/// The rows of the 20 most confident false positives (`harm_label` 0) or false negatives
/// (`harm_label` 1), in descending order of confidence.
std::vector<std::size_t> find_most_confident_errors(const ScoredDataset& dataset, int harm_label);

}  // namespace comity::eval
