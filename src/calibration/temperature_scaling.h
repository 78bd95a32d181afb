#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "labels/calibration.h"

namespace comity::calibration {

struct ScalingRow {
  std::vector<float> log_probabilities;  ///< The uncalibrated log-probability of each class.
  /// The true class is one of those with weight 1 or, if `is_distribution`, is distributed as the
  /// weights.
  std::vector<float> weights;
  bool is_distribution = false;
  float sample_weight = 1;  ///< Multiplies the loss of the row.
};

struct FittedScaling {
  labels::GroupCalibration calibration;
  double loss = 0;  ///< The negative log-likelihood, with the prior.
};

/// Fits a temperature and a bias per class, under a Gaussian prior centred on the identity. It uses
/// Newton's method with conjugate gradients, so time and memory are linear in rows times classes.
FittedScaling fit_temperature_scaling(std::span<const ScalingRow> rows, std::size_t class_count);

}  // namespace comity::calibration
