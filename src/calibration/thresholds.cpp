#include "calibration/thresholds.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <optional>
#include <vector>

#include "calibration/metric_evaluator.h"
#include "calibration/targets.h"

namespace comity::calibration {
namespace {

using SoftHarmLabels = std::vector<std::optional<float>>;

/// Searches from 0.001 to 0.999. In a tie, returns the threshold nearest to 0.5.
double find_best_threshold(const SoftHarmLabels& harm_targets, std::span<const float> scores,
                           std::span<const float> sample_weights) {
  constexpr int kStepCount = 69;
  constexpr double kStep = 0.1;  // In log-odds.
  double best_threshold = 0.5;
  double best_f1 = -1;
  for (int step = 0; step <= kStepCount; ++step) {
    for (const double sign : {-1, 1}) {
      const double threshold =
          std::round(1000 * labels::compute_sigmoid(sign * step * kStep)) / 1000;
      const double f1 = compute_threshold_f1(harm_targets, scores, threshold, sample_weights);
      if (f1 <= best_f1) continue;
      best_f1 = f1;
      best_threshold = threshold;
    }
  }
  return best_threshold;
}

/// If a row's labelled groups are benign, its target is the model's probability that an unlabelled
/// group is harmful. Skipping such rows would overstate the rate of harm, since a row with a
/// harmful label always counts.
SoftHarmLabels impute_harm(const LabelScheme& scheme, std::span<const labels::Scores> scores,
                           const CalibrationSet& calibration_set) {
  SoftHarmLabels harm_targets(calibration_set.harmful.begin(), calibration_set.harmful.end());
  for (std::size_t row = 0; row < harm_targets.size(); ++row) {
    if (calibration_set.harmful[row] == true) continue;
    if (calibration_set.harmful[row] == false && calibration_set.has_overall_label) continue;
    bool has_known_group = false;
    float harmless_probability = 1;
    for (std::size_t g = 0; g < calibration_set.group_harmful.size(); ++g) {
      if (calibration_set.group_harmful[g][row].has_value()) {
        has_known_group = true;
      } else {
        harmless_probability *= 1 - labels::compute_harm_probability(scheme, scores[row], g);
      }
    }
    if (has_known_group) harm_targets[row] = 1 - harmless_probability;
  }
  return harm_targets;
}

/// `nullopt` if `threshold` already flags about as many of the labelled rows as are harmful.
std::optional<double> find_count_matching_threshold(const SoftHarmLabels& harm_targets,
                                                    std::span<const float> scores,
                                                    double threshold) {
  std::vector<float> labelled_scores;
  double harmful_count = 0;
  for (std::size_t row = 0; row < scores.size(); ++row) {
    const std::optional<float> label = harm_targets[row];
    if (!label) continue;
    labelled_scores.push_back(scores[row]);
    harmful_count += *label;
  }
  const double row_count = labelled_scores.size();
  if (harmful_count < 1 || harmful_count > row_count - 1) return std::nullopt;
  const double flagged_count =
      std::round(compute_flagged_fraction(labelled_scores, threshold) * row_count);
  if (2 * flagged_count >= harmful_count && flagged_count <= (2 * harmful_count) + 2)
    return std::nullopt;
  return find_fraction_threshold(harmful_count / row_count, labelled_scores).value;
}

}  // namespace

void pin_group_thresholds(model::Model& model) {
  if (model.scheme.groups.size() > 1)
    model.rule.group_thresholds.resize(model.scheme.groups.size(), model.rule.threshold);
}

void tune_flag_threshold(model::Model& model, std::span<const labels::Scores> scores,
                         const CalibrationSet& calibration_set) {
  model.rule.threshold =
      find_best_threshold(impute_harm(model.scheme, scores, calibration_set),
                          compute_harm_scores(model, scores), calibration_set.sample_weights);
}

void tune_group_threshold(model::Model& model, std::span<const labels::Scores> scores,
                          const CalibrationSet& calibration_set, std::size_t group) {
  const HarmLabels& harmful = calibration_set.group_harmful[group];
  if (!has_both_classes(harmful, 1)) return;
  pin_group_thresholds(model);
  model.rule.group_thresholds[group] = find_best_threshold(
      SoftHarmLabels(harmful.begin(), harmful.end()), compute_group_scores(model, scores, group),
      calibration_set.sample_weights);
}

void match_harm_counts(model::Model& model, std::span<const labels::Scores> scores,
                       const CalibrationSet& calibration_set, const Reporter& reporter) {
  for (std::size_t g = 0; g < calibration_set.group_harmful.size(); ++g) {
    const HarmLabels& harmful = calibration_set.group_harmful[g];
    if (!has_both_classes(harmful, 1)) continue;
    pin_group_thresholds(model);
    double& threshold = model.rule.group_thresholds[g];
    threshold = find_count_matching_threshold(SoftHarmLabels(harmful.begin(), harmful.end()),
                                              compute_group_scores(model, scores, g), threshold)
                    .value_or(threshold);
  }
  const auto threshold =
      find_count_matching_threshold(impute_harm(model.scheme, scores, calibration_set),
                                    compute_harm_scores(model, scores), model.rule.threshold);
  if (!threshold) return;
  model.rule.threshold = *threshold;
  reporter.note(std::format(
      "The threshold is {:.3g}, to flag as many of those rows as are harmful.", *threshold));
}

}  // namespace comity::calibration
