#pragma once

#include <optional>
#include <span>
#include <vector>

#include "comity/training.h"
#include "eval/ranking.h"

namespace comity::calibration {

/// `eval::rank` of the rows whose class is known.
std::vector<eval::ThresholdCounts> rank_labelled_rows(std::span<const float> scores,
                                                      std::span<const std::optional<bool>> harmful);

struct TargetThreshold {
  double value = 0;
  bool is_confident = false;  ///< Whether the target holds on new posts, with 95% confidence.
};

/// The threshold at which the one-sided 95% Wilson bound of precision or recall reaches `target`
/// or, if there is none, at which the point estimate does. Throws `InputError` if neither exists.
/// Harmful rows must have equal `sample_weights`. The bound of a weighted precision is
/// conservative.
TargetThreshold find_target_threshold(CalibrationGoal goal, double target,
                                      std::span<const float> scores,
                                      std::span<const std::optional<bool>> harmful,
                                      std::span<const float> sample_weights);

/// The lowest threshold that flags at most `fraction` of `scores`. It `is_confident` if the 95%
/// sampling error of that fraction is below a quarter of its value.
TargetThreshold find_fraction_threshold(double fraction, std::vector<float> scores);

}  // namespace comity::calibration
