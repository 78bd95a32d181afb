#pragma once

#include <optional>
#include <span>
#include <vector>

#include "calibration/calibration_set.h"

namespace comity::calibration {

struct Metrics {
  double flag_f1 = 0;    ///< The macro-F1 of `flagged`.
  double task_f1 = 0;    ///< The mean macro-F1 of the labelled tasks; `flag_f1` if none is.
  double precision = 0;  ///< Of `flagged`.
  double recall = 0;     ///< Of `flagged`.
};

/// Computes the metrics of predictions for the rows of a `CalibrationSet`.
///
/// Selecting among many candidates on a few hundred labels overfits their noise. If `calibrated` is
/// given, each target is the mean of the one-hot label and the calibrated probabilities, which
/// halves that noise.
class MetricEvaluator {
 public:
  MetricEvaluator(const LabelScheme& scheme, const CalibrationSet& calibration_set,
                  std::span<const Prediction> calibrated = {});

  [[nodiscard]] Metrics operator()(std::span<const Prediction> predictions) const;

 private:
  /// [row][label]; a row is empty if its label is unknown.
  using SoftTargets = std::vector<std::vector<float>>;

  SoftTargets flag_targets_;
  std::vector<SoftTargets> task_targets_;
  std::vector<float> sample_weights_;
};

/// The macro-F1 of `scores[row] >= threshold`. Each row's target is `harm_targets[row]`, from 0 to
/// 1, mixed with its calibrated score as in `MetricEvaluator`. Rows without a target are skipped.
double compute_threshold_f1(std::span<const std::optional<float>> harm_targets,
                            std::span<const float> scores, double threshold,
                            std::span<const float> sample_weights);

}  // namespace comity::calibration
