#pragma once

#include <span>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "labels/decision.h"

namespace comity::labels {

/// Temperature and bias scaling for one group: softmax(log(p) / `temperature` + `biases`).
struct GroupCalibration {
  double temperature = 1;
  std::vector<double> biases;
};

/// One per group of a scheme, or empty.
using Calibration = std::vector<GroupCalibration>;

/// Finite even for a probability that has rounded to zero.
double compute_clamped_log(float probability);

void apply_calibration(const Calibration& calibration, Scores& scores);

nlohmann::ordered_json calibration_to_json(const Calibration& calibration);

/// Throws `CorruptFileError` or a JSON exception unless `json` matches `scheme`.
Calibration calibration_from_json(const nlohmann::ordered_json& json, const LabelScheme& scheme);

}  // namespace comity::labels
