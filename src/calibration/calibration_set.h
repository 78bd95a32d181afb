#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/evaluation_set.h"
#include "labels/decision.h"
#include "labels/scheme.h"
#include "model/model.h"

namespace comity::calibration {

/// Fitting requires at least this many harmful rows and this many benign rows.
inline constexpr std::size_t kMinRowsPerClass = 10;

/// For each row, whether it is harmful; `nullopt` if unknown.
using HarmLabels = std::vector<std::optional<bool>>;

/// Whether there are at least `min_count` harmful rows and `min_count` benign rows.
bool has_both_classes(const HarmLabels& harmful, std::size_t min_count);

/// Throws `InputError`, which names `source`, if `post_count` is too small to calibrate on.
void check_post_count(const std::string& source, std::size_t post_count);

/// Labelled rows, with their labels mapped to a model's scheme.
struct CalibrationSet {
  std::vector<std::size_t> row_indices;  ///< Indices into the `EvaluationSet`, ascending.
  std::vector<std::string> texts;
  std::vector<labels::LabelIds> label_ids;
  HarmLabels harmful;
  /// For each group, whether each row is harmful in it. Empty if the scheme has only one group.
  std::vector<HarmLabels> group_harmful;
  bool has_overall_label = false;     ///< A column is scored against `flagged` rather than a task.
  std::vector<float> sample_weights;  ///< One per row, with a mean of 1.

  [[nodiscard]] std::size_t count_rows(bool is_harmful) const;

  /// Whether there are `kMinRowsPerClass` rows of each class, overall or in any group.
  [[nodiscard]] bool has_enough_rows() const;

  /// The rows at `indices`, which must be ascending.
  [[nodiscard]] CalibrationSet select_rows(std::span<const std::size_t> indices) const;

  /// Such as "4 harmful and 96 harmless posts are too few; at least 10 of each are required".
  [[nodiscard]] std::string describe_shortage() const;
};

/// Samples at most `max_row_count` rows, evenly spaced over `evaluation_set`.
CalibrationSet make_calibration_set(const LabelScheme& scheme,
                                    const data::EvaluationSet& evaluation_set,
                                    std::size_t max_row_count = 20'000);

/// Sets `sample_weights` so that harmful rows have the fraction `prevalence` of the labelled rows'
/// weight. A partly labelled row without a harmful label counts as benign. Throws `InputError` if
/// either class has no rows.
void reweight_to_prevalence(CalibrationSet& calibration_set, double prevalence);

/// The calibrated scores to which `Classifier` applies the decision rule.
std::vector<labels::Scores> score_posts(const model::Model& model,
                                        std::span<const std::string> posts,
                                        const Reporter& reporter = {});

std::vector<Prediction> make_predictions(const model::Model& model,
                                         std::span<const labels::Scores> scores);

/// Each row's `Prediction::score`.
std::vector<float> compute_harm_scores(const model::Model& model,
                                       std::span<const labels::Scores> scores);

/// Each row's probability of harm in one group.
std::vector<float> compute_group_scores(const model::Model& model,
                                        std::span<const labels::Scores> scores, std::size_t group);

/// `sample_weights` has one element per score, or none for equal weights.
double compute_flagged_fraction(std::span<const float> scores, double threshold,
                                std::span<const float> sample_weights = {});

}  // namespace comity::calibration
